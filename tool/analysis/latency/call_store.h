/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the slowest calls, and all the others or a fair sample of them, in bounded memory. */
#ifndef ANALYSIS_LATENCY_CALL_STORE_H
#define ANALYSIS_LATENCY_CALL_STORE_H

#include "analysis/latency/latency.h"
#include "util/hashmap.h"

#define CALLS_KEPT 50000

struct kept_call {
	struct timed_call call;
	double ns; /* without the probes' cost */
	int cause; /* of its sleeps; see waits_cause() */
};

struct call_store {
	struct kept_call *sample;
	size_t nr_sampled;
	struct kept_call *worst; /* the slowest first */
	size_t nr_worst, top;
	struct distribution distributions[NR_MEASURES]; /* of all */
	struct hashmap threads;
	uint64_t nested;
};

void call_store_init(struct call_store *store, size_t top);
void call_store_free(struct call_store *store);

/* Returns its time, without the probes' cost. */
double call_store_add(struct call_store *store, const struct timed_call *call, int cause,
		      const struct call_summary *summary);
/* After the last: sets the percentiles, and sorts the sample by time. */
void call_store_rank(struct call_store *store, const struct call_summary *summary);

#endif
