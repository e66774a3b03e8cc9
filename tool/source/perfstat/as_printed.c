// SPDX-License-Identifier: GPL-2.0
/* Decides which figures are used, and says whose they are. */
#include "source/perfstat/as_printed.h"

#include <string.h>

#include "source/perfstat/candidate.h"
#include "source/perfstat/figure_name.h"
#include "source/perfstat/figures.h"
#include "source/perfstat/names.h"
#include "topdown/model/printed.h"
#include "util/alloc.h"

static const char *const tools[] = {
	[TOOL_PERF] = "perf",
	[TOOL_TOPLEV] = "toplev",
	[TOOL_PERFSPECT] = "PerfSpect",
};

bool as_printed_is_usable(const struct stat_table *table)
{
	/* An older perf works its figures out as if what it did not count were zero. */
	for (size_t i = 0; !table->bare_figures && i < table->nr_names; i++) {
		const struct stat_name *name = &table->names[i];

		if (name->known && name->listed && !name->nr_values && !name->spec.latency)
			return false;
	}
	return table->nr_figures && names_have_valued_node(table);
}

/* What becomes of the figures of one core type. */
struct choice {
	int *nodes;		   /* by name; MODEL_NONE if it is not taken */
	int taken[2];		   /* how many nodes are: deeper ones, and those of level 1 */
	struct line_tally unknown; /* those that look like nodes, but are not in the tree */
};

/* The metrics beside the tree, "Info" and "Bottleneck" to Intel, are many and are not missed. */
static bool looks_like_node(const struct stat_table *table, const struct stat_name *name)
{
	if (strcasestr(name->text, "_info_") || strstr(name->text, "tma_bottleneck_"))
		return false;
	return figure_name_is_topdown(name->text) ||
	       (table->tool == TOOL_TOPLEV && name->in_percent && strchr(name->text, '.'));
}

static bool is_wanted(const struct stat_table *table, const struct counts *counts,
		      const struct value *value)
{
	if (model_is_printed(counts->model) || value->state == VALUE_UNCOUNTED)
		return true;
	return table->bare_figures &&
	       (value->state == VALUE_NO_CONSTANT || value->state == VALUE_UNDEFINED ||
		value->state == VALUE_IDLE);
}

static void choose(const struct stat_table *table, const struct stat_window *window,
		   const struct counts *counts, struct choice *choice)
{
	struct rows whole = tree_rows_of(counts, SCOPE_ALL);
	bool small = model_is_second_type(counts->model);

	choice->nodes = xcalloc(table->nr_names, sizeof(*choice->nodes));
	for (size_t i = 0; i < table->nr_names; i++) {
		const struct stat_name *name = &table->names[i];
		const struct model_node *node = name_node(name, counts->model);

		choice->nodes[i] = MODEL_NONE;
		if (!name->is_figure || !window_core_matches(window, name->spec.core, small))
			continue;
		if (!node && name->nr_values && (name->level || looks_like_node(table, name)))
			line_tally_add(&choice->unknown, name->text, name->line);
		if (!node || !is_wanted(table, counts, &whole.at->values[node->index]))
			continue;
		choice->nodes[i] = node->index;
		choice->taken[node->level == 1] += model_node_is_share(node) && name->nr_values;
	}
	rows_free(&whole);
}

static void add_notes(const struct stat_table *table, const struct choice *choice,
		      struct counts *counts)
{
	int nr = choice->unknown.nr;

	notes_add(&counts->notes, "Printed values are %s's own%s, not worked out from counts.",
		  counts->printed_by, table->has_fractions ? " fractions" : "");
	if (table->untyped_cores)
		notes_add(&counts->notes, "The table has two core types, but does not say which "
					  "is which. They are numbered from the left.");
	if (nr)
		notes_add(&counts->omissions, "%d metric%s not in the tree, and left out: '%s'%s.",
			  nr, nr == 1 ? " is" : "s are", choice->unknown.text,
			  nr == 1 ? "" : " and more");
}

static void fill_part(const struct stat_table *table, const struct stat_window *window,
		      struct counts *counts)
{
	struct choice choice = { 0 };

	choose(table, window, counts, &choice);
	if (model_is_printed(counts->model) || choice.taken[1] ||
	    (table->bare_figures && choice.taken[0])) {
		counts->printed_by = tools[table->tool];
		add_notes(table, &choice, counts);
		figures_add(table, window, choice.nodes, counts);
		counts->remedy =
			counts->omits_low ?
				"toplev leaves out the nodes that are low. Run it with -v." :
				"Level 1 was not printed in full. 'tmactl explain --perf-command' on that host prints a command that counts it.";
	}
	free(choice.nodes);
}

void as_printed_fill(const struct stat_table *table, const struct stat_window *window,
		     struct reading *reading)
{
	for (int i = 0; i < reading->nr_parts; i++)
		fill_part(table, window, &reading->part[i]);
}

int as_printed_read(const struct stat_table *table, const struct stat_window *window,
		    struct reading *reading, struct error *err)
{
	struct model_fit candidate;

	if (candidate_init_printed(&candidate, table, window, err))
		return -1;
	candidate_take(&candidate, table, window, reading);
	candidate_free(&candidate);
	as_printed_fill(table, window, reading);
	return 0;
}
