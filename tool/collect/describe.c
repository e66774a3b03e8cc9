// SPDX-License-Identifier: GPL-2.0
/* Fills in what counts say about their origin, and does arithmetic on their sources. */
#include "collect/describe.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

void counts_begin(struct counts *counts, const struct host *host, struct model *model)
{
	*counts = (struct counts){
		.model = model,
		.planned = xcalloc(model->nr_events, sizeof(*counts->planned)),
		.nr_places = host->nr_places,
		.places = xcalloc(host->nr_places, sizeof(*counts->places)),
	};
	memcpy(counts->places, host->places, host->nr_places * sizeof(*counts->places));
}

void counts_describe_plan(struct counts *counts, const struct plan *plan)
{
	counts->privilege = plan->privilege;
	plan_mark_events(plan, counts->model, counts->planned);
	for (size_t i = 0; i < plan->nr_notes; i++)
		counts_note(counts, "%s", plan->notes[i]);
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
