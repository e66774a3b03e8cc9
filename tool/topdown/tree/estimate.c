// SPDX-License-Identifier: GPL-2.0
/*
 * The ratio estimator. The slices that counted an event are a sample, drawn without replacement,
 * of all the scope's slices, whose weight is known exactly. A slice's residual is its count less
 * its weight times the rate.
 */
#include "topdown/tree/estimate.h"

#include <math.h>
#include <string.h>

#include "topdown/model/model.h"

#define WHOLE (1 - 1e-9)
/* Where one slice outweighs the rest, its residual is near zero and says nothing. */
#define MIN_FREEDOM 0.5

struct moments {
	double sum;
	double weight;
	double weight_squares; /* NaN if a tally has no products */
	bool whole;	       /* from tallies that each cover all of the scope */
};

static void sample_add(struct moments *sample, const struct tally *tally, int column, bool whole)
{
	if (sample->whole && !whole)
		return;
	if (whole && !sample->whole)
		*sample = (struct moments){ .whole = true };
	sample->sum += tally->sum[column];
	sample->weight += tally->weight;
	sample->weight_squares += tally->products ? tally->products[TALLY_PRODUCT(0, 0)] : NAN;
}

static struct estimate estimate_from(const struct moments *sample, double weight)
{
	struct estimate estimate = { .rate = NAN };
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

void estimate_scope(const struct scope_counts *scope, int nr_events, struct estimate *estimates)
{
	struct moments samples[MODEL_MAX_EVENTS];

	memset(samples, 0, sizeof(samples));
	for (size_t t = 0; t < scope->nr_tallies; t++) {
		const struct tally *tally = &scope->tallies[t];
		bool whole = tally->weight >= scope->weight * WHOLE;

		for (int i = 0; i < tally->nr_events; i++)
			if (tally->event[i] >= 0 && tally->weight > 0)
				sample_add(&samples[tally->event[i]], tally, i, whole);
	}
	for (int event = 0; event < nr_events; event++)
		estimates[event] = estimate_from(&samples[event], scope->weight);
}

double estimate_residuals(const struct tally *tally, int i, int j, const struct estimate *estimates)
{
	double rate_i = estimates[tally->event[i]].rate;
	double rate_j = estimates[tally->event[j]].rate;
	const double *products = tally->products;

	return products[TALLY_PRODUCT(i + 1, j + 1)] - rate_i * products[TALLY_PRODUCT(0, j + 1)] -
	       rate_j * products[TALLY_PRODUCT(0, i + 1)] +
	       rate_i * rate_j * products[TALLY_PRODUCT(0, 0)];
}
