/* SPDX-License-Identifier: GPL-2.0 */
/* Level 1 of the top-down tree, for a group of calls. */
#ifndef ANALYSIS_LATENCY_ROOTS_H
#define ANALYSIS_LATENCY_ROOTS_H

#include "analysis/latency/figures.h"

/* Starts zeroed. The events may take turns, so each has its own time. */
struct event_sums {
	struct partial_count events[CALL_EVENTS];
	double on_cpu_ns;
};

void event_sums_add(struct event_sums *sums, const struct timed_call *call,
		    const struct call_summary *summary);

/*
 * Fills in latency->roots, if it has a model. Returns the node that has gained most cycles for
 * each instruction, or NULL if that cannot be told.
 */
const struct model_node *roots_compare(struct latency *latency, const struct event_sums *median,
				       const struct event_sums *slow);

#endif
