// SPDX-License-Identifier: GPL-2.0
/*
 * A row is the figures of one place in one interval or run. Rows are averaged: by their cycles if
 * the file has them all, or else by their time, or else alike.
 */
#include "source/perfstat/figures.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "source/perfstat/omitted.h"
#include "source/perfstat/totals.h"
#include "topdown/model/printed.h"
#include "topdown/tree/sense.h"
#include "util/alloc.h"
#include "util/strbuf.h"

struct figure_row {
	const struct stat_value *at;
	size_t nr;
	double cycles; /* NaN if not known */
	double weight; /* 0 if it is left out */
	bool has_node;
	bool valued; /* something ran in it */
	bool impossible;
};

struct averager {
	const struct stat_table *table;
	const struct stat_window *window;
	const int *nodes;
	struct counts *counts;
	struct figure_row *rows;
	size_t nr_rows;
	bool by_cycles, by_time; /* what rows are weighted by; the first that is true */
	size_t next_sample;	 /* the first count of a place that has not been added yet */
	int *depths;		 /* by run: the deepest level that it prints */
};

/* NULL if it is not for this model, or has no value. */
static const struct model_node *node_of(const struct averager *averager,
					const struct stat_value *figure)
{
	int node = averager->nodes[figure->name];

	return node == MODEL_NONE || isnan(figure->count) ? NULL :
							    &averager->counts->model->nodes[node];
}

static double value_of(const struct averager *averager, const struct stat_value *figure)
{
	return figure->count * averager->table->names[figure->name].scale + 0.0; /* never -0 */
}

static bool counts_cycles(const struct averager *averager, const struct stat_value *sample)
{
	const struct event_spec *spec = &averager->table->names[sample->name].spec;
	const struct model *model = averager->counts->model;
	double factor;

	return sample->count >= 0 &&
	       window_core_matches(averager->window, spec->core, model_is_second_type(model)) &&
	       event_spec_find(spec, model, averager->window->privilege, &factor) ==
		       &model->events[model->cycles];
}

/* The counts are in the same order as the rows, so @next moves through them once. */
static double cycles_beside(const struct averager *averager, const struct stat_value *figure,
			    size_t *next)
{
	const struct stat_table *table = averager->table;

	for (; *next < table->nr_samples; ++*next) {
		const struct stat_value *sample = &table->samples[*next];
		int order = (sample->place - figure->place) ?: sample->block - figure->block;

		if (order > 0)
			break;
		if (!order && counts_cycles(averager, sample))
			return sample->count;
	}
	return NAN;
}

/* Where nothing ran, perf prints "nan", nothing, or zeroes. */
static void judge_row(const struct averager *averager, struct figure_row *row)
{
	int blanks = 0;

	for (const struct stat_value *figure = row->at; figure < row->at + row->nr; figure++) {
		const struct model_node *node = node_of(averager, figure);

		blanks += averager->nodes[figure->name] != MODEL_NONE &&
			  averager->table->names[figure->name].level == 1 &&
			  !(fabs(figure->count) > 0);
		if (!node || !model_node_is_share(node))
			continue;
		row->has_node = true;
		row->impossible |=
			node->level == 1 && !sense_allows_share(value_of(averager, figure));
	}
	row->valued = row->has_node && blanks < averager->counts->model->roots.nr;
}

static void find_rows(struct averager *averager)
{
	const struct stat_value *at = averager->table->figures;
	const struct stat_value *end = at + averager->table->nr_figures;
	size_t next = 0;

	while (at < end) {
		struct figure_row *row = APPEND(averager->rows, averager->nr_rows);

		for (row->at = at;
		     at < end && at->place == row->at->place && at->block == row->at->block; at++)
			row->nr++;
		row->cycles = cycles_beside(averager, row->at, &next);
		judge_row(averager, row);
	}
}

static bool shares_place(const struct averager *averager, const struct figure_row *row)
{
	return (row > averager->rows && row[-1].at->place == row->at->place) ||
	       (row + 1 < averager->rows + averager->nr_rows && row[1].at->place == row->at->place);
}

