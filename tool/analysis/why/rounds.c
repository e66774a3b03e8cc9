// SPDX-License-Identifier: GPL-2.0
/*
 * The first step. The kernel's statistics, the counters and then the waits are watched side by
 * side, in rounds, so that a load which starts late or ends early is seen by all.
 */
#include <errno.h>
#include <string.h>

#include "analysis/why/polling.h"
#include "analysis/why/steps.h"
#include "os/cgroup_tree.h"
#include "topdown/tree/drill.h"

/* Rounds are short, and each set needs several turns in one. */
#define SLICES_IN_ALL 625
#define SHORTEST_SLICE_NS (4 * NS_PER_MS)
#define LONGEST_SLICE_NS (24 * NS_PER_MS)

void rounds_stop_counting(struct why_ctx *ctx)
{
	source_close(ctx->counts);
	ctx->counts = NULL;
}

/* Where SMT siblings share their slots, counting by cgroup would make the whole less exact. */
static bool splits_by_cgroup(const struct why_ctx *ctx)
{
	struct model *model;
	bool splits;

	if (target_follows_tasks(&ctx->why->target) || ctx->request.collector == COLLECTOR_PERF ||
	    !ctx->host.nr_pmus || !cgroup_any())
		return false;
	model = host_model(&ctx->host, 0, 0, IGNORE_ERROR);
	splits = model && !model->core_slots;
	model_put(model);
	return splits;
}

static bool is_taken(const struct error *err)
{
	return err->code == EBUSY || err->code == EAGAIN;
}

void rounds_begin(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	struct source_spec spec = { SOURCE_MEASURE, .target = why->target,
				    .host = ctx->host.nr_places ? &ctx->host : NULL,
				    .collector = ctx->request.collector, .counts = &ctx->plan };
	uint64_t slice = ctx->request.ns / SLICES_IN_ALL;

	if (slice < SHORTEST_SLICE_NS)
		slice = SHORTEST_SLICE_NS;
	ctx->plan.slice_ns = slice < LONGEST_SLICE_NS ? slice : LONGEST_SLICE_NS;
	ctx->plan.by = splits_by_cgroup(ctx) ? KEYS_CGROUP : KEYS_NONE;
	ctx->counts = source_open(&spec, &why->steps[STEP_TOP_DOWN].error);
	/* Only the module can split. */
	if (!ctx->counts && ctx->plan.by && !is_taken(&why->steps[STEP_TOP_DOWN].error)) {
		ctx->plan.by = KEYS_NONE;
		ctx->counts = source_open(&spec, &why->steps[STEP_TOP_DOWN].error);
	}
	why->steps[STEP_TOP_DOWN].state = ctx->counts ? STEP_DONE : STEP_FAILED;
	why->nr_plans = ctx->counts ? 1 : 0;
}

/* What earlier rounds found still stands. */
static void give_up_counting(struct why_ctx *ctx)
{
	struct why *why = ctx->why;

	rounds_stop_counting(ctx);
	if (!why->topdown.nr_parts) {
		why->steps[STEP_TOP_DOWN].state = STEP_FAILED;
		return;
	}
	notes_add(&why->topdown.counts[0].notes, "Counting stopped early: %s.",
		  why->steps[STEP_TOP_DOWN].error.message);
	topdown_refresh(&why->topdown);
}

static void take_usage(const struct usage *usage, void *context)
{
	struct why *why = ((struct why_ctx *)context)->why;

	why->usage = *usage;
	why->troubles = troubles_of(usage);
	why->seconds = usage->seconds;
}

static int take_counts(const struct interval *interval, void *context, struct error *err)
{
	struct why_ctx *ctx = context;

	topdown_add(&ctx->why->topdown, &interval->reading);
	ctx->why->polled = polling_leave_out(&ctx->why->topdown, &ctx->why->usage);
	return ctx->request.with_trend ? trend_add(interval, &ctx->why->trend, err) : 0;
}

static bool looks_inside(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	return ctx->request.keep_going || troubles_gravity(&why->troubles) < GRAVITY_DECISIVE;
}

bool rounds_suspect_contention(const struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);

	return looks_inside(ctx) && breakdown && drill_suspects_contention(breakdown);
}

