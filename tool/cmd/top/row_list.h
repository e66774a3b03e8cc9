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
	VIEW_POD,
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
	ORDER_TRAFFIC,
	ORDER_NAME,
	NR_ORDERS
};

/* Ends in NULL. */
extern const char *const order_names[];

struct row_item {
	const struct breakdown *part;
	struct row *row;
	struct row_summary
		summary; /* a cgroup's or process's utilisation is in percent of one CPU */
	double key;
	bool outlined; /* it has only its utilisation so far: see row_list_item() */
};

/* Starts zeroed. */
struct row_list {
	enum view view;
	enum order order;
	bool reversed;

	struct breakdown parts[READING_MAX_PARTS];
	int nr_parts;
	struct row_item *items; /* the whole of each part, and then their rows in order */
	size_t nr_items;
	struct row_item *cpus; /* ascending, if the view is by CPU */
	size_t nr_cpus;

	size_t selected;
	struct scope
		followed; /* a copy of its scope, which keeps it selected while the rows move */
};

/* @reading must last until the list is cleared. */
void row_list_fill(struct row_list *list, const struct reading *reading);
void row_list_clear(struct row_list *list);
void row_list_free(struct row_list *list);

/* With its values. A key gets those only once it is shown, or the order needs them. */
const struct row_item *row_list_item(const struct row_list *list, size_t index);

/* After a change of the order. */
void row_list_sort(struct row_list *list);
/* Moves the selection by @rows, as far as it goes. */
void row_list_move(struct row_list *list, long rows);
/* NULL if there are no rows, or the one that was selected is gone. */
const struct row_item *row_list_selected(const struct row_list *list);

enum key_kind view_keys(enum view view);

#endif
