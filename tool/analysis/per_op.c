// SPDX-License-Identifier: GPL-2.0
/*
 * Divides amounts and level 1's slots by the operations. A value is that of all runs together,
 * since a short run may lack a node; its interval comes from how the runs differ.
 */
#include "analysis/per_op.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

static const enum amount divided[] = { AMOUNT_TIME, AMOUNT_CPU_TIME, AMOUNT_CYCLES,
				       AMOUNT_INSTRUCTIONS };

const struct op_figure *per_op_find(const struct per_op *per_op, const char *name)
{
	for (size_t i = 0; i < per_op->nr_figures; i++)
		if (!strcmp(per_op->figures[i].name, name))
			return &per_op->figures[i];
	return NULL;
}

/* Finds it, or adds it without a value. */
static struct op_figure *figure_for(struct per_op *per_op, const char *name, const char *unit)
{
	struct op_figure *figure = (struct op_figure *)per_op_find(per_op, name);

	if (figure)
		return figure;
	figure = APPEND(per_op->figures, per_op->nr_figures);
	*figure = (struct op_figure){ .unit = unit, .value = NAN };
	snprintf(figure->name, sizeof(figure->name), "%s", name);
	return figure;
}

static void set_reason(struct op_figure *figure, const char *reason)
{
	snprintf(figure->reason, sizeof(figure->reason), "%s", reason);
}

/* A hybrid's core types add up, and one that lacks the node leaves the sum without a value. */
static void add_level_1(struct per_op *per_op, const struct counts *counts, const struct row *whole,
			double operations)
{
	const struct model *model = counts->model;
	double slots = model_slots(model, whole->totals);
	char reason[REASON_SIZE];

	for (int r = 0; r < model->roots.nr; r++) {
		const struct model_node *node = &model->nodes[model->roots.at[r]];
		const struct value *share = &whole->values[node->index];
		bool of_slots = node->unit == MODEL_UNIT_SLOTS;
		double scale = (of_slots ? slots : whole->totals[model->cycles]) / 100 / operations;
		struct op_figure *figure =
			figure_for(per_op, node->name, of_slots ? "slots" : "cycles");

		figure->is_node = true;
		if (whole->idle || figure->reason[0])
			continue;
		figure->value = (isnan(figure->value) ? 0 : figure->value) + share->value * scale;
		figure->measuring_error = hypot(figure->measuring_error, share->error * scale);
		if (share->state != VALUE_OK)
			set_reason(figure, row_reason(counts, whole, node->index, reason));
		else if (isnan(scale))
			set_reason(figure, "the slots were not counted");
	}
}

/* Gives each figure its value in @reading, whose other amounts are @amounts. */
static void evaluate(struct per_op *per_op, const struct reading *reading, const double *amounts,
		     double operations)
{
	struct rows wholes[READING_MAX_PARTS];

	for (size_t i = 0; i < per_op->nr_figures; i++) {
		per_op->figures[i].value = NAN;
		per_op->figures[i].measuring_error = 0;
		per_op->figures[i].reason[0] = '\0';
	}
	for (int i = 0; i < reading->nr_parts; i++)
		wholes[i] = tree_rows_of(&reading->part[i], SCOPE_ALL);
	for (size_t i = 0; i < ARRAY_SIZE(divided); i++) {
		const struct amount_kind *kind = &amount_kinds[divided[i]];
		struct op_figure *figure =
			figure_for(per_op, kind->name, kind->in_seconds ? "seconds" : "count");
		double total = amount_needs_counters(divided[i]) ?
				       amount_of_counts(reading, wholes, divided[i]) :
				       amounts[divided[i]];

		figure->in_seconds = kind->in_seconds;
		figure->value = total / operations;
	}
	for (int i = 0; i < reading->nr_parts; i++) {
		add_level_1(per_op, &reading->part[i], wholes[i].at, operations);
		rows_free(&wholes[i]);
	}
}

int per_op_add(const struct interval *interval, void *context, struct error *err)
{
	struct per_op *per_op = context;
	const struct run *run = interval->run;
	double amounts[NR_AMOUNTS];

	/* The window has started afresh. */
	if (per_op->window->sum.nr_added == 1)
		per_op_free(per_op);
	if (!run || !run->operations)
		return 0;
	for (int i = 0; i < NR_AMOUNTS; i++) {
		amounts[i] = amount_of_run(run, i);
		per_op->amounts[i] += amounts[i];
	}
	per_op->operations += (double)run->operations;
	per_op->nr_runs++;
	evaluate(per_op, &interval->reading, amounts, (double)run->operations);
	for (size_t i = 0; i < per_op->nr_figures; i++)
		spread_add(&per_op->figures[i].spread, per_op->figures[i].value);
	return sum_add(&per_op->sum, &interval->reading, err);
}

/* As in a diff, the scatter of the runs holds the error of counting, unless they agree by luck. */
void per_op_finish(struct per_op *per_op)
{
	if (!per_op->sum.nr_added)
		return;
	evaluate(per_op, &per_op->sum.reading, per_op->amounts, per_op->operations);
	for (size_t i = 0; i < per_op->nr_figures; i++) {
		struct op_figure *figure = &per_op->figures[i];
		double scatter = spread_error(&figure->spread);

		figure->error = isnan(scatter) ? NAN : fmax(scatter, figure->measuring_error);
		if (isnan(figure->value) && !figure->reason[0])
			set_reason(figure, window_sum_no_counters(per_op->window) ?
						   "no counters" :
						   "not counted, or implausible");
	}
}

void per_op_free(struct per_op *per_op)
{
	sum_clear(&per_op->sum);
	free(per_op->figures);
	*per_op = (struct per_op){ .window = per_op->window };
}

double per_op_operations(const struct per_op *per_op)
{
	return per_op->nr_runs ? per_op->operations / per_op->nr_runs : NAN;
}