/* Unless the counts make contention plain, a bottleneck may have to be located after all. */
uint64_t rounds_time_after_lines(const struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);

	return verdict_contention_is_real(breakdown->model, breakdown->whole) ?
		       0 :
		       share(ctx, LOCATING - SHORTEST_ROUND);
}

static void note_no_replan(struct why *why)
{
	notes_add(
		&why->topdown.counts[0].notes,
		"Deeper nodes were not counted, because perf takes too long to change the events of so many threads. Use a longer --for, or run as root.");
	topdown_refresh(&why->topdown);
}

/* A plan that would not be running by @until would count nothing. */
static void replan(struct why_ctx *ctx, const struct request *plan, uint64_t until)
{
	if (plan->level == ctx->plan.level && plan->nr_focus == ctx->plan.nr_focus &&
	    !memcmp(plan->focus, ctx->plan.focus, plan->nr_focus * sizeof(plan->focus[0])))
		return;
	if (ctx->counts->replan_ns > clock_until(until)) {
		note_no_replan(ctx->why);
		return;
	}
	ctx->plan = *plan;
	if (source_replan(ctx->counts, &ctx->plan, &ctx->why->steps[STEP_TOP_DOWN].error))
		give_up_counting(ctx);
	else
		ctx->why->nr_plans++;
}

/* Cuts the time up to @limit into @rounds, and returns the end of the first; 0 if none is left. */
static uint64_t round_end(const struct why_ctx *ctx, uint64_t limit, int rounds)
{
	uint64_t now = clock_now(), shortest = share(ctx, SHORTEST_ROUND), length;

	if (now + shortest / 2 >= limit)
		return 0;
	length = (limit - now) / (rounds ? rounds : 1);
	if (length > share(ctx, FIRST_ROUND))
		length = share(ctx, FIRST_ROUND);
	if (length < shortest)
		length = shortest;
	return now + length + shortest / 2 >= limit ? limit : now + length;
}

static bool is_settled(const struct verdict *verdict)
{
	return verdict->kind == VERDICT_BOTTLENECK && !verdict->tentative;
}

/* Sets the next round up, and returns its end; 0 if counting is over. */
static uint64_t next_round(struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);
	uint64_t before_sampling = ctx->end - share(ctx, SAMPLING), until;
	bool sampling = rounds_suspect_contention(ctx);
	struct request plan = ctx->plan;
	int rounds;

	if (!ctx->counts && !breakdown && troubles_gravity(&ctx->why->troubles) < GRAVITY_GRAVE)
		return round_end(ctx, ctx->end - share(ctx, CLOCKING), 1);
	if (!ctx->counts || !breakdown || !looks_inside(ctx))
		return sampling ? 0 : round_end(ctx, ctx->end, 1);
	rounds = drill_next(breakdown, &plan);
	if (sampling && !rounds && !breakdown->verdict.tentative &&
	    ctx->why->usage.seconds >= USAGE_SHORTEST)
		return 0;
	until = round_end(ctx, before_sampling - (sampling ? rounds_time_after_lines(ctx) : 0),
			  rounds);
	if (!until && !sampling && !rounds && is_settled(&breakdown->verdict))
		until = round_end(ctx, ctx->end - share(ctx, LOCATING), 1);
	else if (!until && !sampling)
		until = round_end(ctx, ctx->end, rounds);
	if (until)
		replan(ctx, &plan, until);
	return until;
}

enum step_state rounds_run(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	struct sink sink = { take_counts, waits_step_take, take_usage, .context = ctx };
	struct why *why = ctx->why;

	for (uint64_t until = ctx->start + ns; until;) {
		struct source *sources[2 + WAITS_SOURCES] = { ctx->usage, ctx->counts };
		size_t nr = ctx->counts ? 2 : 1;

		nr += ctx->waits ? waits_sources(ctx->waits, sources + nr) : 0;
		if (source_run(sources, nr, ctx->workload, clock_until(until), &sink, err))
			give_up_counting(ctx);
		if (workload_state(ctx->workload) == WAKE_TIME)
			waits_step_begin(ctx);
		until = workload_state(ctx->workload) == WAKE_TIME ? next_round(ctx) : 0;
	}
	rounds_stop_counting(ctx);
	if (looks_inside(ctx))
		return why->steps[STEP_TOP_DOWN].state;
	topdown_free(&why->topdown);
	return STEP_SKIPPED;
}
