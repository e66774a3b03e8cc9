// SPDX-License-Identifier: GPL-2.0
/* Groups scopes into rows. */
#include "topdown/tree/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/tree/estimate.h"
#include "topdown/tree/key_rows.h"
#include "topdown/tree/member.h"
#include "topdown/tree/sense.h"
#include "topdown/tree/valuer.h"
#include "util/alloc.h"
#include "util/order.h"

#define NO_ROW (-1)

struct tree {
	const struct counts *counts;
	struct member *members;
	struct row_member *entries; /* of the rows that were made last, row by row */
	bool has_cpus;
	struct valuer valuer;
	struct row core; /* scratch */
	/* By member, while rows are made: its row's values, once those have its core's. */
	const struct value **with_core;
};

/* A member, and the number of the row that it belongs to. */
struct row_member {
	long row;
	const struct member *member;
	size_t pod_end; /* if its row is a pod's: the length of that one's path */
};

static void row_init(struct row *row, const struct model *model)
{
	row->totals = xcalloc(model->nr_events, sizeof(*row->totals));
	row->values = xcalloc(model->nr_values, sizeof(*row->values));
}

static void row_free(struct row *row)
{
	free(row->scope.name);
	free(row->label);
	container_names_free(&row->names);
	free(row->totals);
	free(row->values);
}

static void pool_member(struct tree *tree, const struct member *member)
{
	pool_add(tree->valuer.pool, member->scope, member->any_thread);
}

static bool is_sliced(const struct scope_counts *scope)
{
	for (size_t i = 0; i < scope->nr_tallies; i++)
		if (scope->tallies[i].products)
			return true;
	return false;
}

static void pool_core(struct tree *tree, const struct member *thread)
{
	pool_clear(tree->valuer.pool);
	pool_member(tree, thread);
	for (const struct member *other = thread->sibling; other != thread; other = other->sibling)
		pool_member(tree, other);
}

/* Threads that share slots are judged together. Without a topology, their shares mean little. */
static struct flaw flaw_of(struct tree *tree, const struct member *member, bool with_errors)
{
	const struct model *model = tree->counts->model;
	bool part_of_core =
		model->core_slots && member->place.core < 0 && scope_cpu(&member->scope->of) >= 0;

	pool_core(tree, member);
	valuer_level_1(&tree->valuer, &tree->core, with_errors);
	tree->core.sliced = is_sliced(member->scope);
	return (part_of_core ? sense_of_events : sense_of_level_1)(model, &tree->core);
}

/* An error only widens the margins, so it is worked out only for counts that fail without it. */
static void judge_member(struct tree *tree, struct member *member)
{
	if (!member->flaw.kind && flaw_of(tree, member, false).kind)
		member->flaw = flaw_of(tree, member, true);
	for (struct member *other = member->sibling; member->flaw.kind && other != member;
	     other = other->sibling)
		if (!other->flaw.kind)
			other->flaw = member->flaw;
}

/* Those that are added to others are judged first, each by itself. Any other is judged as a row. */
static void judge_members(struct tree *tree)
{
	for (size_t i = 0; tree->counts->nr_scopes > 1 && i < tree->counts->nr_scopes; i++) {
		struct member *member = &tree->members[i];

		if (!member->idle && (member->scope->of.kind == SCOPE_CPU || !tree->has_cpus))
			judge_member(tree, member);
	}
}

static struct tree *unjudged_tree(const struct counts *counts)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->counts = counts;
	tree->members = members_new(counts);
	for (size_t i = 0; i < counts->nr_scopes; i++)
		tree->has_cpus |= counts->scopes[i].of.kind == SCOPE_CPU;
	valuer_init(&tree->valuer, counts);
	row_init(&tree->core, counts->model);
	return tree;
}

struct tree *tree_new(const struct counts *counts)
{
	struct tree *tree = unjudged_tree(counts);

	judge_members(tree);
	return tree;
}

static bool has_flaw(const struct rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++)
		if (rows->at[i].flaw.kind)
			return true;
	return false;
}

/* A CPU that has slots of its own is judged just as its row is, so sound rows spare that step. */
struct tree *tree_new_with_cpus(const struct counts *counts, struct rows *cpus)
{
	struct tree *tree = unjudged_tree(counts);

	if (tree->has_cpus && !counts->model->core_slots) {
		*cpus = tree_rows(tree, SCOPE_CPU);
		if (!has_flaw(cpus))
			return tree;
		rows_free(cpus);
	}
	judge_members(tree);
	*cpus = tree_rows(tree, SCOPE_CPU);
	return tree;
}

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	row_free(&tree->core);
	valuer_free(&tree->valuer);
	free(tree->entries);
	free(tree->members);
	free(tree);
}

