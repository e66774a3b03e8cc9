/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events behind the timing of calls, on every CPU: the PMU's, and those of page faults. */
#ifndef SOURCE_WAITS_TIMING_COUNTERS_H
#define SOURCE_WAITS_TIMING_COUNTERS_H

#include "source/source.h"
#include "source/waits/probes.h"

/* Starts zeroed. */
struct call_counters {
	struct evsel *evsels;
	size_t nr;
};

/* Sets the source's model and its summary's events. What cannot be counted gets a note. */
void call_counters_open(struct call_counters *counters, const struct host *host,
			const struct probes *probes, struct source *source);
void call_counters_close(struct call_counters *counters);

#endif
