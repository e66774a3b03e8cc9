// SPDX-License-Identifier: GPL-2.0
/* Compares each CPU with the whole, and gathers the notes. */
#include "topdown/tree/breakdown.h"

#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/strbuf.h"

/* Branches this many points apart, beyond their intervals, are still a tie. */
#define TIE_POINTS 2
#define DROPPED_WORTH_A_NOTE 0.05

static void group_add(struct cpu_group *group, const struct row *cpu)
{
	cpuset_add(&group->cpus, cpu->scope.id);
	group->weight += cpu->weight;
	if (group->node != MODEL_NONE)
		group->value += (cpu->values[group->node].value - group->value) * cpu->weight /
				group->weight;
}

static struct cpu_group *group_for(struct cpu_groups *groups, int node)
{
	struct cpu_group *group;

	for (size_t i = 0; i < groups->nr; i++)
		if (groups->at[i].node == node)
			return &groups->at[i];
	group = APPEND(groups->at, groups->nr);
	group->node = node;
	return group;
}

/* The ancestor of @node, or itself, at which its path parts from the path to @other. */
static int fork_towards(const struct model *model, int node, int other)
{
	int parent;

	while ((parent = model->nodes[node].parent) != MODEL_NONE &&
	       !node_is_within(model, other, parent))
		node = parent;
	return node;
}

/* Whether a CPU whose bottleneck is @own has @common too. Noise must not split like CPUs. */
static bool shares_bottleneck(const struct model *model, const struct row *cpu, int own, int common)
{
	const struct value *taken, *passed;

	if (own == MODEL_NONE || common == MODEL_NONE)
		return own == common;
	if (node_is_within(model, own, common))
		return true;
	if (!cpu->values[common].over)
		return false;
	taken = &cpu->values[fork_towards(model, own, common)];
	passed = &cpu->values[fork_towards(model, common, own)];
	return taken->value - passed->value <=
	       TIE_POINTS + fmax(hypot(taken->error, passed->error), 0);
}

static void place_cpu(struct breakdown *breakdown, const struct row *cpu)
{
	const struct model *model = breakdown->model;
	struct verdict verdict = verdict_of(model, cpu);
	int own = verdict.bottleneck, common = breakdown->verdict.bottleneck;
	bool shares;

	if (cpu->no_data)
		cpuset_add(&breakdown->no_data, cpu->scope.id);
	if (verdict.kind != VERDICT_BOTTLENECK && verdict.kind != VERDICT_BALANCED)
		return;
	shares = shares_bottleneck(model, cpu, own, common);
	if (shares)
		group_add(&breakdown->carriers, cpu);
	if (own == common)
		return;
	/* One that stops above the common bottleneck for want of data does not differ. */
	if (node_is_within(model, common, own) && cpu->values[common].state != VALUE_OK)
		return;
	if (!shares || (node_is_within(model, own, common) && !verdict.tentative))
		group_add(group_for(&breakdown->outliers, own), cpu);
}

static int busiest_first(const void *left, const void *right)
{
	const struct cpu_group *a = left, *b = right;

	if ((a->node == MODEL_NONE) != (b->node == MODEL_NONE))
		return a->node == MODEL_NONE ? 1 : -1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return a->node - b->node;
}

static void compare_cpus(struct breakdown *breakdown, const struct rows *cpus)
{
	struct cpu_groups *outliers = &breakdown->outliers;

	breakdown->carriers.node = breakdown->verdict.bottleneck;
	for (size_t i = 0; i < cpus->nr; i++)
		place_cpu(breakdown, &cpus->at[i]);
	if (outliers->nr)
		qsort(outliers->at, outliers->nr, sizeof(*outliers->at), busiest_first);
	for (int node = 0; node < breakdown->model->nr_nodes; node++)
		for (size_t i = 0; breakdown->model->nodes[node].contention && i < cpus->nr; i++)
			if (verdict_contended(breakdown->model, &cpus->at[i], node))
				group_add(group_for(&breakdown->contended, node), &cpus->at[i]);
}

static void note_siblings(struct breakdown *breakdown, const struct tree *tree)
{
	struct cpuset siblings = tree_unmeasured_siblings(tree);
	int nr = cpuset_count(&siblings), first = cpuset_next(&siblings, 0);

	if (nr == 1)
		notes_add(&breakdown->notes,
			  "SMT sibling CPU %d was not measured: any work of its "
			  "own counts as backend bound.",
			  first);
	else if (nr)
		notes_add(&breakdown->notes,
			  "%d SMT siblings, from CPU %d on, were not measured: "
			  "any work of theirs counts as backend bound.",
			  nr, first);
}

