// SPDX-License-Identifier: GPL-2.0
/* Sums and differences, scope by scope and tally by tally. */
#include "topdown/counts/arithmetic.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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

/* With thousands of keys, most additions are to nothing. */
static void copy_tallies(struct scope_counts *sum, const struct scope_counts *part)
{
	size_t room = 1;

	if (!part->nr_tallies)
		return;
	/* As APPEND() would have left it. */
	while (room < part->nr_tallies)
		room *= 2;
	sum->tallies = xreallocarray(sum->tallies, room, sizeof(*sum->tallies));
	sum->nr_tallies = part->nr_tallies;
	for (size_t i = 0; i < part->nr_tallies; i++) {
		const struct tally *tally = &part->tallies[i];
		size_t size = TALLY_PRODUCTS(tally->nr_events) * sizeof(double);

		sum->tallies[i] = *tally;
		if (tally->products)
			sum->tallies[i].products =
				memcpy(xreallocarray(NULL, size, 1), tally->products, size);
	}
}

void scope_add(struct scope_counts *sum, const struct scope_counts *part, int sign)
{
	sum->seconds += sign * part->seconds;
	sum->weight += sign * part->weight;
	sum->dropped += sign * part->dropped;
	sum->estimated += sign * part->estimated;
	sum->samples += sign * part->samples;
	if (sign > 0 && !sum->nr_tallies)
		copy_tallies(sum, part);
	else
		for (size_t i = 0; i < part->nr_tallies; i++)
			(sign > 0 ? scope_add_tally : subtract_tally)(sum, &part->tallies[i]);
	if (sign > 0)
		printed_values_add(&sum->printed, &part->printed);
	if (sign < 0)
		drop_empty_tallies(sum);
	else if (container_names_any(&part->names) && sum->of.kind == SCOPE_CGROUP &&
		 !strcmp(sum->of.name, part->of.name))
		container_names_update(&sum->names, &part->names);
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

void counts_widen(struct counts *counts, struct model *model)
{
	if (counts->planned) {
		bool *planned = xcalloc(model->nr_events, sizeof(*planned));

		memcpy(planned, counts->planned, counts->model->nr_events * sizeof(*planned));
		free(counts->planned);
		counts->planned = planned;
	}
	model_put(counts->model);
	counts->model = model_get(model);
}

void counts_add_header(struct counts *sum, const struct counts *part)
{
	if (!sum->model) {
		sum->model = model_get(part->model);
		sum->imported = part->imported;
		sum->model_guessed = part->model_guessed;
		sum->printed_by = part->printed_by;
		sum->omits_low = part->omits_low;
		sum->remedy = part->remedy;
		sum->privilege = part->privilege;
		sum->keys = part->keys;
		sum->whole_cpus = part->whole_cpus;
		sum->widened = part->widened;
		sum->start_time = part->start_time;
		if (part->planned)
			sum->planned = xcalloc(sum->model->nr_events, sizeof(*sum->planned));
	}
	if ((sum->model->flags ^ part->model->flags) == MODEL_BOTTLENECKS &&
	    model_has_bottlenecks(part->model) && !strcmp(sum->model->name, part->model->name))
		counts_widen(sum, part->model);
	sum->widened &= part->widened || !model_has_bottlenecks(part->model);
	sum->seconds += part->seconds;
	sum->cpu_seconds += part->cpu_seconds;
	if (part->tsc_hz > 0)
		sum->tsc_hz = part->tsc_hz;
	add_places(sum, part);
	traffic_add(&sum->traffic, &part->traffic);
	for (int i = 0; sum->planned && i < MIN(sum->model->nr_events, part->model->nr_events); i++)
		sum->planned[i] |= !part->planned || part->planned[i];
	for (size_t i = 0; i < part->notes.nr && sum->notes.nr < MAX_NOTES; i++)
		notes_add(&sum->notes, "%s", part->notes.at[i]);
	notes_add_all(&sum->omissions, &part->omissions);
}

void counts_add_scopes(struct counts *sum, const struct counts *part)
{
	for (size_t i = 0; i < part->nr_scopes; i++) {
		struct scope_counts *scope = counts_scope(sum, part->scopes[i].of);

		scope_add(scope, &part->scopes[i], 1);
		scope->ended = part->scopes[i].ended;
	}
}

void counts_add(struct counts *sum, const struct counts *part)
{
	counts_add_header(sum, part);
	counts_add_scopes(sum, part);
}

void counts_move_scopes(struct counts *sum, struct counts *part)
{
	for (size_t i = 0; i < part->nr_scopes; i++)
		*APPEND(sum->scopes, sum->nr_scopes) = part->scopes[i];
	part->nr_scopes = part->index_size = 0;
}

static void join_cgroup(struct scope_counts *first, const struct scope_counts *later)
{
	scope_add(first, later, 1);
	first->seconds = later->seconds;
	first->ended &= later->ended;
}

void counts_join_cgroups(struct counts *counts)
{
	struct counts all = { 0 }, joined = { 0 };

	if (counts->keys != KEYS_CGROUP)
		return;
	counts_move_scopes(&all, counts);
	for (size_t i = 0; i < all.nr_scopes; i++) {
		struct scope_counts *scope = &all.scopes[i], *first;

		scope->of.born = 0;
		first = counts_find(counts, &scope->of, false);
		if (first) {
			join_cgroup(first, scope);
			*APPEND(joined.scopes, joined.nr_scopes) = *scope;
		} else {
			*APPEND(counts->scopes, counts->nr_scopes) = *scope;
		}
	}
	free(all.scopes);
	counts_free(&joined);
}

/* Without a birth, keys never go, so a process whose old name is gone has a new one. */
static const struct scope_counts *find_earlier(struct counts *counts, struct counts *before,
					       const struct scope *scope)
{
	const struct scope_counts *earlier = counts_find(before, scope, scope->born);

	if (earlier || scope->born || scope->kind != SCOPE_PROCESS ||
	    !counts_find(before, scope, true))
		return earlier;
	for (earlier = before->scopes; earlier < before->scopes + before->nr_scopes; earlier++)
		if (earlier->of.kind == SCOPE_PROCESS && earlier->of.id == scope->id &&
		    !counts_find(counts, &earlier->of, false))
			return earlier;
	return NULL;
}

/* An earlier release kept its totals without births. */
static void match_births(struct counts *counts, const struct counts *before)
{
	struct counts plain = { 0 };
	bool any_key = false;

	for (size_t i = 0; i < before->nr_scopes; i++) {
		if (before->scopes[i].of.born)
			return;
		any_key |= scope_keys(before->scopes[i].of.kind) != KEYS_NONE;
	}
	if (!any_key)
		return;
	for (size_t i = 0; i < counts->nr_scopes; i++)
		counts->scopes[i].of.born = 0;
	counts_add(&plain, counts);
	for (size_t i = 0; i < plain.nr_scopes; i++)
		if (plain.scopes[i].of.name)
			plain.scopes[i].seconds = plain.seconds;
	counts_free(counts);
	*counts = plain;
}

/* A key that has left the table is now in "other", where what it had before is not new. */
static void subtract_evicted(struct counts *counts, const struct counts *before, const bool *found)
{
	struct scope_counts *other = counts_find(counts, &OTHER_SCOPE, false);

	for (size_t i = 0; other && i < before->nr_scopes; i++) {
		double seconds = other->seconds;

		if (!found[i] && scope_keys(before->scopes[i].of.kind))
			scope_add(other, &before->scopes[i], -1);
		other->seconds = seconds;
	}
}

static bool is_possible(const struct scope_counts *scope,
			const void *unused __attribute__((unused)))
{
	return scope->weight >= 0;
}

static void subtract(struct counts *counts, struct counts *before)
{
	bool *found = xcalloc(before->nr_scopes + 1, sizeof(*found));

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		struct scope_counts *scope = &counts->scopes[i];
		const struct scope_counts *earlier = find_earlier(counts, before, &scope->of);
		/* A key's time is that of the whole collection, however late it came. */
		const struct scope_counts none = { .seconds =
							   scope->of.name ? before->seconds : 0 };

		scope_add(scope, earlier ?: &none, -1);
		if (earlier)
			found[earlier - before->scopes] = true;
	}
	subtract_evicted(counts, before, found);
	free(found);
	counts_filter(counts, is_possible, NULL);
	counts->start_time += before->seconds;
	counts->seconds -= before->seconds;
	counts_join_cgroups(counts);
}

