/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the calls of a function in a whole trace. */
#ifndef ANALYSIS_LATENCY_TRACE_FILE_CALLS_H
#define ANALYSIS_LATENCY_TRACE_FILE_CALLS_H

#include "analysis/latency/call_store.h"
#include "analysis/latency/trace/stack.h"
#include "symbols/points/lookup.h"

struct file_calls {
	struct few_names names; /* of the functions that the name fitted; only the first counts */
	struct flow_summary flow;
};

/* Adds them to @store, and counts in @summary those that have no end. */
struct file_calls file_calls_find(const struct branch_trace *trace, const struct flow_code *code,
				  const char *name, struct call_store *store,
				  struct call_summary *summary);

#endif
