/* SPDX-License-Identifier: GPL-2.0 */
/* What Intel PT has written, and all that it takes to decode it but the code. */
#ifndef SOURCE_BRANCH_TRACE_H
#define SOURCE_BRANCH_TRACE_H

#include <sys/types.h>

#include "source/common/timer_scale.h"
#include "topdown/model/model.h"
#include "util/bytes.h"

struct trace_config {
	struct model_cpu_id cpu;	   /* its family is 0 if it is not known */
	uint32_t tsc_ticks, crystal_ticks; /* in the same time */
	uint8_t mtc_period, nominal_ratio;
	bool has_kernel, has_cycles;
	struct timer_scale scale;
	uint64_t late_tsc; /* after all of the trace, whose packets lack the top byte */
};

/* Bytes without a gap. Those of one CPU come in order, and may overlap. */
struct trace_piece {
	struct bytes bytes;
	int cpu; /* NO_CPU for a buffer that follows one thread */
	pid_t tid;
};

/* A thread's time on a CPU, by the scale's clock. With NO_CPU it only names the thread's process.
 */
struct trace_run {
	int cpu;
	pid_t pid, tid;
	bool preempted; /* at its end */
	uint64_t from, to;
};

/* Starts zeroed. */
struct branch_trace {
	struct trace_config config;
	struct trace_piece *pieces;
	size_t nr_pieces;
	struct trace_run *runs;
	size_t nr_runs;
	pid_t pid; /* whose code to assume outside the runs, or 0 */
};

/* After the last run has been added. */
void branch_trace_sort(struct branch_trace *trace);
/* The run that has @piece's CPU or thread at @time, or NULL. */
const struct trace_run *branch_trace_run(const struct branch_trace *trace,
					 const struct trace_piece *piece, uint64_t time);
/* Leaves it zeroed. */
void branch_trace_free(struct branch_trace *trace);

#endif
