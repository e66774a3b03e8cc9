/* SPDX-License-Identifier: GPL-2.0 */
/* This host's counts, second by second as they come: from the module's history, or through perf. */
#ifndef SOURCE_FEED_H
#define SOURCE_FEED_H

#include "source/measure.h"
#include "topdown/counts/interval.h"

/* All zeroes is the standing collection from now on, or else the default plan. */
struct feed_request {
	enum collector collector;
	struct cpuset cpus;
	struct request request;
	bool planned;	 /* the user chose CPUs or a plan */
	bool backlog;	 /* begin with what the module still has, */
	int64_t resume;	 /* though not before this time */
	uint64_t for_ns; /* 0 is for ever */
};

struct feed;

/* Starts the standing collection if there is none. @request must outlive the feed. */
struct feed *feed_open(const struct feed_request *request, struct error *err);
/* With @tidy, a collection that it started is stopped. */
void feed_close(struct feed *feed, bool tidy);

/* Visits the seconds that have passed. With @last, also what there is of one that has not. */
int feed_drain(struct feed *feed, bool last, interval_visitor *visit, void *context,
	       struct error *err);
/* The nanoseconds until there is more to drain. */
uint64_t feed_patience(const struct feed *feed);
bool feed_is_over(const struct feed *feed);

/* Frees perf's counters for a while, which leaves a gap. The module lends its own by itself. */
void feed_yield(struct feed *feed);
int feed_reclaim(struct feed *feed, struct error *err);

#endif
