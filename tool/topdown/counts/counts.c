// SPDX-License-Identifier: GPL-2.0
/* Builds up and frees counts. */
#include "topdown/counts/counts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static bool is_source(const struct source *source, int cpu, const char *name)
{
	if (source->cpu != cpu)
		return false;
	return source->name && name ? !strcmp(source->name, name) : source->name == name;
}

struct source *counts_source(struct counts *counts, int cpu, const char *name)
{
	struct source *source;

	/* Collectors mostly add CPUs in order and without gaps. */
	if (cpu >= 0 && (size_t)cpu < counts->nr_sources &&
	    is_source(&counts->sources[cpu], cpu, name))
		return &counts->sources[cpu];
	for (size_t i = counts->nr_sources; i--;)
		if (is_source(&counts->sources[i], cpu, name))
			return &counts->sources[i];
	source = APPEND(counts->sources, counts->nr_sources);
	source->cpu = cpu;
	source->name = name ? xstrdup(name) : NULL;
	return source;
}

static struct tally *tally_like(struct source *source, const struct tally *part)
{
	size_t size = part->nr_events * sizeof(part->event[0]);
	struct tally *tally;

	for (size_t i = 0; i < source->nr_tallies; i++) {
		tally = &source->tallies[i];
		if (tally->nr_events == part->nr_events && !tally->products == !part->products &&
		    !memcmp(tally->event, part->event, size))
			return tally;
	}
	tally = APPEND(source->tallies, source->nr_tallies);
	tally->nr_events = part->nr_events;
	memcpy(tally->event, part->event, size);
	if (part->products)
		tally->products = xcalloc(TALLY_PRODUCTS(part->nr_events), sizeof(double));
	return tally;
}

void source_add_tally(struct source *source, const struct tally *part)
{
	struct tally *tally = tally_like(source, part);

	tally->weight += part->weight;
	tally->slices += part->slices;
	for (int i = 0; i < part->nr_events; i++)
		tally->sum[i] += part->sum[i];
	for (int i = 0; part->products && i < TALLY_PRODUCTS(part->nr_events); i++)
		tally->products[i] += part->products[i];
}

void source_add_slice(struct source *source, int nr_events, const int *events, const double *values,
		      double weight)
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
	source_add_tally(source, &slice);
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

static void source_free(struct source *source)
{
	for (size_t i = 0; i < source->nr_tallies; i++)
		free(source->tallies[i].products);
	free(source->tallies);
	free(source->name);
}

void counts_free(struct counts *counts)
{
	for (size_t i = 0; i < counts->nr_sources; i++)
		source_free(&counts->sources[i]);
	for (size_t i = 0; i < counts->nr_notes; i++)
		free(counts->notes[i]);
	free(counts->sources);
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

static void add_tally(struct source *source, const struct tally *tally, int sign)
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
	source_add_tally(source, &signed_tally);
}

static void drop_empty_tallies(struct source *source)
{
	size_t kept = 0;

	for (size_t i = 0; i < source->nr_tallies; i++) {
		if (source->tallies[i].slices > 0)
			source->tallies[kept++] = source->tallies[i];
		else
			free(source->tallies[i].products);
	}
	source->nr_tallies = kept;
}

void counts_add_sources(struct counts *counts, const struct counts *other, int sign)
{
	for (size_t s = 0; s < other->nr_sources; s++) {
		const struct source *from = &other->sources[s];
		struct source *source = counts_source(counts, from->cpu, from->name);

		source->seconds += sign * from->seconds;
		source->weight += sign * from->weight;
		source->dropped += sign * from->dropped;
		for (size_t i = 0; i < from->nr_tallies; i++)
			add_tally(source, &from->tallies[i], sign);
		drop_empty_tallies(source);
	}
}
