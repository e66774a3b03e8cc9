// SPDX-License-Identifier: GPL-2.0
/* A copy leaves a gap of some microseconds in the trace, so it is made only for a call that is the
 * best so far. */
#include "analysis/latency/trace/snapshots.h"

#include <string.h>

#include "util/clock.h"

/* Times the quickest of the slow ones, unless it is the very slowest. */
#define WORTH_REPLACING 1.1
#define SPACE_MEMORY ((size_t)8 << 20)

void snapshots_init(struct snapshots *snapshots, struct source *source, struct names *names)
{
	*snapshots = (struct snapshots){ source, .code.symbols = symbols_new(names) };
	snapshots->code.spaces = spaces_new(snapshots->code.symbols, SPACE_MEMORY, false);
}

void snapshots_free(struct snapshots *snapshots)
{
	for (int i = 0; i < TRACED_SLOW; i++)
		branch_trace_free(&snapshots->slow[i].trace);
	branch_trace_free(&snapshots->median.trace);
	spaces_free(snapshots->code.spaces);
	symbols_free(snapshots->code.symbols);
}

void snapshots_follow(struct snapshots *snapshots, const struct record *record)
{
	if (record->kind >= RECORD_MAP && record->kind <= RECORD_EXIT)
		spaces_update(snapshots->code.spaces, record);
}

static void offer_as_slow(struct snapshot *slow, const struct timed_call *call, double ns)
{
	int place = TRACED_SLOW;

	while (place && slow[place - 1].ns < ns)
		place--;
	if (place == TRACED_SLOW || (place && ns < WORTH_REPLACING * slow[TRACED_SLOW - 1].ns))
		return;
	branch_trace_free(&slow[TRACED_SLOW - 1].trace);
	memmove(&slow[place + 1], &slow[place], (TRACED_SLOW - 1 - place) * sizeof(*slow));
	slow[place] = (struct snapshot){ *call, .ns = ns };
}

static int median_bucket(const struct distribution *times)
{
	int bucket = bucket_of(times->min);

	for (uint64_t below = times->buckets[bucket]; 2 * below < times->count;)
		below += times->buckets[++bucket];
	return bucket;
}

/* The latest call is the likeliest to be in the buffer still. A gap can be much of a short one. */
void snapshots_offer(struct snapshots *snapshots, const struct timed_call *call, double ns,
		     const struct distribution *times)
{
	struct snapshot *median = &snapshots->median;
	bool may_have_gap = call->start < snapshots->copied_at;
	bool is_cleaner = median->may_have_gap && !may_have_gap;
	int bucket = median_bucket(times);

	offer_as_slow(snapshots->slow, call, ns);
	if (bucket_of(ns) != bucket ||
	    (median->is_taken && !is_cleaner && abs(bucket_of(median->ns) - bucket) <= 1))
		return;
	branch_trace_free(&median->trace);
	*median = (struct snapshot){ *call, .ns = ns, .may_have_gap = may_have_gap };
}

/* The process's mappings are read now, in case it ends before the run does. */
static void take(struct snapshots *snapshots, struct snapshot *snapshot)
{
	if (!snapshot->ns || snapshot->is_taken)
		return;
	source_snapshot(snapshots->source, &snapshot->call, &snapshot->trace);
	snapshots->copied_at = clock_now();
	spaces_map(snapshots->code.spaces, (pid_t)snapshot->call.thread.pid, 0);
	snapshot->is_taken = true;
}

void snapshots_take(struct snapshots *snapshots)
{
	for (int i = 0; i < TRACED_SLOW; i++)
		take(snapshots, &snapshots->slow[i]);
	take(snapshots, &snapshots->median);
	source_hurry_calls(snapshots->source, snapshots->slow[TRACED_SLOW - 1].call.ns);
}

static struct call_in_trace call_of(const struct snapshot *snapshot)
{
	return (struct call_in_trace){ snapshot->is_taken ? &snapshot->call : NULL, snapshot->ns,
				       &snapshot->trace };
}

void snapshots_compare(struct snapshots *snapshots, const char *function,
		       struct call_traces *traces, struct notes *notes)
{
	struct call_in_trace slow[TRACED_SLOW];
	int nr = 0;

	for (int i = 0; i < TRACED_SLOW; i++)
		if (snapshots->slow[i].is_taken)
			slow[nr++] = call_of(&snapshots->slow[i]);
	call_traces_compare(traces, &snapshots->code, function, call_of(&snapshots->median), slow,
			    nr, notes);
}