/* Each is left out only beside better rows. Otherwise the check of sense has the last word. */
static void leave_out_rows(struct averager *averager)
{
	struct figure_row *end = averager->rows + averager->nr_rows;
	int busy = 0, idle = 0, impossible = 0, line = 0;

	for (struct figure_row *row = averager->rows; row < end; row++) {
		busy += row->valued && !row->at->idle;
		idle += row->valued && row->at->idle;
	}
	for (struct figure_row *row = averager->rows; row < end; row++) {
		row->valued &= !busy || !row->at->idle;
		/* That check leaves out whole CPUs, threads and cgroups by itself. */
		row->impossible &= row->valued && shares_place(averager, row);
		impossible += row->impossible;
		line = line ?: row->impossible * row->at->line;
	}
	if (idle)
		notes_add(&averager->counts->notes, "%s",
			  busy ? "What toplev marks as idle is left out." :
				 "toplev marks these CPUs as idle.");
	if (!impossible || 2 * impossible >= (busy ?: idle))
		return;
	for (struct figure_row *row = averager->rows; row < end; row++)
		row->valued &= !row->impossible;
	notes_add(&averager->counts->omissions,
		  "%d row%s of impossible percentages, from line %d on, %s left out.", impossible,
		  plural(impossible), line, impossible == 1 ? "is" : "are");
}

static double weight_of(const struct averager *averager, double cycles, double seconds)
{
	return averager->by_cycles ? cycles : averager->by_time ? seconds : 1;
}

static void weigh_rows(struct averager *averager)
{
	struct figure_row *end = averager->rows + averager->nr_rows;
	bool by_cycles = true, by_time = true;
	int nr = 0;

	for (struct figure_row *row = averager->rows; row < end; row++) {
		nr += row->valued;
		by_cycles &= !row->valued || row->cycles > 0;
		by_time &= !row->valued || row->at->seconds > 0;
	}
	averager->by_cycles = by_cycles;
	averager->by_time = by_time;
	for (struct figure_row *row = averager->rows; row < end; row++)
		if (row->valued)
			row->weight = weight_of(averager, row->cycles, row->at->seconds);
	if (nr > 1)
		notes_add(&averager->counts->notes, "The total is the mean of %d rows, %s.", nr,
			  by_cycles ? "weighted by their cycles" :
				      "however busy each was: the file does not have their cycles");
}

static int count_roots(const struct averager *averager, const struct figure_row *row, bool *seen)
{
	int nr = 0;

	for (const struct stat_value *figure = row->at; figure < row->at + row->nr; figure++) {
		const struct model_node *node = node_of(averager, figure);

		if (node && node->level == 1 && !seen[node->index]) {
			seen[node->index] = true;
			nr++;
		}
	}
	return nr;
}

/*
 * toplev prints a low node without -v too, if it is asked for by name. The rows then differ in
 * their level 1. So may the first and the last of a file that was cut, which tell nothing.
 */
static bool rows_differ_in_roots(const struct averager *averager)
{
	const struct figure_row *end = averager->rows + averager->nr_rows;
	size_t nr_nodes = averager->counts->model->nr_nodes;
	AUTO_FREE bool *in_any = xcalloc(nr_nodes + 1, sizeof(*in_any));
	AUTO_FREE bool *in_one = xcalloc(nr_nodes + 1, sizeof(*in_one));
	int all = 0, first = INT_MAX, last = 0;

	for (const struct figure_row *row = averager->rows; row < end; row++) {
		all += count_roots(averager, row, in_any);
		first = MIN(first, row->at->line);
		last = MAX(last, row->at->line);
	}
	for (const struct figure_row *row = averager->rows; row < end; row++) {
		int own = count_roots(averager, row, memset(in_one, 0, nr_nodes));

		if (row->valued && own && own < all && row->at->line > first &&
		    row->at->line < last)
			return true;
	}
	return false;
}

static void find_omission(struct averager *averager)
{
	const struct stat_table *table = averager->table;

	averager->counts->omits_low =
		table->tool == TOOL_TOPLEV && (!table->shows_low || rows_differ_in_roots(averager));
	averager->depths = xcalloc(table->nr_runs, sizeof(*averager->depths));
	for (size_t i = 0; i < table->nr_figures; i++) {
		const struct model_node *node = node_of(averager, &table->figures[i]);
		int *depth = &averager->depths[table->figures[i].run];

		if (node && node->level > *depth)
			*depth = node->level;
	}
}

/* A node that a row repeats, as for each thread of a core, counts once, with its mean. */
static void add_row(const struct averager *averager, const struct figure_row *row,
		    struct printed_values *sum, int *copies, double *values)
{
	const struct stat_value *end = row->at + row->nr;
	const struct model_node *node;

