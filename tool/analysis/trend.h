/* SPDX-License-Identifier: GPL-2.0 */
/* How things went over time: a summary of the whole, and at each CPU, for one stretch after
 * another.
 */
#ifndef ANALYSIS_TREND_H
#define ANALYSIS_TREND_H

#include "topdown/counts/interval.h"
#include "topdown/tree/row_summary.h"

/* What a picture has room for; a longer time gets longer stretches. */
#define TREND_POINTS 120

struct cpu_point {
	int cpu;
	enum branch branch;
	double utilisation;
};

struct trend_point {
	struct span span;
	char scope[16]; /* of its core type's row */
	struct row_summary summary;
	char *finding; /* its bottleneck and contention, in words */
	struct cpu_point *cpus;
	size_t nr_cpus;
};

/* Starts zeroed. It refers to no model or counts. */
struct trend {
	struct trend_point *at; /* as they were added */
	size_t nr;
	struct span window; /* which has them all; time without a point is a gap */
};

/* An interval_visitor: adds a point for each of the interval's parts. */
int trend_add(const struct interval *interval, void *trend, struct error *err);

/* Adds the history of @path, or with NULL of this host. Whether it succeeds or not, trend_free()
 * follows. */
int trend_read(struct trend *trend, const char *path, const struct when *when, struct error *err);

void trend_free(struct trend *trend);

#endif
