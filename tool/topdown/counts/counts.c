// SPDX-License-Identifier: GPL-2.0
/* Builds up and frees counts. */
#include "topdown/counts/counts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static bool is_scope(const struct scope_counts *scope, int cpu, const char *name)
{
	if (scope->cpu != cpu)
		return false;
	return scope->name && name ? !strcmp(scope->name, name) : scope->name == name;
}

struct scope_counts *counts_scope(struct counts *counts, int cpu, const char *name)
{
	struct scope_counts *scope;

	/* Collectors mostly add CPUs in order and without gaps. */
	if (cpu >= 0 && (size_t)cpu < counts->nr_scopes &&
	    is_scope(&counts->scopes[cpu], cpu, name))
		return &counts->scopes[cpu];
	for (size_t i = counts->nr_scopes; i--;)
		if (is_scope(&counts->scopes[i], cpu, name))
			return &counts->scopes[i];
	scope = APPEND(counts->scopes, counts->nr_scopes);
	scope->cpu = cpu;
	scope->name = name ? xstrdup(name) : NULL;
	return scope;
}

static struct tally *tally_like(struct scope_counts *scope, const struct tally *part)
{
	size_t size = part->nr_events * sizeof(part->event[0]);
	struct tally *tally;

	for (size_t i = 0; i < scope->nr_tallies; i++) {
		tally = &scope->tallies[i];
		if (tally->nr_events == part->nr_events && !tally->products == !part->products &&
		    !memcmp(tally->event, part->event, size))
			return tally;
	}
	tally = APPEND(scope->tallies, scope->nr_tallies);
	tally->nr_events = part->nr_events;
	memcpy(tally->event, part->event, size);
	if (part->products)
		tally->products = xcalloc(TALLY_PRODUCTS(part->nr_events), sizeof(double));
	return tally;
}

void scope_add_tally(struct scope_counts *scope, const struct tally *part)
{
	struct tally *tally = tally_like(scope, part);

	tally->weight += part->weight;
	tally->slices += part->slices;
	for (int i = 0; i < part->nr_events; i++)
		tally->sum[i] += part->sum[i];
	for (int i = 0; part->products && i < TALLY_PRODUCTS(part->nr_events); i++)
		tally->products[i] += part->products[i];
}

void scope_add_slice(struct scope_counts *scope, int nr_events, const int *events,
		     const double *values, double weight)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)] = { weight * weight };
	struct tally slice = {
		.nr_events = nr_events, .weight = weight, .slices = 1, .products = products
	};

	for (int j = 0; j < nr_events; j++) {
		slice.event[j] = events[j];
		slice.sum[j] = values[j];
		products[TALLY_PRODUCT(0, j + 1)] = weight * values[j];
		for (int i = 0; i <= j; i++)
			products[TALLY_PRODUCT(i + 1, j + 1)] = values[i] * values[j];
	}
	scope_add_tally(scope, &slice);
}

void counts_note(struct counts *counts, const char *format, ...)
{
	char note[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	for (size_t i = 0; i < counts->nr_notes; i++)
		if (!strcmp(counts->notes[i], note))
			return;
	*APPEND(counts->notes, counts->nr_notes) = xstrdup(note);
}

static void scope_free(struct scope_counts *scope)
{
	for (size_t i = 0; i < scope->nr_tallies; i++)
		free(scope->tallies[i].products);
	free(scope->tallies);
	free(scope->name);
}

void counts_free(struct counts *counts)
{
	for (size_t i = 0; i < counts->nr_scopes; i++)
		scope_free(&counts->scopes[i]);
	for (size_t i = 0; i < counts->nr_notes; i++)
		free(counts->notes[i]);
	free(counts->scopes);
	free(counts->notes);
	free(counts->places);
	free(counts->planned);
	memset(counts, 0, sizeof(*counts));
}

void reading_free(struct reading *reading)
{
	while (reading->nr_parts)
		counts_free(&reading->part[--reading->nr_parts]);
}

static void add_tally(struct scope_counts *scope, const struct tally *tally, int sign)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)];
	struct tally signed_tally = *tally;

	signed_tally.weight *= sign;
	signed_tally.slices *= sign;
	for (int i = 0; i < tally->nr_events; i++)
		signed_tally.sum[i] *= sign;
	for (int i = 0; tally->products && i < TALLY_PRODUCTS(tally->nr_events); i++)
		products[i] = tally->products[i] * sign;
	signed_tally.products = tally->products ? products : NULL;
	scope_add_tally(scope, &signed_tally);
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

void counts_add_scopes(struct counts *counts, const struct counts *other, int sign)
{
	for (size_t s = 0; s < other->nr_scopes; s++) {
		const struct scope_counts *from = &other->scopes[s];
		struct scope_counts *scope = counts_scope(counts, from->cpu, from->name);

		scope->seconds += sign * from->seconds;
		scope->weight += sign * from->weight;
		scope->dropped += sign * from->dropped;
		for (size_t i = 0; i < from->nr_tallies; i++)
			add_tally(scope, &from->tallies[i], sign);
		drop_empty_tallies(scope);
	}
}
