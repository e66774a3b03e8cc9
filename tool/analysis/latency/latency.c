// SPDX-License-Identifier: GPL-2.0
/* Runs a source of calls and of the waits within them, and says what the result lacks. */
#include "analysis/latency/latency.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/latency/tail.h"
#include "symbols/points/points.h"
#include "util/alloc.h"
#include "util/strbuf.h"

#define WAITS_LISTED 64
#define FEW_CALLS 100

struct latency_ctx {
	struct source *source;
	struct waits_job *waits;
	struct call_store store;
	pid_t pid;
	bool in_others; /* than that process, there were calls too */
};

static void take_call(struct latency_ctx *ctx, const struct timed_call *call)
{
	bool slept = call->part_ns[PART_BLOCKED] || call->major_faults;

	ctx->in_others |= (pid_t)call->thread.pid != ctx->pid;
	call_store_add(&ctx->store, call,
		       slept ? waits_cause(ctx->waits, &call->thread, &call->blocked_on) : NO_CAUSE,
		       &ctx->source->calls);
}

static void take_record(const struct record *record, void *context)
{
	struct latency_ctx *ctx = context;

	if (record->kind == RECORD_CALL)
		take_call(ctx, record->call);
	else
		waits_take(record, ctx->waits);
}

static void note_missing_calls(struct latency *latency)
{
	const struct call_summary *summary = &latency->summary;
	double longest = (double)summary->longest_open_ns;
	struct notes *notes = &latency->notes;

	if (summary->abandoned)
		notes_add(notes, "%" PRIu64 " more began and never %s.", summary->abandoned,
			  latency->until ?
				  "came to their end in the same thread" :
				  "returned: an exception, a longjmp or an exit left the function");
	if (summary->unfinished && longest > latency->distributions[MEASURE_NS].max)
		notes_add(
			notes,
			"A call had not ended after %.3g s, when the probes were removed, and is in no figure. 'tmactl waits' shows what holds it up.",
			longest / NS_PER_S);
	if (summary->lost)
		notes_add(notes, "%" PRIu64 " call%s lost because a buffer or a table was full.",
			  summary->lost, summary->lost == 1 ? " was" : "s were");
}

static void add_notes(struct latency *latency, const struct latency_ctx *ctx)
{
	const struct distribution *time = &latency->distributions[MEASURE_NS];
	const struct call_summary *summary = &latency->summary;
	struct notes *notes = &latency->notes;

	if (time->count && time->count < FEW_CALLS)
		notes_add(notes,
			  "With fewer than %d calls, the 99th percentile is just the slowest one.",
			  FEW_CALLS);
	if (time->count && time->p50 < summary->cost.ns)
		notes_add(
			notes,
			"The median call is shorter than what the probes add, so its figures are rough. A caller that takes longer gives better ones.");
	if (ctx->store.nested)
		notes_add(notes,
			  "It is recursive: only outermost calls count, with the %" PRIu64
			  " inside them.",
			  ctx->store.nested);
	note_missing_calls(latency);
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
	struct sink sink = { .record = take_record, .context = &ctx };
	int64_t epoch = 0;
	int result;

	if (!ctx.source)
		return -1;
	ctx.waits =
		waits_of(ctx.source, NULL, &(struct waits_request){ WAITS_LISTED, .all = true });
	call_store_init(&ctx.store, top);
	result = source_run(&ctx.source, 1, workload, ns, &sink, err);
	waits_finish(ctx.waits, &sink);
	latency->summary = ctx.source->calls;
	latency->seconds = (double)(latency->summary.end - latency->summary.start) / NS_PER_S;
	latency->model = model_get(ctx.source->machine.model);
	notes_add_all(&latency->notes, &ctx.source->notes);
	waits_close(ctx.waits, &latency->waits);
	when_follow_epoch(&epoch, CLOCK_MONOTONIC);
	call_store_rank(&ctx.store, &latency->summary);
	tail_explain(&ctx.store, epoch, latency);
	add_notes(latency, &ctx);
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
		notes_add_all(&latency->notes, &points.notes);
		points.request.budget = (request->budget ?: LATENCY_DEFAULT_BUDGET) / 100.0;
		points.request.ns = ns;
		result = run(workload, ns, &points.request,
			     MIN(request->top ?: LATENCY_DEFAULT_TOP, LATENCY_MAX_TOP), latency,
			     err);
	}
	points_free(&points);
	if (result)
		latency_free(latency);
	return result;
}

void latency_free(struct latency *latency)
{
	free(latency->worst);
	model_put(latency->model);
	waits_free(&latency->waits);
	notes_free(&latency->notes);
	names_free(latency->names);
	*latency = (struct latency){ 0 };
}
