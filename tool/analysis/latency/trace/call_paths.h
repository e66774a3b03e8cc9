/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions ran in a few traced calls, and for how long, against a median call. */
#ifndef ANALYSIS_LATENCY_TRACE_CALL_PATHS_H
#define ANALYSIS_LATENCY_TRACE_CALL_PATHS_H

#include "analysis/latency/trace/stack.h"
#include "util/notes.h"

#define TRACED_SLOW 3
#define MOST_SPANS 200000 /* of one call */

/* One run of a function within a call. */
struct call_span {
	const char *function;
	uint64_t from, ns; /* from the call's start */
};

/* A function by one path from the measured one. The rows are a tree, in pre-order. */
struct path_row {
	const char *function;
	int depth;
	double ns, median_ns; /* with what it called; the second is NaN without a median call */
	uint64_t calls, median_calls;
};

struct traced_call {
	pid_t pid, tid;
	uint64_t start;
	double ns;		 /* as measured */
	double covered;		 /* the share of that for which the trace tells what ran */
	struct call_span *spans; /* by their end */
	size_t nr_spans;
	bool lacks_spans;

	/* Of a slow call: the paths that matter, and the deepest that has most of the extra time.
	 */
	struct path_row *rows;
	size_t nr_rows;
	const struct path_row *culprit, *caller; /* may be NULL */
	double culprit_share;
};

struct call_traces {
	struct traced_call median;	      /* its ns is 0 if there is none */
	struct traced_call slow[TRACED_SLOW]; /* the slowest first */
	int nr_slow;
};

/* A call, and the trace that it is in. */
struct call_in_trace {
	const struct timed_call *call; /* NULL for none */
	double ns;		       /* without the probes' cost */
	const struct branch_trace *trace;
};

/* @function is NULL for stretches between probes. */
void call_traces_compare(struct call_traces *traces, const struct flow_code *code,
			 const char *function, struct call_in_trace median,
			 const struct call_in_trace *slow, int nr_slow, struct notes *notes);
void call_traces_free(struct call_traces *traces);

/* Says what the decoder could not follow. */
void flow_note_gaps(const struct flow_summary *summary, const struct trace_config *config,
		    struct notes *notes);

#endif
