// SPDX-License-Identifier: GPL-2.0
/*
 * perf's output names neither the CPU nor its SMT setting. The candidates that use the most of its
 * events are kept; if they disagree on any node, the user has to say which it was.
 */
#include "source/perfstat/fit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/perfstat/candidate.h"
#include "util/alloc.h"

#define LIST_SIZE 256

struct field {
	const struct stat_table *table;
	const struct file_hints *options;
	struct stat_window window;
	struct model_fit *at; /* those with the highest score */
	size_t nr;
	char passed_over[LIST_SIZE]; /* rare models that fit too, and give other values */
};

static const unsigned int variant_flags[] = { 0, MODEL_SMT, MODEL_SMT | MODEL_PER_TASK };

static void mark_known(const struct stat_table *table, const char *name, unsigned int flags,
		       bool *known)
{
	struct model *model = model_load(name, flags, IGNORE_ERROR);
	double factor;

	for (size_t i = 0; model && i < table->nr_names; i++) {
		struct event_spec spec = table->names[i].spec;

		spec.latency = false;
		known[i] = known[i] || event_spec_find(&spec, model, spec.privilege, &factor);
	}
	model_put(model);
}

/* Which names any model has, whatever their PMU and privilege. Returns NULL if none. */
static bool *known_names(const struct stat_table *table)
{
	bool *known = xcalloc(table->nr_names, sizeof(*known));

	for (int m = 0; table->nr_names && model_name_at(m); m++)
		for (size_t v = 0; v < ARRAY_SIZE(variant_flags); v++)
			mark_known(table, model_name_at(m), variant_flags[v], known);
	if (memchr(known, true, table->nr_names))
		return known;
	free(known);
	return NULL;
}

static int refuse_percentages(const struct stat_table *table, struct error *err)
{
	fail(err, EINVAL, "%.300s has perf's percentages, but not the counts behind them",
	     table->file);
	return remedy(err, "--metric-only, --topdown and a newer perf's default output hide them.\n"
			   "Run: perf stat -M TopdownL1,TopdownL2 -o FILE COMMAND");
}

static int refuse_without_counts(const struct stat_table *table, struct error *err)
{
	if (table->has_metrics)
		return refuse_percentages(table, err);
	fail(err, EINVAL, "%.300s has no counts of CPU events as perf stat prints them",
	     table->file);
	return remedy(err, "perf stat writes to standard error: save that, or use its -o FILE.");
}

static void clear(struct field *field)
{
	while (field->nr)
		candidate_free(&field->at[--field->nr]);
	free(field->at);
	field->at = NULL;
}

/* Takes over @candidate. */
static void enter(struct field *field, struct model_fit *candidate)
{
	if (field->nr && candidate->score > field->at->score)
		clear(field);
	if (field->nr && candidate->score < field->at->score)
		candidate_free(candidate);
	else
		*APPEND(field->at, field->nr) = *candidate;
}

static bool is_outdone(const struct field *field, const struct model_fit *variants, size_t nr,
		       size_t which)
{
	const struct model_fit *own = &variants[which];

	for (size_t i = 0; i < nr; i++) {
		/* A task's formulas can fall back on SMT-off events, which proves nothing. */
		bool may_fall_back = i && !own->flags && (variants[i].flags & MODEL_PER_TASK);

		if ((i < which && variants[i].flags == own->flags) ||
		    (variants[i].score > own->score &&
		     candidate_covers(&variants[i - may_fall_back], own, field->table->nr_names)))
			return true;
	}
	return false;
}

/* A file with the events for SMT both on and off proves neither, so both stay in. */
static int enter_model(struct field *field, const char *name, struct error *err)
{
	struct model_fit variants[ARRAY_SIZE(variant_flags)];
	bool outdone[ARRAY_SIZE(variant_flags)];
	size_t nr = 0;
	int score = 0;

	for (size_t i = 0; i < ARRAY_SIZE(variant_flags); i++) {
		if (field->options->smt == (variant_flags[i] ? SMT_OFF : SMT_ON))
			continue;
		if (candidate_init(&variants[nr], name, variant_flags[i], field->table,
				   &field->window, err)) {
			while (nr)
				candidate_free(&variants[--nr]);
			return -1;
		}
		score = MAX(score, variants[nr].score);
		nr++;
	}
	for (size_t i = 0; i < nr; i++)
		outdone[i] = is_outdone(field, variants, nr, i);
	for (size_t i = 0; i < nr; i++) {
		variants[i].score = score;
		if (outdone[i])
			candidate_free(&variants[i]);
		else
			enter(field, &variants[i]);
	}
	return 0;
}

