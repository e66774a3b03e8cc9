// SPDX-License-Identifier: GPL-2.0
/* Analyses a reading into a sorted list. */
#include "cmd/top/row_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Rows that are about equally busy keep their places, instead of swapping at every update. */
#define BUSY_STEP 5

const char *const view_names[] = { "cpu", "core", "socket", "cgroup", "process", NULL };
const char *const order_names[] = { "busy",	  "frontend", "speculation", "backend", "retiring",
				    "contention", "ipc",      "name",	     NULL };

enum key_kind view_keys(enum view view)
{
	if (view == VIEW_CGROUP)
		return KEYS_CGROUP;
	return view == VIEW_PROCESS ? KEYS_PROCESS : KEYS_NONE;
}

/* For rows without a utilisation: cgroups, processes, and CPUs that have no reference cycles. */
static double cpus_worth(const struct counts *counts, const struct row *row)
{
	const struct model *model = counts->model;
	double ticks =
		row->totals[model->ref_cycles != MODEL_NONE ? model->ref_cycles : model->cycles];
	double full = counts->tsc_hz * counts->seconds * fmax(cpuset_count(&row->cpus), 1);

	return full > 0 ? 100 * ticks / full : NAN;
}

static struct item item_of(const struct analysis *part, const struct row *row)
{
	struct item item = { part, row, glance_at(part->model, row), 0 };

	if (isnan(item.glance.utilisation))
		item.glance.utilisation = cpus_worth(part->counts, row);
	return item;
}

static double contention_of(const struct item *item)
{
	const struct model *model = item->part->model;
	double most = NAN;

	for (int i = 0; i < model->nr_nodes; i++)
		if (model->nodes[i].contention)
			most = fmax(most, item->row->values[i].value);
	return most;
}

static double key_of(const struct item *item, enum order order)
{
	switch (order) {
	case ORDER_BUSY:
		if (item->row->idle)
			return NAN;
		if (isnan(item->glance.utilisation))
			return item->row->weight;
		return item->glance.utilisation < BUSY_STEP ?
			       item->glance.utilisation :
			       BUSY_STEP * round(item->glance.utilisation / BUSY_STEP);
	case ORDER_CONTENTION:
		return round(contention_of(item));
	case ORDER_IPC:
		return round(100 * item->glance.ipc);
	case ORDER_NAME:
		return 0;
	default:
		return round(item->glance.shares[order - ORDER_FRONTEND]);
	}
}

static int by_name(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return strverscmp(a->row->scope, b->row->scope);
}

/* Rows without a value come last in either direction. */
static int by_key(const void *left, const void *right, void *context)
{
	const struct item *a = left, *b = right;
	const struct board *board = context;
	int direction = board->reversed ? -1 : 1;

	if (isnan(a->key) != isnan(b->key))
		return isnan(a->key) ? 1 : -1;
	if (a->key > b->key || a->key < b->key)
		return a->key > b->key ? -direction : direction;
	return by_name(a, b) * (board->order == ORDER_NAME ? direction : 1);
}

void board_sort(struct board *board)
{
	size_t wholes = board->nr_parts;

	if (!board->nr_items)
		return;
	for (size_t i = wholes; i < board->nr_items; i++)
		board->items[i].key = key_of(&board->items[i], board->order);
	qsort_r(board->items + wholes, board->nr_items - wholes, sizeof(*board->items), by_key,
		board);
	if (board->selected >= board->nr_items)
		board->selected = board->nr_items - 1;
	for (size_t i = 0; board->followed && i < board->nr_items; i++)
		if (!strcmp(board->items[i].row->scope, board->followed))
			board->selected = i;
}

void board_fill(struct board *board, const struct reading *reading)
{
	static const enum scope scopes[NR_VIEWS] = { SCOPE_CPU, SCOPE_CORE, SCOPE_SOCKET,
						     SCOPE_NAME, SCOPE_NAME };

	board_clear(board);
	board->nr_parts = reading->nr_parts;
	for (int i = 0; i < board->nr_parts; i++) {
		analysis_init(&board->parts[i], &reading->part[i], scopes[board->view]);
		*APPEND(board->items, board->nr_items) =
			item_of(&board->parts[i], board->parts[i].whole);
	}
	for (const struct analysis *part = board->parts; part < board->parts + board->nr_parts;
	     part++) {
		for (size_t i = 0; i < part->rows.nr; i++) {
			struct item item = item_of(part, &part->rows.at[i]);

			*APPEND(board->items, board->nr_items) = item;
			if (board->view == VIEW_CPU)
				*APPEND(board->cpus, board->nr_cpus) = item;
		}
	}
	if (board->nr_cpus)
		qsort(board->cpus, board->nr_cpus, sizeof(*board->cpus), by_name);
	board_sort(board);
}

void board_clear(struct board *board)
{
	while (board->nr_parts)
		analysis_free(&board->parts[--board->nr_parts]);
	free(board->items);
	free(board->cpus);
	board->items = board->cpus = NULL;
	board->nr_items = board->nr_cpus = 0;
}

void board_free(struct board *board)
{
	board_clear(board);
	free(board->followed);
}

void board_move(struct board *board, long rows)
{
	long last = (long)board->nr_items - 1, to = (long)board->selected + rows;

	free(board->followed);
	board->followed = NULL;
	board->selected = to < 0 || last < 0 ? 0 : to > last ? last : to;
	if (board->nr_items)
		board->followed = xstrdup(board->items[board->selected].row->scope);
}

const struct item *board_selected(const struct board *board)
{
	const struct item *item = board->nr_items ? &board->items[board->selected] : NULL;

	return item && (!board->followed || !strcmp(item->row->scope, board->followed)) ? item :
											  NULL;
}
