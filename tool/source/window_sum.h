/* SPDX-License-Identifier: GPL-2.0 */
/* A source's intervals as one set of counts, with the time that they do not cover. */
#ifndef SOURCE_WINDOW_SUM_H
#define SOURCE_WINDOW_SUM_H

#include "source/source.h"
#include "topdown/counts/sum.h"

struct spans {
	struct span *at;
	size_t nr;
};

/* Starts zeroed. */
struct window_sum {
	struct sum sum;
	bool standing; /* it is the module's total of "tmactl start" */
	bool recorded; /* it is of the past or of a command's runs; only then does the rest apply */
	struct span span;
	struct spans covered; /* in order, and apart, once it is finished */
	struct spans gaps;
	struct run *runs; /* if it is of a command; it then has no gaps */
	size_t nr_runs;
	json_t *description; /* the last; NULL if there is only the module's history */
	int64_t changed;     /* when the counts before stopped fitting those after, or 0 */
	struct span joined;  /* around the intervals that are sums of several; zeroes if none */
};

/* What was added before is dropped if it was measured in another way. @context is the sum. */
int window_sum_add(const struct interval *interval, void *context, struct error *err);

/* Works out the gaps in @asked, which is widened to whole intervals, and adds notes. */
void window_sum_finish(struct window_sum *window, struct span asked);

/*
 * Both, for all that @spec's source has; @workload is as for source_run(). @also, unless it is
 * NULL, gets each interval after it was added. Whether it succeeds or not, window_sum_free()
 * follows.
 */
int window_sum_read(struct window_sum *window, const struct source_spec *spec,
		    struct workload *workload, const struct sink *also, struct error *err);

/* Why its runs had no counters. NULL if they had, or if @window is NULL. */
const char *window_sum_no_counters(const struct window_sum *window);

void window_sum_free(struct window_sum *window);

#endif
