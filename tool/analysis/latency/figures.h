/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic on calls: takes the probes' cost off, averages, and compares. */
#ifndef ANALYSIS_LATENCY_FIGURES_H
#define ANALYSIS_LATENCY_FIGURES_H

#include "analysis/latency/latency.h"

struct call_figures call_figures_of(const struct timed_call *call,
				    const struct call_summary *summary);

/* What @event of the summary's counted in the call, and in how much of its time on a CPU. */
struct partial_count {
	double count, counted_ns;
};

struct partial_count call_count_of(const struct timed_call *call,
				   const struct call_summary *summary, int event);

/* Starts zeroed. */
struct figure_sum {
	struct call_figures sum, nr;
};

void figure_sum_add(struct figure_sum *sum, const struct call_figures *figures);
struct call_figures figure_sum_mean(const struct figure_sum *sum);

/* What accounts for most of the time by which @call exceeds @median. */
enum slowness call_figures_compare(const struct call_figures *call,
				   const struct call_figures *median,
				   const struct call_summary *summary);

#endif