	memset(copies, 0, sum->nr * sizeof(*copies));
	for (int i = 0; i < sum->nr; i++)
		values[i] = NAN;
	for (const struct stat_value *figure = row->at; figure < end; figure++)
		if ((node = node_of(averager, figure)))
			copies[node->index]++;
	for (const struct stat_value *figure = row->at; figure < end; figure++) {
		double weight;

		if (!(node = node_of(averager, figure)))
			continue;
		weight = row->weight / copies[node->index];
		values[node->index] = value_of(averager, figure);
		sum->at[node->index].weight += weight;
		sum->at[node->index].sum += weight * value_of(averager, figure);
		sum->at[node->index].covered += weight * figure->running;
	}
	sum->weight += row->weight;
	if (averager->counts->omits_low)
		omitted_add(averager->counts->model, values, averager->depths[row->at->run],
			    row->weight, sum);
}

/* The weight of the runs or intervals in which a place has counts, but no node in @row to @end. */
static double weight_of_gaps(struct averager *averager, const struct figure_row *row,
			     const struct figure_row *end)
{
	const struct stat_table *table = averager->table;
	bool small = model_is_second_type(averager->counts->model);
	int place = row->at->place, block = 0;
	double weight = 0;

	for (; averager->next_sample < table->nr_samples; averager->next_sample++) {
		const struct stat_value *sample = &table->samples[averager->next_sample];
		enum core_type core = table->names[sample->name].spec.core;

		if (sample->place > place)
			break;
		if (sample->place < place || sample->block == block || !(sample->count > 0) ||
		    !window_core_matches(averager->window, core, small) ||
		    (averager->by_cycles && !counts_cycles(averager, sample)))
			continue;
		block = sample->block;
		while (row < end && row->at->block < block)
			row++;
		if (row == end || row->at->block > block || !row->has_node)
			weight += weight_of(averager, sample->count, sample->seconds);
	}
	return weight;
}

/*
 * A node that some runs or intervals lack stands for all of them, at a lower coverage. Not so if it
 * is missing just where it is low.
 */
static void stretch_over_gaps(struct printed_values *sum)
{
	for (struct printed_value *value = sum->at; value < sum->at + sum->nr; value++) {
		if (!(value->weight > 0))
			continue;
		value->sum *= sum->weight / value->weight;
		value->weight = sum->weight;
	}
}

/* Adds the rows of the place of @first, and returns the row after them. */
static const struct figure_row *add_place(struct averager *averager, const struct figure_row *first)
{
	const struct figure_row *row, *end = averager->rows + averager->nr_rows;
	struct counts *counts = averager->counts;
	struct printed_values sum = { .nr = counts->model->nr_values *
					    (counts->omits_low ? PRINTED_PARTS : 1) };
	AUTO_FREE int *copies = xcalloc(sum.nr, sizeof(*copies));
	AUTO_FREE double *values = xcalloc(sum.nr, sizeof(*values));
	bool is_ours = false; /* a hybrid's CPU has figures of one core type only */

	sum.at = xcalloc(sum.nr, sizeof(*sum.at));
	for (row = first; row < end && row->at->place == first->at->place; row++) {
		is_ours |= row->has_node || !averager->window->core[CORE_SMALL];
		if (row->weight > 0)
			add_row(averager, row, &sum, copies, values);
	}
	if (sum.weight > 0)
		sum.weight += weight_of_gaps(averager, first, row);
	if (!counts->omits_low)
		stretch_over_gaps(&sum);
	if (is_ours)
		printed_values_add(
			&totals_scope(counts, &averager->table->places[first->at->place])->printed,
			&sum);
	free(sum.at);
	return row;
}

void figures_add(const struct stat_table *table, const struct stat_window *window, const int *nodes,
		 struct counts *counts)
{
	struct averager averager = {
		.table = table, .window = window, .nodes = nodes, .counts = counts
	};

	find_rows(&averager);
	leave_out_rows(&averager);
	weigh_rows(&averager);
	find_omission(&averager);
	for (const struct figure_row *row = averager.rows; row < averager.rows + averager.nr_rows;)
		row = add_place(&averager, row);
	for (struct scope_counts *scope = counts->scopes;
	     scope < counts->scopes + counts->nr_scopes; scope++)
		if (!scope->nr_tallies)
			scope->weight = scope->printed.weight;
	omitted_note(counts);
	free(averager.depths);
	free(averager.rows);
}
