/* SPDX-License-Identifier: GPL-2.0 */
/* How one measure is distributed over the calls. */
#ifndef ANALYSIS_LATENCY_DISTRIBUTION_H
#define ANALYSIS_LATENCY_DISTRIBUTION_H

#include <stddef.h>
#include <stdint.h>

#define BUCKETS_AN_OCTAVE 4
#define NR_BUCKETS (48 * BUCKETS_AN_OCTAVE)

/* Starts zeroed. The values are whole numbers, and not negative. */
struct distribution {
	uint64_t count; /* 0 if it was not measured */
	double min, max, sum;
	uint64_t buckets[NR_BUCKETS];
	double p1, p50, p90, p99, p999;
};

/* NaN is passed over. */
void distribution_add(struct distribution *distribution, double value);
/* Sets the percentiles from all the values, or a fair sample of them, which it sorts. */
void distribution_rank(struct distribution *distribution, double *values, size_t nr);

int bucket_of(double value);
/* The least value in it. */
double bucket_start(int bucket);

#endif
