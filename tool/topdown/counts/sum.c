// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on whole readings. */
#include "topdown/counts/sum.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/model.h"
#include "util/alloc.h"

/* No collection comes near these; a forged file could. */
#define MAX_TALLIES (1 << 19)
#define MAX_TALLIES_PER_SCOPE 2048
#define MAX_NOTES 32

static bool is_model(const struct model *own, const struct model *model)
{
	return own && own->flags == model->flags && !strcmp(own->name, model->name);
}

bool sum_fits(const struct sum *sum, const struct reading *reading)
{
	if (!sum->nr_added)
		return true;
	for (int i = 0; i < reading->nr_parts; i++) {
		const struct counts *own = &sum->reading.part[i], *part = &reading->part[i];

		if (!is_model(own->model, part->model) || own->privilege != part->privilege ||
		    (!sum->skip_names && own->keys != part->keys))
			return false;
	}
	return sum->reading.nr_parts == reading->nr_parts;
}

void sum_clear(struct sum *sum)
{
	for (int i = 0; i < READING_MAX_PARTS; i++) {
		struct model *model = sum->reading.part[i].model;

		roster_clear(&sum->rosters[i]);
		counts_free(&sum->reading.part[i]);
		sum->reading.part[i].model = model;
	}
	sum->reading.nr_parts = 0;
	sum->nr_added = sum->nr_tallies = 0;
}

void sum_free(struct sum *sum)
{
	sum_clear(sum);
	for (int i = 0; i < READING_MAX_PARTS; i++)
		model_free(sum->reading.part[i].model);
	*sum = (struct sum){ 0 };
}

static int begin(const struct sum *sum, struct counts *total, const struct counts *part,
		 struct error *err)
{
	if (!is_model(total->model, part->model)) {
		model_free(total->model);
		total->model = model_load(part->model->name, part->model->flags, err);
		if (!total->model)
			return -1;
	}
	total->planned = xcalloc(total->model->nr_events, sizeof(*total->planned));
	total->privilege = part->privilege;
	total->keys = sum->skip_names ? KEYS_NONE : part->keys;
	total->start_time = part->start_time;
	return 0;
}

/* A CPU that went offline is still where it was. */
static void add_places(struct counts *total, const struct counts *part)
{
	if (part->nr_places > total->nr_places)
		total->places =
			xreallocarray(total->places, part->nr_places, sizeof(*part->places));
	for (int cpu = 0; cpu < part->nr_places; cpu++)
		if (cpu >= total->nr_places || part->places[cpu].socket >= 0)
			total->places[cpu] = part->places[cpu];
	if (part->nr_places > total->nr_places)
		total->nr_places = part->nr_places;
}

static int add_scope(struct sum *sum, int part, const struct scope_counts *from, struct error *err)
{
	struct counts *total = &sum->reading.part[part];
	struct scope_counts *scope = roster_find(&sum->rosters[part], total, from);

	if (!scope) {
		scope = APPEND(total->scopes, total->nr_scopes);
		scope->cpu = from->cpu;
		scope->name = from->name ? xstrdup(from->name) : NULL;
	}
	scope->seconds += from->seconds;
	scope->weight += from->weight;
	scope->dropped += from->dropped;
	sum->nr_tallies -= scope->nr_tallies;
	for (size_t i = 0; i < from->nr_tallies; i++)
		scope_add_tally(scope, &from->tallies[i]);
	sum->nr_tallies += scope->nr_tallies;
	if (sum->nr_tallies <= MAX_TALLIES && scope->nr_tallies <= MAX_TALLIES_PER_SCOPE)
		return 0;
	fail(err, E2BIG, "that time has too many different sets of events to add up");
	return remedy(err, "Pick a shorter one, with --at and --last.");
}

static int by_worth(const void *left, const void *right)
{
	const struct scope_counts *a = left, *b = right;
	bool a_stays = !a->name || !strcmp(a->name, SUM_OTHER);
	bool b_stays = !b->name || !strcmp(b->name, SUM_OTHER);

	if (a_stays != b_stays)
		return b_stays - a_stays;
	return (a->weight < b->weight) - (a->weight > b->weight);
}

static size_t count_names(const struct counts *counts)
{
	size_t nr = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		nr += counts->scopes[i].name != NULL;
	return nr;
}

static int thin_names(struct sum *sum, int part, struct error *err)
{
	struct counts *total = &sum->reading.part[part], least = { 0 };
	size_t names = count_names(total);
	int result = 0;

	if (names <= 2 * SUM_NAMES || sum->all_names)
		return 0;
	roster_clear(&sum->rosters[part]);
	qsort(total->scopes, total->nr_scopes, sizeof(*total->scopes), by_worth);
	while (names-- > SUM_NAMES)
		*APPEND(least.scopes, least.nr_scopes) = total->scopes[--total->nr_scopes];
	for (size_t i = 0; i < least.nr_scopes && !result; i++) {
		struct scope_counts other = least.scopes[i];

		other.name = (char *)SUM_OTHER;
		sum->nr_tallies -= other.nr_tallies;
		result = add_scope(sum, part, &other, err);
	}
	counts_free(&least);
	counts_note(total, "There were too many rows to keep: '%s' has the least busy.", SUM_OTHER);
	return result;
}

static int add_part(struct sum *sum, int part, const struct counts *from, struct error *err)
{
	struct counts *total = &sum->reading.part[part];

	total->seconds += from->seconds;
	total->tsc_hz = from->tsc_hz;
	add_places(total, from);
	for (int i = 0; i < total->model->nr_events; i++)
		total->planned[i] |= !from->planned || from->planned[i];
	for (size_t i = 0; i < from->nr_notes && total->nr_notes < MAX_NOTES; i++)
		counts_note(total, "%s", from->notes[i]);
	for (size_t i = 0; i < from->nr_scopes; i++)
		if (!(sum->skip_names && from->scopes[i].name) &&
		    add_scope(sum, part, &from->scopes[i], err))
			return -1;
	return thin_names(sum, part, err);
}

int sum_add(struct sum *sum, const struct reading *reading, struct error *err)
{
	if (!sum_fits(sum, reading))
		sum_clear(sum);
	for (int i = 0; i < reading->nr_parts; i++)
		if ((!sum->nr_added && begin(sum, &sum->reading.part[i], &reading->part[i], err)) ||
		    add_part(sum, i, &reading->part[i], err))
			return -1;
	sum->reading.nr_parts = reading->nr_parts;
	sum->nr_added++;
	return 0;
}
