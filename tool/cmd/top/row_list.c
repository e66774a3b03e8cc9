// SPDX-License-Identifier: GPL-2.0
/* Analyses a reading into a sorted list. */
#include "cmd/top/row_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Rows that are about equally busy keep their places, instead of swapping at every update. */
#define BUSY_STEP 5

const char *const order_names[] = { "busy",	  "frontend", "speculation", "backend", "retiring",
				    "contention", "ipc",      "traffic",     "name",	NULL };

enum key_kind view_keys(enum view view)
{
	if (view == VIEW_CGROUP || view == VIEW_POD)
		return KEYS_CGROUP;
	return view == VIEW_PROCESS ? KEYS_PROCESS : KEYS_NONE;
}

/* For rows without a utilisation: cgroups, processes, and CPUs that have no reference cycles. */
static double cpus_worth(const struct breakdown *part, const struct row *row)
{
	const struct model *model = part->model;
	int clock = model->ref_cycles != MODEL_NONE ? model->ref_cycles : model->cycles;
	double ticks =
		row->totals ? row->totals[clock] : tree_outline_total(part->tree, row, clock);
	double full = part->counts->tsc_hz * part->counts->seconds *
		      (row->label ? 1 : fmax(cpuset_count(&row->cpus), 1));

	return full > 0 ? 100 * ticks / full : NAN;
}

static struct row_item item_of(const struct breakdown *part, struct row *row)
{
	struct row_item item = { part, row, .summary.utilisation = NAN, .outlined = !row->values };

	if (!item.outlined)
		item.summary = row_summary_of(part->model, row);
	if (isnan(item.summary.utilisation) && !row->no_data)
		item.summary.utilisation = cpus_worth(part, row);
	return item;
}

const struct row_item *row_list_item(const struct row_list *list, size_t index)
{
	struct row_item *item = &list->items[index];

	if (item->outlined) {
		tree_complete(item->part->tree, item->row);
		*item = item_of(item->part, item->row);
	}
	return item;
}

static double contention_of(const struct row_item *item)
{
	const struct model *model = item->part->model;
	double most = NAN;

	for (int i = 0; i < model->nr_nodes; i++)
		if (model->nodes[i].contention)
			most = fmax(most, item->row->values[i].value);
	return most;
}

static double key_of(const struct row_item *item, enum order order)
{
	switch (order) {
	case ORDER_BUSY:
		if (item->row->idle)
			return NAN;
		if (isnan(item->summary.utilisation))
			return item->row->weight;
		return item->summary.utilisation < BUSY_STEP ?
			       item->summary.utilisation :
			       BUSY_STEP * round(item->summary.utilisation / BUSY_STEP);
	case ORDER_CONTENTION:
		return round(contention_of(item));
	case ORDER_IPC:
		return round(100 * item->summary.ipc);
	case ORDER_TRAFFIC:
		return round(100 * row_traffic(item->part->model, item->row));
	case ORDER_NAME:
		return 0;
	default:
		return round(item->summary.shares[order - ORDER_FRONTEND]);
	}
}

static int by_name(const void *left, const void *right)
{
	const struct row_item *a = left, *b = right;

	return strverscmp(row_label(a->row), row_label(b->row));
}

/* Rows without a value come last in either direction. */
static int by_key(const void *left, const void *right, void *context)
{
	const struct row_item *a = left, *b = right;
	const struct row_list *list = context;
	int direction = list->reversed ? -1 : 1;

	if (isnan(a->key) != isnan(b->key))
		return isnan(a->key) ? 1 : -1;
	if (a->key > b->key || a->key < b->key)
		return a->key > b->key ? -direction : direction;
	return by_name(a, b) * (list->order == ORDER_NAME ? direction : 1);
}

void row_list_sort(struct row_list *list)
{
	bool by_value = list->order != ORDER_BUSY && list->order != ORDER_NAME;
	size_t wholes = list->nr_parts;

	if (!list->nr_items)
		return;
	for (size_t i = wholes; i < list->nr_items; i++)
		list->items[i].key =
			key_of(by_value ? row_list_item(list, i) : &list->items[i], list->order);
	qsort_r(list->items + wholes, list->nr_items - wholes, sizeof(*list->items), by_key, list);
	if (list->selected >= list->nr_items)
		list->selected = list->nr_items - 1;
	for (size_t i = 0; list->followed.name && i < list->nr_items; i++)
		if (!strcmp(list->items[i].row->scope.name, list->followed.name))
			list->selected = i;
}

void row_list_fill(struct row_list *list, const struct reading *reading)
{
	static const enum scope_kind scopes[NR_VIEWS] = { SCOPE_CPU,	SCOPE_CORE,    SCOPE_SOCKET,
							  SCOPE_CGROUP, SCOPE_PROCESS, SCOPE_POD };

	row_list_clear(list);
	list->nr_parts = reading->nr_parts;
	for (int i = 0; i < list->nr_parts; i++) {
		(view_keys(list->view) ? breakdown_outline : breakdown_init)(
			&list->parts[i], &reading->part[i], scopes[list->view]);
		*APPEND(list->items, list->nr_items) =
			item_of(&list->parts[i], list->parts[i].all.at);
	}
	for (const struct breakdown *part = list->parts; part < list->parts + list->nr_parts;
	     part++) {
		for (size_t i = 0; i < part->rows.nr; i++) {
			struct row_item item = item_of(part, &part->rows.at[i]);

			*APPEND(list->items, list->nr_items) = item;
			if (list->view == VIEW_CPU)
				*APPEND(list->cpus, list->nr_cpus) = item;
		}
	}
	if (list->nr_cpus)
		qsort(list->cpus, list->nr_cpus, sizeof(*list->cpus), by_name);
	row_list_sort(list);
}

void row_list_clear(struct row_list *list)
{
	while (list->nr_parts)
		breakdown_free(&list->parts[--list->nr_parts]);
	free(list->items);
	free(list->cpus);
	list->items = list->cpus = NULL;
	list->nr_items = list->nr_cpus = 0;
}

void row_list_free(struct row_list *list)
{
	row_list_clear(list);
	free(list->followed.name);
}

void row_list_move(struct row_list *list, long rows)
{
	long last = (long)list->nr_items - 1, to = (long)list->selected + rows;

	free(list->followed.name);
	list->followed = (struct scope){ 0 };
	list->selected = to < 0 || last < 0 ? 0 : to > last ? last : to;
	if (!list->nr_items)
		return;
	list->followed = list->items[list->selected].row->scope;
	list->followed.name = xstrdup(list->followed.name);
}

const struct row_item *row_list_selected(const struct row_list *list)
{
	const struct row_item *item = list->nr_items ? row_list_item(list, list->selected) : NULL;

	return item && (!list->followed.name ||
			!strcmp(item->row->scope.name, list->followed.name)) ?
		       item :
		       NULL;
}