static bool is_left_out(const struct row *row, const struct member *member)
{
	return member->flaw.kind && !row->flaw.kind;
}

/* A CPU that was held for half the window counts as half a CPU. */
static double nr_cpus(const struct tree *tree, const struct row *row,
		      const struct row_member *entries, size_t nr)
{
	double seconds = 0;

	for (size_t i = 0; i < nr; i++)
		if (scope_cpu(&entries[i].member->scope->of) >= 0 &&
		    !is_left_out(row, entries[i].member))
			seconds += entries[i].member->scope->seconds;
	return seconds > 0 && tree->counts->seconds > 0 ? seconds / tree->counts->seconds : NAN;
}

static void fill_idle(const struct model *model, struct row *row)
{
	for (int i = 0; i < model->nr_events; i++)
		row->totals[i] = NAN;
	for (int i = 0; i < model->nr_values; i++)
		row->values[i] =
			(struct value){ .value = NAN,
					.error = NAN,
					.state = row->no_data ? VALUE_NO_DATA : VALUE_IDLE };
}

/* The pool has the row's busy members already. */
static void add_idle_to_utilisation(struct tree *tree, struct row *row,
				    const struct row_member *entries, size_t nr)
{
	int node = tree->counts->model->info[MODEL_INFO_UTILISATION];
	bool any_idle = false;

	for (size_t i = 0; i < nr; i++) {
		if (!entries[i].member->idle)
			continue;
		pool_member(tree, entries[i].member);
		any_idle = true;
	}
	if (any_idle && node != MODEL_NONE) {
		struct value value =
			valuer_one(&tree->valuer, node, nr_cpus(tree, row, entries, nr));

		if (value.state == VALUE_OK || !row->idle)
			row->values[node] = value;
	}
}

/*
 * A row has its members' flaw if those with one outweigh the others. Wrong cycles say nothing of
 * a member's size, so it weighs as much as the largest sound one.
 */
static struct flaw prevailing_flaw(const struct row_member *entries, size_t nr)
{
	double sound = 0, flawed = 0, largest = 0;
	struct flaw flaw = { FLAW_NONE };
	int oversized = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct member *member = entries[i].member;

		if (member->idle)
			continue;
		if (!member->flaw.kind) {
			sound += member->scope->weight;
			largest = fmax(largest, member->scope->weight);
			continue;
		}
		if (member->flaw.kind == FLAW_CYCLES)
			oversized++;
		else
			flawed += member->scope->weight;
		/* FLAW_ZERO withholds the least. */
		if (!flaw.kind || flaw.kind == FLAW_ZERO || member->flaw.kind == FLAW_CYCLES)
			flaw = member->flaw;
	}
	return sound > 0 && flawed + oversized * largest <= sound ? (struct flaw){ FLAW_NONE } :
								    flaw;
}

static void leave_out(struct left_out *left_out, const struct member *member)
{
	if (!left_out->nr++)
		left_out->flaw = member->flaw;
	if (scope_cpu(&member->scope->of) >= 0)
		cpuset_add(&left_out->cpus, scope_cpu(&member->scope->of));
}

/* perf's saved output seldom has the time. */
static bool has_no_data(const struct counts *counts, const struct row_member *entries, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (entries[i].member->scope->seconds > 0 || entries[i].member->scope->weight > 0 ||
		    !entries[i].member->idle)
			return false;
	return !counts->imported;
}

static bool is_pooled(const struct row *row, const struct member *member)
{
	return !member->idle && !is_left_out(row, member);
}

static void outline_row(struct tree *tree, struct row *row, const struct row_member *entries,
			size_t nr)
{
	row->idle = true;
	row->flaw = prevailing_flaw(entries, nr);
	row->no_data = has_no_data(tree->counts, entries, nr);
	row->cycles = row->flaw.kind == FLAW_CYCLES || row->no_data ? NAN : 0;
	for (size_t i = 0; i < nr; i++) {
		const struct member *member = entries[i].member;

		if ((member->scope->weight > 0 || member->scope->printed.nr) &&
		    member->flaw.kind != FLAW_CYCLES)
			row->cycles += member->cycles_rate * member->scope->weight;
		if (scope_cpu(&member->scope->of) >= 0)
			cpuset_add(&row->cpus, scope_cpu(&member->scope->of));
		if (member->idle)
			continue;
		if (scope_cpu(&member->scope->of) >= 0)
			cpuset_add(&row->busy, scope_cpu(&member->scope->of));
		if (is_left_out(row, member)) {
			leave_out(&row->left_out, member);
			continue;
		}
		row->idle = false;
		row->sliced |= is_sliced(member->scope);
		row->weight += member->scope->weight;
	}
}

