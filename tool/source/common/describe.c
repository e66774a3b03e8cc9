// SPDX-License-Identifier: GPL-2.0
/* Fills in what counts say about their origin. */
#include "source/common/describe.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

void counts_begin(struct counts *counts, const struct host *host, struct model *model)
{
	*counts = (struct counts){
		.model = model_get(model),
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
	notes_add_all(&counts->notes, &plan->notes);
}
