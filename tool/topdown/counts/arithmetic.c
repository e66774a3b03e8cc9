// SPDX-License-Identifier: GPL-2.0
/* Sums and differences, scope by scope and tally by tally. */
#include "topdown/counts/arithmetic.h"

#include <stdlib.h>

#include "topdown/model/model.h"
#include "util/alloc.h"

/* No collection comes near this; a forged file could. */
#define MAX_NOTES 32

static void subtract_tally(struct scope_counts *scope, const struct tally *tally)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)];
	struct tally negative = *tally;

	negative.weight = -tally->weight;
	negative.slices = -tally->slices;
	for (int i = 0; i < tally->nr_events; i++)
		negative.sum[i] = -tally->sum[i];
	for (int i = 0; tally->products && i < TALLY_PRODUCTS(tally->nr_events); i++)
		products[i] = -tally->products[i];
	negative.products = tally->products ? products : NULL;
	scope_add_tally(scope, &negative);
}

static void drop_empty_tallies(struct scope_counts *scope)
{
	size_t kept = 0;

	for (size_t i = 0; i < scope->nr_tallies; i++) {
		if (scope->tallies[i].slices > 0)
			scope->tallies[kept++] = scope->tallies[i];
		else
			free(scope->tallies[i].products);
	}
	scope->nr_tallies = kept;
}

void scope_add(struct scope_counts *sum, const struct scope_counts *part, int sign)
{
	sum->seconds += sign * part->seconds;
	sum->weight += sign * part->weight;
	sum->dropped += sign * part->dropped;
	for (size_t i = 0; i < part->nr_tallies; i++)
		(sign > 0 ? scope_add_tally : subtract_tally)(sum, &part->tallies[i]);
	if (sign < 0)
		drop_empty_tallies(sum);
}

/* A CPU that went offline is still where it was. */
static void add_places(struct counts *sum, const struct counts *part)
{
	if (part->nr_places > sum->nr_places)
		sum->places = xreallocarray(sum->places, part->nr_places, sizeof(*part->places));
	for (int cpu = 0; cpu < part->nr_places; cpu++)
		if (cpu >= sum->nr_places || part->places[cpu].socket >= 0)
			sum->places[cpu] = part->places[cpu];
	if (part->nr_places > sum->nr_places)
		sum->nr_places = part->nr_places;
}

void counts_add_header(struct counts *sum, const struct counts *part)
{
	if (!sum->model) {
		sum->model = model_get(part->model);
		sum->imported = part->imported;
		sum->model_guessed = part->model_guessed;
		sum->privilege = part->privilege;
		sum->keys = part->keys;
		sum->whole_cpus = part->whole_cpus;
		sum->start_time = part->start_time;
		if (part->planned)
			sum->planned = xcalloc(sum->model->nr_events, sizeof(*sum->planned));
	}
	sum->seconds += part->seconds;
	sum->cpu_seconds += part->cpu_seconds;
	if (part->tsc_hz > 0)
		sum->tsc_hz = part->tsc_hz;
	add_places(sum, part);
	for (int i = 0; sum->planned && i < sum->model->nr_events; i++)
		sum->planned[i] |= !part->planned || part->planned[i];
	for (size_t i = 0; i < part->notes.nr && sum->notes.nr < MAX_NOTES; i++)
		notes_add(&sum->notes, "%s", part->notes.at[i]);
}

void counts_add_scopes(struct counts *sum, const struct counts *part)
{
	for (size_t i = 0; i < part->nr_scopes; i++)
		scope_add(counts_scope(sum, part->scopes[i].of), &part->scopes[i], 1);
}

void counts_add(struct counts *sum, const struct counts *part)
{
	counts_add_header(sum, part);
	counts_add_scopes(sum, part);
}

/* A key never goes, so a process whose old name is gone has a new one. */
static const struct scope_counts *find_earlier(struct counts *counts, struct counts *before,
					       const struct scope *scope)
{
	const struct scope_counts *earlier = counts_find(before, scope, false);

	if (earlier || scope->kind != SCOPE_PROCESS || !counts_find(before, scope, true))
		return earlier;
	for (earlier = before->scopes; earlier < before->scopes + before->nr_scopes; earlier++)
		if (earlier->of.kind == SCOPE_PROCESS && earlier->of.id == scope->id &&
		    !counts_find(counts, &earlier->of, false))
			return earlier;
	return NULL;
}

static bool is_possible(const struct scope_counts *scope,
			const void *unused __attribute__((unused)))
{
	return scope->weight >= 0;
}

void counts_subtract(struct counts *counts, struct counts *before)
{
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		struct scope_counts *scope = &counts->scopes[i];
		/* A key's time is that of the whole collection, however late it came. */
		const struct scope_counts none = { .seconds =
							   scope->of.name ? before->seconds : 0 };

		scope_add(scope, find_earlier(counts, before, &scope->of) ?: &none, -1);
	}
	counts_filter(counts, is_possible, NULL);
	counts->start_time += before->seconds;
	counts->seconds -= before->seconds;
}

void counts_advance(struct counts *counts, struct counts *before)
{
	struct counts totals = { 0 };

	counts_add(&totals, counts);
	if (before->model)
		counts_subtract(counts, before);
	counts_free(before);
	*before = totals;
}

bool scope_was_active(const struct scope_counts *scope, const void *unused __attribute__((unused)))
{
	return scope->weight > 0 || (scope->of.kind == SCOPE_CPU && scope->seconds > 0);
}