/* Always-on events are counted in every slice; a dropped slice is missing from the others. */
static void note_dropped(struct breakdown *breakdown)
{
	const struct counts *counts = breakdown->counts;
	double dropped = 0, slices = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		const struct scope_counts *scope = &counts->scopes[i];

		dropped += scope->dropped;
		for (size_t t = 0; t < scope->nr_tallies; t++)
			if (scope->tallies[t].products)
				slices += scope->tallies[t].slices;
	}
	if (dropped > DROPPED_WORTH_A_NOTE * (slices + dropped))
		notes_add(&breakdown->notes,
			  "%.0f slices were dropped, as other users of perf "
			  "moved the counters.",
			  dropped);
}

static void note_withheld(struct breakdown *breakdown)
{
	const struct model *model = breakdown->model;
	const struct value *values = breakdown->whole->values;
	int worst = MODEL_NONE, nr = 0;
	char text[REASON_SIZE];

	if (row_left_out(model, breakdown->whole, text))
		notes_add(&breakdown->notes, "%s", text);
	for (int i = 0; i < model->nr_values; i++)
		if (values[i].state == VALUE_IMPOSSIBLE &&
		    (!nr++ || values[i].withheld > values[worst].withheld))
			worst = i;
	if (nr)
		notes_add(&breakdown->notes, "%s is withheld as %s.%s", model->nodes[worst].name,
			  row_reason(breakdown->counts, breakdown->whole, worst, text),
			  nr > 1 ? " It is not the only one: see --all." : "");
}

static void note_no_data(struct breakdown *breakdown)
{
	AUTO_FREE char *list = cpuset_format(&breakdown->no_data);

	if (list[0] && !breakdown->whole->no_data)
		notes_add(&breakdown->notes,
			  "There is no data for CPU%s %s: no counters were held.",
			  plural(cpuset_count(&breakdown->no_data)), list);
}

static void gather_notes(struct breakdown *breakdown, const struct tree *tree)
{
	const struct model *model = breakdown->model;

	note_withheld(breakdown);
	notes_add_all(&breakdown->notes, &breakdown->counts->omissions);
	if (breakdown->counts->omissions.nr)
		breakdown->nr_urgent_notes = breakdown->notes.nr;
	note_no_data(breakdown);
	if (!breakdown->whole->idle && tree_mostly_idle(tree))
		notes_add(&breakdown->notes,
			  "On average the CPUs were idle: this is of the little that ran.");
	note_siblings(breakdown, tree);
	notes_add_all(&breakdown->notes, &breakdown->counts->notes);
	note_dropped(breakdown);
	if (breakdown->whole->idle)
		return;
	if (model->core_slots && cpuset_count(&breakdown->whole->cpus))
		notes_add(&breakdown->notes,
			  "With SMT on this CPU, slots are the whole core's, not "
			  "one thread's.");
	for (int i = 0; i < model->nr_notes; i++)
		notes_add(&breakdown->notes, "%s", model->notes[i]);
}

static void begin(struct breakdown *breakdown, struct tree *tree, const struct counts *counts,
		  enum scope_kind per)
{
	*breakdown = (struct breakdown){ .counts = counts, .model = counts->model, .per = per };
	breakdown->all = tree_rows(tree, SCOPE_ALL);
	breakdown->whole = breakdown->all.at;
	breakdown->verdict = verdict_of(counts->model, breakdown->whole);
}

void breakdown_outline(struct breakdown *breakdown, const struct counts *counts,
		       enum scope_kind per)
{
	struct tree *tree = tree_new(counts);
	struct rows cpus;

	begin(breakdown, tree, counts, per);
	cpus = tree_outline(tree, SCOPE_CPU);
	for (size_t i = 0; i < cpus.nr; i++)
		if (cpus.at[i].no_data)
			cpuset_add(&breakdown->no_data, cpus.at[i].scope.id);
	rows_free(&cpus);
	breakdown->tree = tree;
	breakdown->rows = tree_outline(tree, per);
	gather_notes(breakdown, tree);
}

void breakdown_init(struct breakdown *breakdown, const struct counts *counts, enum scope_kind per)
{
	struct rows cpus;
	struct tree *tree = tree_new_with_cpus(counts, &cpus);

	begin(breakdown, tree, counts, per);
	breakdown->rows = cpus;
	compare_cpus(breakdown, &breakdown->rows);
	if (per != SCOPE_CPU)
		rows_free(&breakdown->rows);
	if (per != SCOPE_CPU && per != SCOPE_ALL)
		breakdown->rows = tree_rows(tree, per);
	if (counts_are_named_by(counts, per) && !breakdown->whole->idle &&
	    !breakdown->whole->flaw.kind)
		breakdown->leaders =
			leaders_of(counts->model, &breakdown->rows, breakdown->verdict.bottleneck);
	gather_notes(breakdown, tree);
	tree_free(tree);
}

void breakdown_free(struct breakdown *breakdown)
{
	notes_free(&breakdown->notes);
	free(breakdown->outliers.at);
	free(breakdown->contended.at);
	rows_free(&breakdown->rows);
	rows_free(&breakdown->all);
	tree_free(breakdown->tree);
}
