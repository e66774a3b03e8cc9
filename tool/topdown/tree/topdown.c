// SPDX-License-Identifier: GPL-2.0
/* Adds readings up, and keeps a breakdown of the sum. */
#include "topdown/tree/topdown.h"

#include "topdown/counts/arithmetic.h"

void topdown_add(struct topdown *topdown, const struct reading *reading)
{
	for (int i = 0; i < reading->nr_parts; i++) {
		if (i < topdown->nr_parts)
			breakdown_free(&topdown->breakdowns[i]);
		else
			topdown->nr_parts++;
		counts_add(&topdown->counts[i], &reading->part[i]);
		breakdown_init(&topdown->breakdowns[i], &topdown->counts[i], SCOPE_ALL);
	}
}

void topdown_refresh(struct topdown *topdown)
{
	for (int i = 0; i < topdown->nr_parts; i++) {
		breakdown_free(&topdown->breakdowns[i]);
		breakdown_init(&topdown->breakdowns[i], &topdown->counts[i], SCOPE_ALL);
	}
}

void topdown_free(struct topdown *topdown)
{
	for (int i = 0; i < topdown->nr_parts; i++) {
		breakdown_free(&topdown->breakdowns[i]);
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
