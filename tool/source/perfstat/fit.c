// SPDX-License-Identifier: GPL-2.0
/*
 * perf's output names neither the CPU nor its SMT setting. Of the CPUs that have its events, those
 * that use the most of them are kept, and then those that make sense of the counts. If they
 * disagree on any node, the user has to say which it was.
 */
#include "source/perfstat/fit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/perfstat/candidate.h"
#include "source/perfstat/generation.h"
#include "source/perfstat/names.h"
#include "source/perfstat/refusal.h"
#include "util/alloc.h"

#define LIST_SIZE 256

struct field {
	const struct stat_table *table;
	const struct file_hints *options;
	const struct stat_window *window;
	struct model_fit *at; /* those with the highest score */
	size_t nr;
	char passed_over[LIST_SIZE]; /* rare models that fit too, and give other values */
};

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
	struct model_fit variants[NR_VARIANTS];
	bool outdone[NR_VARIANTS];
	size_t nr = 0;
	int score = 0;

	for (size_t i = 0; i < NR_VARIANTS; i++) {
		if (field->options->smt == (variant_flags[i] ? SMT_OFF : SMT_ON))
			continue;
		if (candidate_init(&variants[nr], name, variant_flags[i], field->table,
				   field->window, err)) {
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
	unsigned int generations = generations_of(field->table);
	const char *name;

	for (size_t rank = 0; rank <= ARRAY_SIZE(usual); rank++) {
		for (int i = 0; (name = model_name_at(i)); i++) {
			size_t own = 0;

			while (own < ARRAY_SIZE(usual) && strcmp(usual[own], name) != 0)
				own++;
			if (own == rank && generations_allow(generations, name) &&
			    (!field->window->core[CORE_BIG] || is_hybrid(name)))
				enter_model(field, name, IGNORE_ERROR);
		}
	}
}

/* Whether it has SMT formulas for CPUs where the header names a command, or the reverse. */
static bool contradicts_header(const struct field *field, const struct model_fit *candidate)
{
	if (!(candidate->flags & MODEL_SMT))
		return false;
	return candidate->flags & MODEL_PER_TASK ? field->window->follows_cpus :
						   field->window->follows_task;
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
		fail(err, FIT_AMBIGUOUS,
		     "the CPU model of %.150s is ambiguous: its events fit %s, whose formulas for %s differ",
		     field->table->file, list, node);
		return remedy(err, "Say which it was with --model NAME.");
	}
	if (!smt_node)
		return 0;
	fail(err, FIT_AMBIGUOUS, "%.300s does not show whether SMT was on, and %s depends on it",
	     field->table->file, smt_node);
	return remedy(err, "Say which it was with --smt on or --smt off.");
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

/* A reading that a clue bears out rules out those that are clearly further from it. */
static void drop_by_clue(struct field *field, enum clue clue, struct notes *notes)
{
	static const struct {
		double near, clearly; /* in points */
		const char *otherwise;
	} clues[] = {
		[CLUE_SUM] = { 5, 10, "level 1 would not add up" },
		[CLUE_FIGURES] = { 1, 1, "level 1 would not be what perf printed" },
	};
	size_t before = field->nr;
	double least = NAN;

	for (size_t i = 0; i < before; i++)
		least = fmin(least, field->at[i].off[clue]);
	if (!(least <= clues[clue].near))
		return;
	field->nr = 0;
	for (size_t i = 0; i < before; i++) {
		if (field->at[i].off[clue] > least + clues[clue].clearly)
			candidate_free(&field->at[i]);
		else
			field->at[field->nr++] = field->at[i];
	}
	if (field->nr < before)
		notes_add(notes, "Read by another model or SMT setting, %s.",
			  clues[clue].otherwise);
}

/* Leaves the candidates that the evidence allows, says why in @notes, and returns the best. */
static struct model_fit *narrow(struct field *field, struct notes *notes)
{
	struct model_fit *best = field->at;

	for (size_t i = 0; i < field->nr; i++)
		candidate_evaluate(&field->at[i], field->table, field->window);
	for (int clue = 0; clue < NR_CLUES; clue++)
		drop_by_clue(field, clue, notes);
	drop_rare_rivals(field);
	if (drop_implausible(field))
		notes_add(notes,
			  "Read by another model or SMT setting, the counts would be implausible.");
	for (size_t i = 0; i < field->nr; i++)
		if (is_better(field, &field->at[i], best))
			best = &field->at[i];
	return best;
}

static bool has_count(const struct stat_table *table)
{
	for (size_t i = 0; i < table->nr_samples; i++)
		if (!isnan(table->samples[i].count))
			return true;
	return false;
}

/* A named model that values nothing still says what each node needs, or takes the figures. */
static int check_values(const struct field *field, const struct model_fit *best, struct error *err)
{
	const struct stat_table *table = field->table;

	if (best->nr_values)
		return 0;
	if (!field->options->model || !(table->nr_samples || table->nr_figures))
		return refuse_without_values(table, field->window, err);
	if (table->bare_figures && names_have_valued_node(table))
		return 0;
	if (best->score && !table->bare_figures && has_count(table))
		return 0;
	if (best->score || !table->nr_samples)
		return refuse_without_values(table, field->window, err);
	fail(err, EINVAL, "%.300s has none of the events of %s", table->file, best->name);
	return remedy(err, "Check --model, or leave it out.");
}

static int choose(struct field *field, struct reading *reading, struct error *err)
{
	struct notes reasons = { 0 };
	struct model_fit *best = narrow(field, &reasons);
	int result = check_values(field, best, err) ?: refuse_rivals(field, best, err);

	if (!result) {
		candidate_take(best, field->table, field->window, reading);
		note_guesses(field, best, reading->part);
		notes_add_all(&reading->part->notes, &reasons);
	}
	notes_free(&reasons);
	return result;
}

int fit(const struct stat_table *table, const struct stat_window *window,
	const struct file_hints *options, struct reading *reading, struct error *err)
{
	struct field field = { .table = table, .window = window, .options = options };
	int result = 0;

	if (options->model)
		result = enter_model(&field, options->model, err);
	else if (table->nr_samples)
		enter_all(&field);
	if (!result)
		result = field.nr ? choose(&field, reading, err) :
				    refuse_without_values(table, window, err);
	clear(&field);
	return result;
}