static bool is_hybrid(const char *name)
{
	size_t length = strlen(name);
	const char *other;

	for (int i = 0; (other = model_name_at(i)); i++)
		if (!strncmp(other, name, length) && !strcmp(other + length, SMALL_CORE_SUFFIX))
			return true;
	return false;
}

/* Among equals, the first wins: the models that most people mean by these events. */
static void enter_all(struct field *field)
{
	static const char *const usual[] = { "SPR", "ICX", "SKX", "TGL", "SKL", "ZEN4", "N2" };
	const char *name;

	for (size_t rank = 0; rank <= ARRAY_SIZE(usual); rank++) {
		for (int i = 0; (name = model_name_at(i)); i++) {
			size_t own = 0;

			while (own < ARRAY_SIZE(usual) && strcmp(usual[own], name) != 0)
				own++;
			if (own == rank && (!field->window.core[CORE_BIG] || is_hybrid(name)))
				enter_model(field, name, IGNORE_ERROR);
		}
	}
}

/* Whether it has SMT formulas for CPUs where the header names a command, or the reverse. */
static bool contradicts_header(const struct field *field, const struct model_fit *candidate)
{
	if (!(candidate->flags & MODEL_SMT))
		return false;
	return candidate->flags & MODEL_PER_TASK ? field->window.follows_cpus :
						   field->window.follows_task;
}

static bool is_better(const struct field *field, const struct model_fit *a,
		      const struct model_fit *b)
{
	if (a->nr_values != b->nr_values)
		return a->nr_values > b->nr_values;
	return a->name == b->name && a->flags & MODEL_SMT && contradicts_header(field, b) &&
	       !contradicts_header(field, a);
}

/* These share the names of their events with far commoner CPUs, but not all of the formulas. */
static bool is_rare(const struct model_fit *candidate)
{
	static const char *const names[] = { "ARL", "ARL-E", "CWF",  "LNL",  "LNL-E",
					     "N3",  "V3",    "ZEN2", "ZEN3", "ZEN6" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(candidate->name, names[i]))
			return true;
	return false;
}

static void pass_over(struct field *field, const char *name)
{
	size_t used = strlen(field->passed_over), length = strlen(name);

	/* A model's variants come one after another. */
	if (used < length || strcmp(field->passed_over + used - length, name) != 0)
		snprintf(field->passed_over + used, LIST_SIZE - used, "%s%s", used ? ", " : "",
			 name);
}

/* Where a common model makes sense of the file, a rare one must not make it ambiguous. */
static void drop_rare_rivals(struct field *field)
{
	struct model_fit common = { 0 };
	size_t nr = 0;

	for (const struct model_fit *at = field->at; at < field->at + field->nr; at++)
		if (!is_rare(at) && !at->implausible &&
		    (!common.name || is_better(field, at, &common)))
			common = *at;
	if (!common.name)
		return;
	for (struct model_fit *at = field->at; at < field->at + field->nr; at++) {
		if (!is_rare(at) || (!at->implausible && at->nr_values <= common.nr_values &&
				     !candidates_differ(&common, at))) {
			field->at[nr++] = *at;
			continue;
		}
		if (!at->implausible)
			pass_over(field, at->name);
		candidate_free(at);
	}
	field->nr = nr;
}

/* Returns how many different models there are in the field. */
static int list_models(const struct field *field, char list[LIST_SIZE])
{
	size_t used = 0;
	int nr = 0;

	list[0] = '\0';
	for (size_t i = 0; i < field->nr && used < LIST_SIZE; i++)
		if (!i || field->at[i].name != field->at[i - 1].name)
			used += snprintf(list + used, LIST_SIZE - used, "%s%s", nr++ ? ", " : "",
					 field->at[i].name);
	return nr;
}

static int refuse_rivals(const struct field *field, const struct model_fit *best, struct error *err)
{
	const char *smt_node = NULL, *node;
	char list[LIST_SIZE];

	for (const struct model_fit *rival = field->at; rival < field->at + field->nr; rival++) {
		bool same_smt = !((rival->flags ^ best->flags) & MODEL_SMT);

		node = candidates_differ(best, rival);
		if (!node ||
		    (same_smt && rival->flags != best->flags && contradicts_header(field, rival)))
			continue;
		if (rival->name == best->name || !same_smt) {
			smt_node = same_smt ? smt_node : node;
			continue;
		}
		list_models(field, list);
		fail(err, EINVAL,
		     "the CPU model of %.150s is ambiguous: its events fit %s, whose formulas for %s differ",
		     field->table->file, list, node);
		return remedy(err, "Say which it was with --model NAME.");
	}
	if (!smt_node)
		return 0;
	fail(err, EINVAL, "%.300s does not show whether SMT was on, and %s depends on it",
	     field->table->file, smt_node);
	return remedy(err, "Say which it was with --smt on or --smt off.");
}