void counts_subtract(struct counts *counts, struct counts *before)
{
	match_births(counts, before);
	subtract(counts, before);
}

/* Moves them from @before to @totals, whose time they take on. */
static void carry_over(struct counts *totals, struct counts *before, const bool *unchanged)
{
	size_t left = 0;

	for (size_t i = 0; i < before->nr_scopes; i++) {
		if (unchanged[i]) {
			before->scopes[i].seconds = totals->seconds;
			*APPEND(totals->scopes, totals->nr_scopes) = before->scopes[i];
		} else {
			before->scopes[left++] = before->scopes[i];
		}
	}
	before->nr_scopes = left;
	before->index_size = 0;
}

void counts_advance_changed(struct counts *counts, struct counts *before, const bool *unchanged)
{
	struct counts totals = { 0 };

	counts_add_header(&totals, counts);
	if (unchanged)
		carry_over(&totals, before, unchanged);
	counts_add_scopes(&totals, counts);
	if (before->model)
		subtract(counts, before);
	else
		counts_join_cgroups(counts);
	counts_free(before);
	*before = totals;
}

void counts_advance(struct counts *counts, struct counts *before)
{
	counts_advance_changed(counts, before, NULL);
}

bool scope_was_active(const struct scope_counts *scope, const void *unused __attribute__((unused)))
{
	return scope->weight > 0 || (scope->of.kind == SCOPE_CPU && scope->seconds > 0);
}
