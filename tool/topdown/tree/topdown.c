// SPDX-License-Identifier: GPL-2.0
/* Adds readings up. Every tally has its own weight, so those of different plans pool as they are.
 */
#include "topdown/tree/topdown.h"

#include <string.h>

#include "util/alloc.h"

static int start_like(struct counts *sum, const struct counts *first, struct error *err)
{
	struct model *model = model_load(first->model->name, first->model->flags, err);

	if (!model)
		return -1;
	*sum = (struct counts){
		.model = model,
		.planned = xcalloc(model->nr_events, sizeof(*sum->planned)),
		.privilege = first->privilege,
		.start_time = first->start_time,
		.nr_places = first->nr_places,
		.places = xcalloc(first->nr_places + 1, sizeof(*sum->places)),
	};
	if (first->nr_places)
		memcpy(sum->places, first->places, first->nr_places * sizeof(*sum->places));
	return 0;
}

static void add_scope(struct counts *sum, const struct scope_counts *part)
{
	struct scope_counts *scope = counts_scope(sum, part->cpu, part->name);

	scope->seconds += part->seconds;
	scope->weight += part->weight;
	scope->dropped += part->dropped;
	for (size_t i = 0; i < part->nr_tallies; i++)
		scope_add_tally(scope, &part->tallies[i]);
}

static void add_counts(struct counts *sum, const struct counts *part)
{
	sum->seconds += part->seconds;
	if (part->tsc_hz > 0)
		sum->tsc_hz = part->tsc_hz;
	for (int i = 0; part->planned && i < sum->model->nr_events; i++)
		sum->planned[i] |= part->planned[i];
	for (size_t i = 0; i < part->nr_scopes; i++)
		add_scope(sum, &part->scopes[i]);
	for (size_t i = 0; i < part->nr_notes; i++)
		counts_note(sum, "%s", part->notes[i]);
}

int topdown_add(struct topdown *topdown, const struct reading *reading, struct error *err)
{
	for (int i = 0; i < reading->nr_parts; i++) {
		if (i < topdown->nr_parts)
			breakdown_free(&topdown->breakdowns[i]);
		else if (start_like(&topdown->counts[i], &reading->part[i], err))
			return -1;
		else
			topdown->nr_parts++;
		add_counts(&topdown->counts[i], &reading->part[i]);
		breakdown_init(&topdown->breakdowns[i], &topdown->counts[i], SCOPE_ALL);
	}
	return 0;
}

void topdown_free(struct topdown *topdown)
{
	for (int i = 0; i < topdown->nr_parts; i++) {
		breakdown_free(&topdown->breakdowns[i]);
		model_free(topdown->counts[i].model);
		counts_free(&topdown->counts[i]);
	}
	topdown->nr_parts = 0;
}

const struct breakdown *topdown_main(const struct topdown *topdown)
{
	const struct breakdown *busiest = NULL;

	for (int i = 0; i < topdown->nr_parts; i++)
		if (!busiest || topdown->breakdowns[i].whole->weight > busiest->whole->weight)
			busiest = &topdown->breakdowns[i];
	return busiest;
}