static void fill_row(struct tree *tree, struct row *row, enum intervals intervals)
{
	const struct row_member *entries = &tree->entries[row->first_entry];
	size_t nr = row->nr_entries;

	row_init(row, tree->counts->model);
	pool_clear(tree->valuer.pool);
	for (size_t i = 0; i < nr; i++)
		if (is_pooled(row, entries[i].member))
			pool_member(tree, entries[i].member);
	if (row->idle)
		fill_idle(tree->counts->model, row);
	else
		valuer_fill(&tree->valuer, row, nr_cpus(tree, row, entries, nr), intervals);
	if (!row->no_data)
		add_idle_to_utilisation(tree, row, entries, nr);
}

static const struct value *core_values(struct tree *tree, const struct member *thread)
{
	if (tree->with_core[thread->sibling - tree->members])
		return tree->with_core[thread->sibling - tree->members];
	pool_core(tree, thread);
	valuer_fill(&tree->valuer, &tree->core, NAN, OF_CORE_NODES);
	return tree->core.values;
}

/* Where slots belong to the core, one thread's share of them means nothing. */
static void show_core_values(struct tree *tree, struct row *row, const struct member *thread)
{
	const struct model *model = tree->counts->model;
	bool shared = thread->sibling != thread;
	const struct value *core = shared ? core_values(tree, thread) : NULL;

	tree->with_core[thread - tree->members] = row->values;
	for (int i = 0; i < model->nr_values; i++) {
		const struct model_node *node = &model->nodes[i];
		struct value *value = &row->values[i];

		if (shared && node->core_scoped)
			*value = core[i];
		else if (shared && node->parent != MODEL_NONE)
			value->over = value->over_own && row->values[node->parent].over;
		value->of_core = node->core_scoped;
	}
}

static long row_number(const struct tree *tree, const struct member *member, enum scope_kind per)
{
	const struct scope *scope = &member->scope->of;

	if (counts_are_named_by(tree->counts, per))
		return scope->name ? member - tree->members : NO_ROW;
	switch (per) {
	case SCOPE_ALL: /* Named scopes split the CPUs' counts a second time. */
		return scope->kind == SCOPE_CPU || !tree->has_cpus ? 0 : NO_ROW;
	case SCOPE_CPU:
		return scope_cpu(scope);
	case SCOPE_CORE:
		return member->place.core;
	case SCOPE_SOCKET:
		return member->place.socket;
	default:
		return NO_ROW;
	}
}

static struct scope row_scope(const struct counts *counts, enum scope_kind per,
			      const struct row_member *entry)
{
	const char *pmu = counts->model->pmu;

	if (per == SCOPE_ALL)
		return (struct scope){ per,
				       .name = xstrdup(strncmp(pmu, "cpu_", 4) ? "all" : pmu) };
	if (counts_are_named_by(counts, per)) {
		const struct scope *own = &entry->member->scope->of;

		if (entry->pod_end)
			return (struct scope){ per, .name = xasprintf("%.*s", (int)entry->pod_end,
								      own->name) };
		return (struct scope){ own->kind, own->id, xstrdup(own->name), own->born };
	}
	return (struct scope){ per, entry->row,
			       .name = xasprintf("%s%ld", scope_kind_names[per - SCOPE_CPU],
						 entry->row) };
}

static void add_row(struct tree *tree, struct rows *rows, enum scope_kind per,
		    const struct row_member *entries, size_t nr)
{
	struct row *row = APPEND(rows->at, rows->nr);

	row->first_entry = entries - tree->entries;
	row->nr_entries = nr;
	row->scope = row_scope(tree->counts, per, entries);
	for (size_t i = 0; i < nr; i++) {
		struct container_names names = entries[i].member->scope->names;

		names.container = entries->pod_end ? NULL : names.container;
		if (scope_keys(row->scope.kind))
			container_names_update(&row->names, &names);
	}
	outline_row(tree, row, entries, nr);
}

static void value_row(struct tree *tree, struct row *row)
{
	const struct member *first = tree->entries[row->first_entry].member;
	bool of_thread = row->scope.kind == SCOPE_CPU && tree->counts->model->core_slots &&
			 first->place.core >= 0;

	fill_row(tree, row, of_thread && first->sibling != first ? OF_THREAD_NODES : OF_ALL_NODES);
	if (of_thread && !row->idle)
		show_core_values(tree, row, first);
}

