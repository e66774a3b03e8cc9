// SPDX-License-Identifier: GPL-2.0
/*
 * The ratio estimator. The slices that counted an event are a sample, drawn without replacement,
 * of all the scope's slices, whose weight is known exactly. A slice's residual is its count less
 * its weight times the rate.
 */
#include "topdown/tree/estimate.h"

#include <math.h>
#include <string.h>

#define WHOLE (1 - 1e-9)
/* Where one slice outweighs the rest, its residual is near zero and says nothing. */
#define MIN_FREEDOM 0.5

struct moments {
	double sum;
	double weight;
	double weight_squares; /* NaN if a tally has no products */
	bool whole;	       /* from tallies that each cover all of the scope */
};

static bool is_whole(const struct scope_counts *scope, const struct tally *tally)
{
	return tally->weight >= scope->weight * WHOLE;
}

static inline void sample_add(struct moments *sample, const struct tally *tally, int column,
			      bool whole)
{
	if (sample->whole && !whole)
		return;
	if (whole && !sample->whole)
		*sample = (struct moments){ .whole = true };
	sample->sum += tally->sum[column];
	sample->weight += tally->weight;
	sample->weight_squares += tally->products ? tally->products[TALLY_PRODUCT(0, 0)] : NAN;
}

static struct estimate estimate_from(const struct moments *sample, int event, double weight)
{
	struct estimate estimate = { .event = event, .rate = NAN };
	double slices, unseen;

	if (!(sample->weight > 0))
		return estimate;
	estimate.rate = sample->sum / sample->weight;
	if (sample->weight >= weight * WHOLE) {
		estimate.weight = weight;
		estimate.freedom = INFINITY;
		return estimate;
	}
	estimate.weight = sample->weight;
	/* Kish's effective size: slices in which the CPU mostly slept count for less. */
	slices = sample->weight * sample->weight / sample->weight_squares;
	if (!isfinite(slices) || slices - 1 < MIN_FREEDOM)
		return estimate;
	unseen = 1 - sample->weight / weight;
	estimate.freedom = slices - 1;
	estimate.scale = weight / sample->weight * sqrt(unseen * slices / (slices - 1));
	return estimate;
}

double estimate_rate(const struct scope_counts *scope, int event)
{
	struct moments sample = { 0 };

	for (size_t t = 0; t < scope->nr_tallies; t++) {
		const struct tally *tally = &scope->tallies[t];

		for (int i = 0; i < tally->nr_events; i++)
			if (tally->event[i] == event && tally->weight > 0)
				sample_add(&sample, tally, i, is_whole(scope, tally));
	}
	return sample.weight > 0 ? sample.sum / sample.weight : NAN;
}

void estimate_scope(const struct scope_counts *scope, struct estimates *estimates)
{
	struct moments samples[MODEL_MAX_EVENTS];
	int nr = 0;

	memset(estimates->place, 0, sizeof(estimates->place));
	for (size_t t = 0; t < scope->nr_tallies; t++) {
		const struct tally *tally = &scope->tallies[t];
		bool whole = is_whole(scope, tally);

		for (int i = 0; tally->weight > 0 && i < tally->nr_events; i++) {
			int event = tally->event[i];

			if (event < 0)
				continue;
			if (!estimates->place[event]) {
				samples[nr] = (struct moments){ 0 };
				estimates->at[nr].event = event;
				estimates->place[event] = ++nr;
			}
			sample_add(&samples[estimates->place[event] - 1], tally, i, whole);
		}
	}
	for (int i = 0; i < nr; i++)
		estimates->at[i] =
			estimate_from(&samples[i], estimates->at[i].event, scope->weight);
	estimates->nr = nr;
}
