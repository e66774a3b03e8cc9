/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the traces of the slowest calls and of a median one, while a source runs. */
#ifndef ANALYSIS_LATENCY_TRACE_SNAPSHOTS_H
#define ANALYSIS_LATENCY_TRACE_SNAPSHOTS_H

#include "analysis/latency/distribution.h"
#include "analysis/latency/trace/call_paths.h"
#include "source/source.h"

struct snapshot {
	struct timed_call call;
	double ns; /* 0 for none */
	bool is_taken;
	bool may_have_gap; /* it began before the latest copy had ended */
	struct branch_trace trace;
};

struct snapshots {
	struct source *source;
	struct flow_code code;
	struct snapshot slow[TRACED_SLOW]; /* the slowest first */
	struct snapshot median;
	uint64_t copied_at;
};

void snapshots_init(struct snapshots *snapshots, struct source *source, struct names *names);
void snapshots_free(struct snapshots *snapshots);

/* Takes any other record than a call's. */
void snapshots_follow(struct snapshots *snapshots, const struct record *record);
/* For each call, which @times already has. */
void snapshots_offer(struct snapshots *snapshots, const struct timed_call *call, double ns,
		     const struct distribution *times);
/* After each drain: copies the traces of the calls that it has chosen since. */
void snapshots_take(struct snapshots *snapshots);

void snapshots_compare(struct snapshots *snapshots, const char *function,
		       struct call_traces *traces, struct notes *notes);

#endif
