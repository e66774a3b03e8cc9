// SPDX-License-Identifier: GPL-2.0
/* Finds runs and intervals that lack level 1, and nodes that had next to no time on a counter. */
#include "source/perfstat/coverage.h"

#include <math.h>

#include "topdown/model/printed.h"
#include "topdown/tree/verdict.h"
#include "util/alloc.h"

/* One run or interval, in all places. */
struct block {
	int line;	/* of its first count above zero; 0 if nothing ran */
	double seconds; /* 0 if not known */
	bool timed, has_level_1;
};

static bool is_event_of_level_1(const struct model *model, int event)
{
	if (event == model->cycles || event == model->instructions || event == model->slots)
		return false;
	for (int r = 0; r < model->roots.nr; r++) {
		const struct model_list *inputs = &model->nodes[model->roots.at[r]].inputs;

		for (int i = 0; i < inputs->nr; i++)
			if (inputs->at[i] == event)
				return true;
	}
	return false;
}

static bool gives_level_1(const struct stat_name *name, const struct stat_window *window,
			  const struct counts *counts)
{
	const struct model_event *event;
	double factor;

	if (name->is_figure)
		return counts->printed_by && name->level == 1;
	event = event_spec_find(&name->spec, counts->model, window->privilege, &factor);
	return event && is_event_of_level_1(counts->model, event->index);
}

static void mark_blocks(const struct stat_table *table, const struct stat_window *window,
			const struct counts *counts, struct block *blocks)
{
	AUTO_FREE bool *gives = xcalloc(table->nr_names + 1, sizeof(*gives));
	bool small = model_is_second_type(counts->model);

	for (size_t i = 0; i < table->nr_names; i++)
		gives[i] = table->names[i].known && gives_level_1(&table->names[i], window, counts);
	for (size_t i = 0; i < table->nr_samples + table->nr_figures; i++) {
		bool is_count = i < table->nr_samples;
		const struct stat_value *value =
			is_count ? &table->samples[i] : &table->figures[i - table->nr_samples];
		struct block *block = &blocks[value->block];

		if (isnan(value->count) ||
		    !window_core_matches(window, table->names[value->name].spec.core, small))
			continue;
		block->has_level_1 |= gives[value->name];
		block->seconds = value->seconds;
		block->timed = !isnan(value->time);
		if (is_count && value->count > 0 && (!block->line || value->line < block->line))
			block->line = value->line;
	}
}

/* ", or 25% of the time", or nothing if the length of some block is not known. */
static char *share_of_time(const struct block *blocks, int nr)
{
	double with = 0, all = 0;

	for (const struct block *block = blocks; block <= blocks + nr; block++) {
		if (!block->line && !block->has_level_1)
			continue;
		if (!(block->seconds > 0))
			return xstrdup("");
		with += block->has_level_1 * block->seconds;
		all += block->seconds;
	}
	return xasprintf(", or %.3g%% of the time", 100 * with / all);
}

static void note_gaps(const struct stat_table *table, const struct stat_window *window,
		      struct counts *counts, const char *of_type)
{
	AUTO_FREE struct block *blocks = xcalloc(window->nr_blocks + 1, sizeof(*blocks));
	const struct block *first = NULL;
	AUTO_FREE char *share = NULL;
	int with = 0, without = 0;

	mark_blocks(table, window, counts, blocks);
	for (const struct block *block = blocks; block <= blocks + window->nr_blocks; block++) {
		with += block->has_level_1;
		if (block->line && !block->has_level_1 && !without++)
			first = block;
	}
	if (!with || !without)
		return;
	share = share_of_time(blocks, window->nr_blocks);
	notes_add(&counts->omissions,
		  "Level 1%s is from only %d of %d %s%s, and is taken to hold for the rest. "
		  "The first without it is at line %d.",
		  of_type, with, with + without, first->timed ? "intervals" : "runs", share,
		  first->line);
}

static void note_brief(struct counts *counts, const char *of_type)
{
	struct rows whole = tree_rows_of(counts, SCOPE_ALL);
	const struct value *values = whole.at->values;
	int valued = 0, brief = 0, first = 0;
	double most = 0;

	for (int i = 0; i < counts->model->nr_nodes; i++) {
		valued += values[i].state == VALUE_OK;
		if (values[i].state != VALUE_OK || !(values[i].coverage < BRIEF_COVERAGE))
			continue;
		first = brief++ ? first : i;
		most = fmax(most, values[i].coverage);
	}
	if (brief && brief == valued)
		notes_add(&counts->notes, "The values%s are from %s %.2g%% of the time.", of_type,
			  most > 0 ? "only" : "under", most > 0 ? 100 * most : 0.01);
	else if (brief)
		notes_add(&counts->notes, "%d node%s%s %s from under %.0f%% of the time: %s%s.",
			  brief, brief == 1 ? "" : "s", of_type, brief == 1 ? "is" : "are",
			  100 * BRIEF_COVERAGE, counts->model->nodes[first].name,
			  brief == 1 ? "" : " and more");
	rows_free(&whole);
}

void coverage_note(const struct stat_table *table, const struct stat_window *window,
		   struct counts *counts)
{
	AUTO_FREE char *of_type =
		window->core[CORE_SMALL] ? xasprintf(" of %s", counts->model->pmu) : xstrdup("");

	note_gaps(table, window, counts, of_type);
	note_brief(counts, of_type);
}
