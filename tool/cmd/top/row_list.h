/* SPDX-License-Identifier: GPL-2.0 */
/* What the live view lists: its rows, their order, and the one that is selected. */
#ifndef CMD_TOP_ROW_LIST_H
#define CMD_TOP_ROW_LIST_H

#include "topdown/counts/counts.h"
#include "topdown/tree/breakdown.h"
#include "topdown/tree/row_summary.h"

enum view {
	VIEW_CPU,
	VIEW_CORE,
	VIEW_SOCKET,
	VIEW_CGROUP,
	VIEW_PROCESS,
	NR_VIEWS
};

enum order {
	ORDER_BUSY,
	ORDER_FRONTEND,
	ORDER_SPECULATION,
	ORDER_BACKEND,
	ORDER_RETIRING,
	ORDER_CONTENTION,
	ORDER_IPC,
	ORDER_NAME,
	NR_ORDERS
};

/* Each ends in NULL. */
extern const char *const view_names[], *const order_names[];

struct item {
	const struct analysis *part;
	const struct row *row;
	struct glance glance; /* a cgroup's or process's utilisation is in percent of one CPU */
	double key;
};

/* Starts zeroed. */
struct board {
	enum view view;
	enum order order;
	bool reversed;

	struct analysis parts[READING_MAX_PARTS];
	int nr_parts;
	struct item *items; /* the whole of each part, and then their rows in order */
	size_t nr_items;
	struct item *cpus; /* ascending, if the view is by CPU */
	size_t nr_cpus;

	size_t selected;
	char *followed; /* its scope, which keeps it selected while the rows move */
};

/* @reading must last until the board is cleared. */
void board_fill(struct board *board, const struct reading *reading);
void board_clear(struct board *board);
void board_free(struct board *board);

/* After a change of the order. */
void board_sort(struct board *board);
/* Moves the selection by @rows, as far as it goes. */
void board_move(struct board *board, long rows);
/* NULL if there are no rows, or the one that was selected is gone. */
const struct item *board_selected(const struct board *board);

enum key_kind view_keys(enum view view);

#endif