static int by_row(const void *left, const void *right)
{
	const struct row_member *a = left, *b = right;

	if (a->row != b->row)
		return a->row < b->row ? -1 : 1;
	return (a->member > b->member) - (a->member < b->member);
}

static int by_pod(const void *left, const void *right)
{
	const struct row_member *a = left, *b = right;

	return ORDER(a->pod_end, b->pod_end) ?:
		       memcmp(a->member->scope->of.name, b->member->scope->of.name, a->pod_end);
}

/* A cgroup that is in no pod keeps its own row, so that the rows still add up. */
static void join_pods(struct row_member *entries, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		entries[i].pod_end = cgroup_path_parse(entries[i].member->scope->of.name).pod_end;
	qsort(entries, nr, sizeof(*entries), by_pod);
	for (size_t i = 1; i < nr; i++)
		if (entries[i].pod_end && !by_pod(&entries[i - 1], &entries[i]))
			entries[i].row = entries[i - 1].row;
}

struct rows tree_outline(struct tree *tree, enum scope_kind per)
{
	struct row_member *entries = xcalloc(tree->counts->nr_scopes + 1, sizeof(*entries));
	struct rows rows = { 0 };
	size_t nr = 0;

	free(tree->entries);
	tree->entries = entries;
	for (size_t i = 0; i < tree->counts->nr_scopes; i++) {
		entries[nr].member = &tree->members[i];
		entries[nr].row = row_number(tree, &tree->members[i], per);
		nr += entries[nr].row != NO_ROW;
	}
	if (per == SCOPE_POD)
		join_pods(entries, nr);
	qsort(entries, nr, sizeof(*entries), by_row);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && entries[end].row == entries[first].row)
			end++;
		add_row(tree, &rows, per, &entries[first], end - first);
	}
	if (per == SCOPE_ALL && !rows.nr)
		add_row(tree, &rows, per, entries, 0);
	if (counts_are_named_by(tree->counts, per))
		key_rows_finish(&rows);
	return rows;
}

void tree_complete(struct tree *tree, struct row *row)
{
	if (row->values)
		return;
	value_row(tree, row);
	sense_apply(tree->counts->model, row);
}

double tree_outline_total(const struct tree *tree, const struct row *row, int event)
{
	double total = 0;

	for (size_t i = 0; i < row->nr_entries; i++) {
		const struct member *member = tree->entries[row->first_entry + i].member;

		if (is_pooled(row, member))
			total += estimate_rate(member->scope, event) * member->scope->weight;
	}
	return row->idle || row->flaw.kind == FLAW_CYCLES ? NAN : total;
}

/* A thread takes its core's values from its sibling's row, before any is withheld there. */
struct rows tree_rows(struct tree *tree, enum scope_kind per)
{
	struct rows rows = tree_outline(tree, per);

	tree->with_core = xcalloc(tree->counts->nr_scopes, sizeof(struct value *));
	for (size_t i = 0; i < rows.nr; i++)
		value_row(tree, &rows.at[i]);
	for (size_t i = 0; i < rows.nr; i++)
		sense_apply(tree->counts->model, &rows.at[i]);
	free(tree->with_core);
	return rows;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++)
		row_free(&rows->at[i]);
	free(rows->at);
	*rows = (struct rows){ 0 };
}

struct cpuset tree_unmeasured_siblings(const struct tree *tree)
{
	struct cpuset measured = { 0 }, busy_cores = { 0 }, siblings = { 0 };
	const struct counts *counts = tree->counts;

	if (!counts->model->core_slots)
		return siblings;
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		const struct member *member = &tree->members[i];

		if (member->place.core < 0)
			continue;
		cpuset_add(&measured, scope_cpu(&member->scope->of));
		if (!member->idle)
			cpuset_add(&busy_cores, member->place.core);
	}
	for (int cpu = 0; cpu < counts->nr_places; cpu++) {
		int core = counts->places[cpu].core;

		if (core >= 0 && cpuset_has(&busy_cores, core) && !cpuset_has(&measured, cpu))
			cpuset_add(&siblings, cpu);
	}
	return siblings;
}

bool tree_mostly_idle(const struct tree *tree)
{
	return !tree->has_cpus && members_most_busy(tree->counts, tree->members) < TREE_IDLE_SHARE;
}

struct rows tree_rows_of(const struct counts *counts, enum scope_kind per)
{
	struct tree *tree = tree_new(counts);
	struct rows rows = tree_rows(tree, per);

	tree_free(tree);
	return rows;
}
