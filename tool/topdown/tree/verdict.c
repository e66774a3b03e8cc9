// SPDX-License-Identifier: GPL-2.0
/* Follows the largest child over its threshold from the top. */
#include "topdown/tree/verdict.h"

#include <math.h>

static int largest_over(const struct row *row, const struct model_list *nodes)
{
	int largest = MODEL_NONE;

	for (int i = 0; i < nodes->nr; i++) {
		const struct value *value = &row->values[nodes->at[i]];

		if (value->over &&
		    (largest == MODEL_NONE || value->value > row->values[largest].value))
			largest = nodes->at[i];
	}
	return largest;
}

/* An undefined node was counted in full, so more counting would not help. */
static int first_unseen(const struct row *row, const struct model_list *nodes)
{
	for (int i = 0; i < nodes->nr; i++) {
		enum value_state state = row->values[nodes->at[i]].state;

		if (state != VALUE_OK && state != VALUE_UNDEFINED)
			return nodes->at[i];
	}
	return MODEL_NONE;
}

/* A node of level 1 that has no value, if the slots left for it could make it the @largest. */
static int gap_in_level_1(const struct model *model, const struct row *row, int largest)
{
	int missing = MODEL_NONE;
	double left = 100;

	for (int i = model->roots.nr; i--;) {
		const struct value *value = &row->values[model->roots.at[i]];

		if (value->state == VALUE_OK)
			left -= value->value;
		else if (value->state != VALUE_LOW)
			missing = model->roots.at[i];
	}
	return largest != MODEL_NONE && row->values[largest].value > left ? MODEL_NONE : missing;
}

static bool is_tentative(const struct row *row, const struct model_node *node)
{
	const struct value *value = &row->values[node->index];

	if (isnan(value->error))
		return row->sliced;
	return value->over_own && value->value - value->error <= node->threshold;
}

/* Without an interval, only the coverage shows how little a value rests on. */
static bool is_brief(const struct value *value)
{
	return value->coverage < BRIEF_COVERAGE && (value->printed || isnan(value->error));
}

struct verdict verdict_of(const struct model *model, const struct row *row)
{
	struct verdict verdict = { row->no_data ? VERDICT_NO_DATA : VERDICT_IDLE, MODEL_NONE,
				   MODEL_NONE, false };
	int node = largest_over(row, &model->roots);

	if (row->idle)
		return verdict;
	if (row->flaw.kind) {
		verdict.kind = VERDICT_IMPLAUSIBLE;
		return verdict;
	}
	if (!model->nr_nodes) {
		verdict.kind = VERDICT_NO_MODEL;
		return verdict;
	}
	verdict.unseen = gap_in_level_1(model, row, node);
	if (verdict.unseen != MODEL_NONE || node == MODEL_NONE) {
		verdict.kind = verdict.unseen != MODEL_NONE ? VERDICT_TOO_LITTLE : VERDICT_BALANCED;
		return verdict;
	}
	for (; node != MODEL_NONE; node = largest_over(row, &model->nodes[node].children)) {
		int unseen = first_unseen(row, &model->nodes[node].children);

		verdict.bottleneck = node;
		verdict.tentative |= is_brief(&row->values[node]);
		if (unseen != MODEL_NONE)
			verdict.unseen = unseen;
	}
	verdict.kind = VERDICT_BOTTLENECK;
	verdict.tentative |= is_tentative(row, &model->nodes[verdict.bottleneck]);
	return verdict;
}

const struct value *verdict_contention_cost(const struct model *model, const struct row *row)
{
	int node = model->info[MODEL_INFO_CONTENTION];

	return node != MODEL_NONE && row->values[node].state == VALUE_OK ? &row->values[node] :
									   NULL;
}

bool verdict_contention_is_real(const struct model *model, const struct row *row)
{
	const struct value *cost = verdict_contention_cost(model, row);

	return cost && cost->value - fmax(cost->error, 0) >= REAL_CONTENTION;
}

bool node_is_within(const struct model *model, int node, int ancestor)
{
	while (node != MODEL_NONE && node != ancestor)
		node = model->nodes[node].parent;
	return node != MODEL_NONE;
}
