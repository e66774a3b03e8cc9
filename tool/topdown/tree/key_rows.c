// SPDX-License-Identifier: GPL-2.0
/* Compares keys with each other, and never with the CPUs, which are read at another moment. */
#include "topdown/tree/key_rows.h"

#include <math.h>
#include <string.h>

#include "topdown/tree/row_summary.h"
#include "util/alloc.h"
#include "util/order.h"

/* The share of the cycles that rows with a value must have, for their values to be ranked. */
#define ENOUGH_KNOWN 0.8
#define MOST 60		   /* percent; of two that are alike, one always has half */
#define SLIGHT_TRAFFIC 0.1 /* GB/s */
#define NOTABLE 20	   /* percent, if that is also FAR_AHEAD times the next */
#define FAR_AHEAD 2
#define TELLING_ID 6

static int by_label(const void *left, const void *right)
{
	return strcmp(((const struct row *)left)->label, ((const struct row *)right)->label);
}

static int busiest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(b->weight, a->weight) ?: strverscmp(a->scope.name, b->scope.name);
}

/* A container that was restarted has its old name, and each user has units of the same names. */
static void tell_apart(struct row *row)
{
	struct cgroup_path path = cgroup_path_parse(row->scope.name);
	const char *id = path.container_end ? path.container_id : path.pod_uid;
	AUTO_FREE char *label = row->label;

	row->label =
		id[0] ? xasprintf("%s (%.*s)", label, TELLING_ID, id) : xstrdup(row->scope.name);
}

static void give_labels(struct rows *rows)
{
	for (struct row *row = rows->at; row < rows->at + rows->nr; row++)
		row->label = scope_keys(row->scope.kind) == KEYS_CGROUP ?
				     cgroup_short_name(row->scope.name, &row->names) :
				     xstrdup(row->scope.name);
	qsort(rows->at, rows->nr, sizeof(*rows->at), by_label);
	for (size_t first = 0, end = 0; first < rows->nr; first = end) {
		while (end < rows->nr && !by_label(&rows->at[first], &rows->at[end]))
			end++;
		for (size_t i = first; end - first > 1 && i < end; i++)
			tell_apart(&rows->at[i]);
	}
}

void key_rows_finish(struct rows *rows)
{
	double cycles = 0;

	if (!rows->nr)
		return;
	for (size_t i = 0; i < rows->nr; i++)
		cycles += fmax(rows->at[i].cycles, 0);
	for (size_t i = 0; i < rows->nr; i++)
		rows->at[i].share = cycles > 0 ? 100 * rows->at[i].cycles / cycles : NAN;
	give_labels(rows);
	qsort(rows->at, rows->nr, sizeof(*rows->at), busiest_first);
}

double row_traffic(const struct model *model, const struct row *row)
{
	int node = model->info[MODEL_INFO_TRAFFIC];

	return node == MODEL_NONE ? NAN : row->values[node].value;
}

static bool is_known(const struct rows *rows, int node)
{
	double share = 0;

	for (size_t i = 0; i < rows->nr; i++)
		if (rows->at[i].values[node].state == VALUE_OK)
			share += rows->at[i].share;
	return share >= 100 * ENOUGH_KNOWN;
}

bool leader_stands_out(double percent, double next)
{
	return percent >= MOST || (percent >= NOTABLE && percent >= FAR_AHEAD * next);
}

/* By @node's value, which is a rate unless it is @of_cycles. */
static struct leader leader_by(const struct rows *rows, int node, bool of_cycles)
{
	double sum = 0, first = 0, second = 0;
	struct leader leader = { 0 };

	for (const struct row *row = rows->at; row < rows->at + rows->nr; row++) {
		double value = node == MODEL_NONE ? 1 : row->values[node].value;
		double part = fmax(value * (of_cycles ? row->share : 1), 0);

		sum += part;
		if (row->scope.kind == SCOPE_OTHER)
			continue;
		second = fmax(second, fmin(part, first));
		if (part > first) {
			first = part;
			leader.row = row;
		}
	}
	leader.percent = leader.row ? 100 * first / sum : NAN;
	leader.stands_out = leader.row && leader_stands_out(leader.percent, 100 * second / sum);
	return leader;
}

static bool may_be_memory(const struct model *model, int node)
{
	for (int up = node; up != MODEL_NONE; up = model->nodes[up].parent)
		if (model->nodes[up].traits & TRAIT_IN_CORE)
			return false;
	return node != MODEL_NONE && branch_of(model, node) == BRANCH_BACKEND;
}

struct leaders leaders_of(const struct model *model, const struct rows *rows, int node)
{
	int traffic = model->info[MODEL_INFO_TRAFFIC];
	struct leaders leaders = { .node = node };

	while (leaders.node != MODEL_NONE && !is_known(rows, leaders.node))
		leaders.node = model->nodes[leaders.node].parent;
	leaders.cost = leader_by(rows, leaders.node, true);
	if (may_be_memory(model, node) && traffic != MODEL_NONE && is_known(rows, traffic))
		leaders.traffic = leader_by(rows, traffic, false);
	if (leaders.traffic.row && row_traffic(model, leaders.traffic.row) < SLIGHT_TRAFFIC)
		leaders.traffic.stands_out = false;
	return leaders;
}
