// SPDX-License-Identifier: GPL-2.0
/* Looks each name up in every model, and tells percentages from fractions. */
#include "source/perfstat/names.h"

#include <math.h>

#include "topdown/model/printed.h"

/* No mean of a fraction passes this, and level 1 in percent has a node far above it. */
#define MAX_FRACTION 1.5

const unsigned int variant_flags[NR_VARIANTS] = { 0, MODEL_SMT, MODEL_SMT | MODEL_PER_TASK };

const struct model_node *name_node(const struct stat_name *name, const struct model *model)
{
	const struct model_node *node =
		name->is_figure ? model_find_node(model, name->spec.name) : NULL;

	/* toplev's utilisation is in CPUs. */
	if (node && !model_node_is_share(node) &&
	    (node->unit == MODEL_UNIT_PERCENT) != name->in_percent)
		return NULL;
	return node;
}

bool names_have_valued_node(const struct stat_table *table)
{
	for (size_t i = 0; i < table->nr_names; i++)
		if ((table->names[i].level || table->names[i].is_bottleneck) &&
		    table->names[i].sum != 0)
			return true;
	return false;
}

/* Whatever their PMU and privilege. Takes over @model. */
static void mark_events(struct stat_table *table, struct model *model)
{
	double factor;

	for (size_t i = 0; model && i < table->nr_names; i++) {
		struct stat_name *name = &table->names[i];
		struct event_spec spec = name->spec;

		spec.latency = false;
		if (!name->known && !name->is_figure)
			name->known = event_spec_find(&spec, model, spec.privilege, &factor);
	}
	model_put(model);
}

static void mark_figures(struct stat_table *table, unsigned int tree)
{
	struct model *model = model_load_printed(tree, "cpu", IGNORE_ERROR);

	for (size_t i = 0; model && i < table->nr_names; i++) {
		const struct model_node *node = name_node(&table->names[i], model);

		if (!node)
			continue;
		table->names[i].known = true;
		table->names[i].level = node->level;
		table->names[i].is_bottleneck = node->in_bottlenecks;
	}
	model_put(model);
}

/* perf prints fractions for Arm and before 6.1, and in CSV leaves the sign off its percentages. */
static void find_scales(struct stat_table *table)
{
	struct stat_name *end = table->names + table->nr_names;
	double largest = NAN;

	for (struct stat_name *name = table->names; name < end; name++)
		if (name->level && name->nr_values && !name->in_percent)
			largest = fmax(largest, name->sum / name->nr_values);
	table->has_fractions = largest <= MAX_FRACTION;
	for (struct stat_name *name = table->names; name < end; name++)
		name->scale = table->has_fractions && name->level && !name->in_percent ? 100 : 1;
}

static bool has_known(const struct stat_table *table)
{
	for (size_t i = 0; i < table->nr_names; i++)
		if (table->names[i].known)
			return true;
	return false;
}

void names_classify(struct stat_table *table)
{
	unsigned int view = table->bottlenecks ? MODEL_BOTTLENECKS : 0;
	bool has[2] = { false, false }; /* events, and figures */

	for (size_t i = 0; i < table->nr_names; i++)
		has[table->names[i].is_figure] = true;
	for (int m = 0; has[0] && model_name_at(m); m++)
		for (int v = 0; v < NR_VARIANTS; v++)
			mark_events(table, model_load(model_name_at(m), variant_flags[v] | view,
						      IGNORE_ERROR));
	if (!has[1])
		return;
	/* The counts may have been cut off. */
	table->bare_figures |= !has_known(table);
	mark_figures(table, PRINTED_SMALL);
	mark_figures(table, PRINTED_SMT_CONTENTION | (view ? PRINTED_BOTTLENECKS : 0));
	find_scales(table);
}
