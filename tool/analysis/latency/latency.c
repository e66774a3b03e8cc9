// SPDX-License-Identifier: GPL-2.0
/* Runs a source of calls and of the waits within them, and says what the result lacks. */
#include "analysis/latency/latency.h"

#include <inttypes.h>

#include "analysis/latency/tail.h"
#include "analysis/latency/trace/snapshots.h"
#include "os/process.h"
#include "symbols/points/points.h"
#include "util/alloc.h"
#include "util/strbuf.h"

#define WAITS_LISTED 64

struct latency_ctx {
	struct source *source;
	struct waits_job *waits;
	struct call_store store;
	struct snapshots snapshots; /* if the calls are traced */
	pid_t pid;
	bool in_others; /* than that process, there were calls too */
};

static void take_call(struct latency_ctx *ctx, const struct timed_call *call)
{
	bool slept = call->part_ns[PART_BLOCKED] || call->major_faults;
	double ns;

	ctx->in_others |= (pid_t)call->thread.pid != ctx->pid;
	ns = call_store_add(&ctx->store, call,
			    slept ? waits_cause(ctx->waits, &call->thread, &call->blocked_on) :
				    NO_CAUSE,
			    &ctx->source->calls);
	if (ctx->source->calls.is_traced)
		snapshots_offer(&ctx->snapshots, call, ns, &ctx->store.distributions[MEASURE_NS]);
}

static void take_record(const struct record *record, void *context)
{
	struct latency_ctx *ctx = context;

	if (record->kind == RECORD_CALL) {
		take_call(ctx, record->call);
		return;
	}
	waits_take(record, ctx->waits);
	if (ctx->source->calls.is_traced)
		snapshots_follow(&ctx->snapshots, record);
}

static int take_turn(bool last __attribute__((unused)), void *context,
		     struct error *err __attribute__((unused)))
{
	struct latency_ctx *ctx = context;

	if (ctx->source->calls.is_traced)
		snapshots_take(&ctx->snapshots);
	return 0;
}

static void add_notes(struct latency *latency, const struct latency_ctx *ctx)
{
	const struct distribution *time = &latency->distributions[MEASURE_NS];
	const struct call_summary *summary = &latency->summary;
	double inner_ns = summary->cost.hit_ns * (double)ctx->store.nested / (double)time->count;
	struct notes *notes = &latency->notes;

	if (time->count && time->p50 < summary->cost.ns + inner_ns)
		notes_add(
			notes,
			"The median call is shorter than what the probes add, so its figures are rough. A caller that takes longer gives better ones.");
	if (summary->lost)
		notes_add(notes, "%" PRIu64 " call%s lost because a buffer or a table was full.",
			  summary->lost, summary->lost == 1 ? " was" : "s were");
	if (summary->late_processes && (ctx->in_others || !time->count))
		notes_add(
			notes,
			"A new process gets its probes within some 10 ms, and its calls until then are not seen.");
	if (summary->probed_everywhere)
		notes_add(
			notes,
			"The target has many processes, so the probes were in every process that maps that file. Only the target's calls count.");
	if (time->count && !summary->nr_events)
		notes_add(notes,
			  "This host has no counters, so cycles and instructions are not known.");
}

static int run(struct workload *workload, uint64_t ns, const struct call_request *calls, size_t top,
	       struct latency *latency, struct error *err)
{
	struct source_spec spec = { SOURCE_WAITS, .target = *workload_target(workload),
				    .idle_stacks = true, .calls = calls };
	struct latency_ctx ctx = { .source = source_open(&spec, err), .pid = spec.target.pid };
	struct sink sink = { .record = take_record, .turn = take_turn, .context = &ctx };
	int64_t epoch = 0;
	int result;

	if (!ctx.source)
		return -1;
	ctx.waits =
		waits_of(ctx.source, NULL, &(struct waits_request){ WAITS_LISTED, .all = true });
	call_store_init(&ctx.store, top);
	snapshots_init(&ctx.snapshots, ctx.source, latency->names);
	result = source_run(&ctx.source, 1, workload, ns, &sink, err);
	waits_finish(ctx.waits, &sink);
	take_turn(true, &ctx, err);
	latency->summary = ctx.source->calls;
	latency->seconds = (double)(latency->summary.end - latency->summary.start) / NS_PER_S;
	latency->model = model_get(ctx.source->machine.model);
	notes_add_all(&latency->notes, &ctx.source->notes);
	waits_close(ctx.waits, &latency->waits);
	when_follow_epoch(&epoch, CLOCK_MONOTONIC);
	call_store_rank(&ctx.store, &latency->summary);
	tail_explain(&ctx.store, epoch, latency);
	add_notes(latency, &ctx);
	snapshots_compare(&ctx.snapshots, latency->until ? NULL : latency->function,
			  &latency->traces, &latency->notes);
	snapshots_free(&ctx.snapshots);
	call_store_free(&ctx.store);
	return result;
}

int latency_measure(struct workload *workload, const struct target_options *target, uint64_t ns,
		    const struct latency_request *request, struct latency *latency,
		    struct error *err)
{
	struct target_options own = { .pid = workload_target(workload)->pid,
				      .command = target->command };
	struct points points;
	int result;

	*latency = (struct latency){ .names = names_new() };
	result = points_find(&points, request->function, request->until, &own, latency->names, err);
	if (!result) {
		latency->function = points.name;
		latency->until = points.until;
		latency->file = points.file;
		latency->ending = points.request.ending;
		latency->ends_at_jumps = points.ends_at_jumps;
		notes_add_all(&latency->notes, &points.notes);
		points.request.with_trace = request->trace;
		points.request.budget = request->budget / 100.0;
		points.request.ns = ns;
		result = run(workload, ns, &points.request, request->top, latency, err);
		latency->target_ended = !target->command && process_has_ended(own.pid);
	}
	points_free(&points);
	if (result)
		latency_free(latency);
	return result;
}

void latency_free(struct latency *latency)
{
	free(latency->worst);
	call_traces_free(&latency->traces);
	model_put(latency->model);
	waits_free(&latency->waits);
	notes_free(&latency->notes);
	names_free(latency->names);
	*latency = (struct latency){ 0 };
}
