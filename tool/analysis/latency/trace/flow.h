/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes Intel PT into what each thread ran, in the order of time. */
#ifndef ANALYSIS_LATENCY_TRACE_FLOW_H
#define ANALYSIS_LATENCY_TRACE_FLOW_H

#include "source/branch_trace.h"
#include "symbols/spaces.h"

enum flow_kind {
	FLOW_CODE,
	FLOW_SYSTEM_CALL,
	FLOW_INTERRUPT, /* or a fault, or a probe */
	FLOW_GAP,	/* what the thread ran next is not known */
};

struct flow_step {
	enum flow_kind kind;
	uint64_t time;		     /* at which it began */
	const struct trace_run *run; /* its thread's */
	uint64_t ip; /* of the first instruction, or of the one that was interrupted */
	int instructions;
	bool calls, returns; /* the last of them does */
};

typedef void flow_visitor(const struct flow_step *step, void *context);

struct flow_summary {
	uint64_t first, last; /* of the times in the trace; 0 without any */
	uint64_t instructions;
	uint64_t overflows;
	uint64_t lacking_code, other_gaps;
	char lacking[128]; /* the last mapping whose code was not at hand, if one is known */
};

/* What the decoder needs to know of the programs. */
struct flow_code {
	struct symbols *symbols;
	struct spaces *spaces;
};

/* Whether this build has a decoder: libipt is for x86 only. */
bool flow_can_decode(void);

/* Visits at least the steps from @from to @to, of the threads that have a run. */
struct flow_summary flow_walk(const struct branch_trace *trace, const struct flow_code *code,
			      uint64_t from, uint64_t to, flow_visitor *visit, void *context);

#endif
