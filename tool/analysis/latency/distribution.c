// SPDX-License-Identifier: GPL-2.0
/* Each bucket is about a fifth wider than the one before. */
#include "analysis/latency/distribution.h"

#include <math.h>

#include "util/quantile.h"

int bucket_of(double value)
{
	return value < 1 ? 0 : (int)fmin(1 + BUCKETS_AN_OCTAVE * log2(value), NR_BUCKETS - 1);
}

double bucket_start(int bucket)
{
	return bucket ? ceil(exp2((double)(bucket - 1) / BUCKETS_AN_OCTAVE)) : 0;
}

void distribution_add(struct distribution *distribution, double value)
{
	if (isnan(value))
		return;
	distribution->min = distribution->count++ ? fmin(distribution->min, value) : value;
	distribution->max = fmax(distribution->max, value);
	distribution->sum += value;
	distribution->buckets[bucket_of(value)]++;
}

void distribution_rank(struct distribution *distribution, double *values, size_t nr)
{
	distribution->p1 = quantile_of(values, nr, 0.01);
	distribution->p50 = quantile_of_sorted(values, nr, 0.5);
	distribution->p90 = quantile_of_sorted(values, nr, 0.9);
	distribution->p99 = quantile_of_sorted(values, nr, 0.99);
	distribution->p999 = quantile_of_sorted(values, nr, 0.999);
}