static int refuse_without_values(const struct field *field, const struct model_fit *best,
				 struct error *err)
{
	const char *file = field->table->file;

	if (field->options->model && !best->score) {
		fail(err, EINVAL, "%.300s has none of the events of %s", file, best->name);
		return remedy(err, "Check --model, or leave it out.");
	}
	fail(err, EINVAL, "no node%s%s can be worked out from the events that %.300s has counted",
	     field->options->model ? " of " : "", field->options->model ? best->name : "", file);
	return remedy(err, "'perf stat -M TopdownL1' counts those of level 1.");
}

static void note_guesses(const struct field *field, const struct model_fit *best,
			 struct counts *counts)
{
	char list[LIST_SIZE];

	counts->model_guessed = list_models(field, list) > 1;
	if (counts->model_guessed)
		notes_add(&counts->notes,
			  "The file names no CPU. Its events fit %s, which agree on it; "
			  "--model picks one.",
			  list);
	if (field->passed_over[0])
		notes_add(&counts->notes,
			  "The file's events also fit %s, with other values; --model picks one.",
			  field->passed_over);
	for (const struct model_fit *rival = field->at; rival < field->at + field->nr; rival++)
		if (rival->name == best->name && (rival->flags ^ best->flags) & MODEL_SMT &&
		    rival->nr_values < best->nr_values)
			notes_add(&counts->notes,
				  "SMT is taken to have been %s, as the events suggest; "
				  "--smt overrides that.",
				  best->flags & MODEL_SMT ? "on" : "off");
}

static void note_window(const struct stat_window *window, struct counts *counts)
{
	if (window->nr_runs > 1)
		notes_add(&counts->notes, "The file's %d runs are added up.", window->nr_runs);
	if (window->untimed_line)
		notes_add(&counts->notes,
			  "Counts outside the intervals, as in line %d, are left out.",
			  window->untimed_line);
	if (window->split == PLACE_CGROUP && counts->nr_scopes > 1)
		notes_add(&counts->notes,
			  "The total adds up the file's cgroups, even one within another.");
	if (window->split == PLACE_CPU && counts->model->core_slots)
		notes_add(&counts->notes,
			  "The file does not say which CPUs share a core, so each is "
			  "given half of its core's slots.");
}

/* A reading that makes sense rules out an implausible one, unless it only has fewer values. */
static bool drop_implausible(struct field *field)
{
	size_t before = field->nr;
	int most = 0;

	for (size_t i = 0; i < before; i++)
		if (!field->at[i].implausible)
			most = MAX(most, field->at[i].nr_values);
	field->nr = 0;
	for (size_t i = 0; i < before; i++) {
		if (field->at[i].implausible && field->at[i].nr_values <= most)
			candidate_free(&field->at[i]);
		else
			field->at[field->nr++] = field->at[i];
	}
	return field->nr < before;
}

static int choose(struct field *field, struct reading *reading, struct error *err)
{
	struct model_fit *best = field->at;
	bool by_sense;

	if (!field->nr)
		return refuse_without_counts(field->table, err);
	for (size_t i = 0; i < field->nr; i++)
		candidate_evaluate(&field->at[i], field->table, &field->window);
	drop_rare_rivals(field);
	by_sense = drop_implausible(field);
	for (size_t i = 0; i < field->nr; i++)
		if (is_better(field, &field->at[i], best))
			best = &field->at[i];
	if (!best->nr_values && field->table->hides_counts)
		return refuse_percentages(field->table, err);
	if (!best->nr_values && !(field->options->model && best->score))
		return refuse_without_values(field, best, err);
	if (refuse_rivals(field, best, err))
		return -1;
	candidate_take(best, field->table, &field->window, reading);
	for (int i = 0; i < reading->nr_parts; i++)
		reading->part[i].imported = true;
	note_guesses(field, best, reading->part);
	if (by_sense)
		notes_add(&reading->part->notes,
			  "Read by another model or SMT setting, the counts would be implausible.");
	note_window(&field->window, reading->part);
	return 0;
}

int fit(struct stat_table *table, const struct file_hints *options, struct reading *reading,
	struct error *err)
{
	struct field field = { .table = table, .options = options };
	bool *known = known_names(table);
	int result;

	if (!known)
		return refuse_without_counts(table, err);
	result = window_find(table, known, &field.window, err);
	free(known);
	if (result)
		return -1;
	if (options->tsc_hz > 0)
		field.window.tsc_hz = options->tsc_hz;
	if (options->model)
		result = enter_model(&field, options->model, err);
	else
		enter_all(&field);
	if (!result)
		result = choose(&field, reading, err);
	clear(&field);
	return result;
}
