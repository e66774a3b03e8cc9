// SPDX-License-Identifier: GPL-2.0
/*
 * A node is printed if it and its ancestors are over their thresholds. So one that is missing is
 * under its own, or its parent is missing too. Level 1 also adds up to all of the slots.
 */
#include "source/perfstat/omitted.h"

#include <math.h>

#include "topdown/model/model.h"

struct row_bounds {
	const struct model *model;
	const double *values;
	int depth;
	double left; /* the slots that the printed part of level 1 leaves */
};

/* The most that a node can be which the row lacks; NaN if nothing limits it. */
static double most_of(const struct row_bounds *row, const struct model_node *node)
{
	const struct model_node *parent;
	bool in_slots = node->unit == MODEL_UNIT_SLOTS;
	double above;

	if (node->parent == MODEL_NONE)
		return in_slots ? fmin(node->threshold, row->left) : node->threshold;
	parent = &row->model->nodes[node->parent];
	in_slots &= parent->unit == MODEL_UNIT_SLOTS;
	above = row->values[parent->index];
	if (isnan(above))
		return in_slots ? most_of(row, parent) : NAN;
	if (node->level > row->depth || isnan(node->threshold))
		return NAN;
	/* A parent that is printed though it is low hides its children all the same. */
	if (above <= parent->threshold)
		return in_slots ? fmax(above, 0) : NAN;
	return in_slots ? fmin(node->threshold, fmax(above, 0)) : node->threshold;
}

/* A node of level 1 has at least the slots that the other missing ones cannot take. */
static double least_of(const struct row_bounds *row, const struct model_node *node)
{
	const struct model_list *roots = &row->model->roots;
	double least = row->left;

	if (node->level != 1 || node->unit != MODEL_UNIT_SLOTS)
		return 0;
	for (int r = 0; r < roots->nr; r++)
		if (roots->at[r] != node->index && isnan(row->values[roots->at[r]]))
			least -= most_of(row, &row->model->nodes[roots->at[r]]);
	return fmax(least, 0);
}

static void add_bound(struct printed_value *sums, double weight, double bound)
{
	sums->weight += weight;
	sums->sum += weight * bound;
}

void omitted_add(const struct model *model, const double *values, int depth, double weight,
		 struct printed_values *sum)
{
	struct row_bounds row = { model, values, depth, 100 };
	bool has_root = false;

	for (int r = 0; r < model->roots.nr; r++) {
		if (isnan(values[model->roots.at[r]]))
			continue;
		row.left = fmax(row.left - values[model->roots.at[r]], 0);
		has_root = true;
	}
	/* A thread's row has no level 1 where that belongs to its core. */
	for (int i = 0; has_root && i < model->nr_nodes; i++) {
		double most = isnan(values[i]) ? most_of(&row, &model->nodes[i]) : NAN;

		if (isnan(most))
			continue;
		add_bound(&sum->at[PRINTED_LEAST * model->nr_values + i], weight,
			  fmin(least_of(&row, &model->nodes[i]), most));
		add_bound(&sum->at[PRINTED_MOST * model->nr_values + i], weight, most);
	}
}

void omitted_note(struct counts *counts)
{
	for (int i = 0; counts->omits_low && i < counts->model->nr_nodes; i++) {
		bool printed = false, omitted = false;

		for (size_t s = 0; s < counts->nr_scopes; s++) {
			const struct printed_value *sums = counts->scopes[s].printed.at;

			printed |= sums && sums[i].weight > 0;
			omitted |= sums &&
				   sums[PRINTED_MOST * counts->model->nr_values + i].weight > 0;
		}
		if (printed && omitted)
			notes_add(
				&counts->notes,
				"toplev left nodes out of the rows where they were low. Such a node's "
				"mean is the middle of its bounds, and +- spans them.");
	}
}
