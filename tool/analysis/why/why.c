// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the funnel against the clock. The kernel's statistics and the counters are watched side by
 * side, in rounds, so that a load which starts late or ends early is seen by both.
 */
#include "analysis/why/why.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/host.h"
#include "os/process.h"
#include "source/usage/monitor.h"
#include "topdown/tree/drill.h"
#include "util/alloc.h"

/* Shares of the whole time. */
#define FIRST_ROUND 0.2
#define SHORTEST_ROUND 0.05
#define SAMPLING 0.35
#define LOCATING 0.2

#define LOCATED_FUNCTIONS 5

/* Rounds are short, and each set needs several turns in one. */
#define SLICES_IN_ALL 625
#define SHORTEST_SLICE_NS (4 * NS_PER_MS)
#define LONGEST_SLICE_NS (24 * NS_PER_MS)

struct why_ctx {
	struct why *why;
	struct workload *workload;
	struct why_request request;
	struct monitor *monitor;
	struct measure *measure; /* NULL without counters, or once they have failed */
	struct request plan;
	uint64_t start, end;
};

static uint64_t share(const struct why_ctx *ctx, double fraction)
{
	return (uint64_t)(fraction * (double)ctx->request.ns);
}

static int check_cpus(const struct target *target, struct error *err)
{
	struct host host;
	int result;

	if (!cpuset_count(&target->cpus))
		return 0;
	if (host_read(&host, err))
		return -1;
	result = host_require_cpus(&host, &target->cpus, err);
	host_free(&host);
	return result;
}

static void stop_counting(struct why_ctx *ctx)
{
	if (ctx->measure)
		measure_close(ctx->measure);
	ctx->measure = NULL;
}

static void start_counting(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	uint64_t slice = ctx->request.ns / SLICES_IN_ALL;

	if (slice < SHORTEST_SLICE_NS)
		slice = SHORTEST_SLICE_NS;
	ctx->plan.slice_ns = slice < LONGEST_SLICE_NS ? slice : LONGEST_SLICE_NS;
	ctx->measure = measure_open(ctx->request.collector, workload_target(ctx->workload),
				    &ctx->plan, &why->counting.error);
	why->counting.state = ctx->measure ? STEP_DONE : STEP_FAILED;
	why->nr_plans = ctx->measure ? 1 : 0;
}

/* What earlier rounds found still stands. */
static void give_up_counting(struct why_ctx *ctx)
{
	struct why *why = ctx->why;

	stop_counting(ctx);
	if (!why->topdown.nr_parts) {
		why->counting.state = STEP_FAILED;
		return;
	}
	counts_note(&why->topdown.counts[0], "Counting stopped early: %s.",
		    why->counting.error.message);
	breakdown_free(&why->topdown.breakdowns[0]);
	breakdown_init(&why->topdown.breakdowns[0], &why->topdown.counts[0], SCOPE_ALL);
}

static void take_stock(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	struct error *err = &why->counting.error;
	struct reading reading;
	int failed;

	monitor_usage(ctx->monitor, &why->usage);
	why->troubles = troubles_of(&why->usage);
	if (!ctx->measure)
		return;
	failed = measure_read(ctx->measure, SINCE_READ, &reading, err);
	if (!failed) {
		failed = topdown_add(&why->topdown, &reading, err);
		if (ctx->request.with_trend)
			trend_add_latest(&why->trend, &reading);
		reading_free(&reading);
	}
	if (failed)
		give_up_counting(ctx);
}

static bool looks_inside(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	return ctx->request.keep_going || troubles_gravity(&why->troubles) < GRAVITY_DECISIVE;
}

static bool shows_contention(const struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);

	return looks_inside(ctx) && breakdown && drill_contention(breakdown).node != MODEL_NONE;
}

static void replan(struct why_ctx *ctx, const struct request *plan)
{
	if (plan->level == ctx->plan.level && plan->nr_focus == ctx->plan.nr_focus &&
	    !memcmp(plan->focus, ctx->plan.focus, plan->nr_focus * sizeof(plan->focus[0])))
		return;
	ctx->plan = *plan;
	if (measure_replan(ctx->measure, &ctx->plan, &ctx->why->counting.error))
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
	bool sampling = shows_contention(ctx);
	struct request plan = ctx->plan;
	int rounds;

	if (!ctx->measure || !breakdown || !looks_inside(ctx))
		return sampling ? 0 : round_end(ctx, ctx->end, 1);
	rounds = drill_next(breakdown, &plan);
	if (sampling && !rounds && !breakdown->verdict.tentative)
		return 0;
	until = round_end(ctx, before_sampling, rounds);
	if (!until && !sampling && !rounds && is_settled(&breakdown->verdict))
		until = round_end(ctx, ctx->end - share(ctx, LOCATING), 1);
	else if (!until && !sampling)
		until = round_end(ctx, ctx->end, rounds);
	if (until)
		replan(ctx, &plan);
	return until;
}

static void count(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	uint64_t until = ctx->start + share(ctx, FIRST_ROUND);

	while (until) {
		why->ended_by = monitor_wait(ctx->monitor, until);
		take_stock(ctx);
		until = why->ended_by == WAKE_TIME ? next_round(ctx) : 0;
	}
	stop_counting(ctx);
	if (!looks_inside(ctx)) {
		topdown_free(&why->topdown);
		why->counting.state = STEP_SKIPPED;
	}
}

/* What shows late still gets its share of time, though that overruns the whole. */
static uint64_t sampling_time(const struct why_ctx *ctx, double fraction)
{
	uint64_t now = clock_now(), least = share(ctx, fraction - SHORTEST_ROUND);

	return now + least > ctx->end ? least : ctx->end - now;
}

static void sample(struct why_ctx *ctx)
{
	struct lines_request request = { .ns = sampling_time(ctx, SAMPLING) };
	struct why *why = ctx->why;

	if (why->ended_by != WAKE_TIME || !shows_contention(ctx))
		return;
	if (lines_sample(ctx->workload, &request, &why->lines, &why->sampling.error)) {
		why->sampling.state = STEP_FAILED;
		why->lines = (struct lines){ 0 };
	} else {
		why->sampling.state = STEP_DONE;
	}
	why->ended_by = workload_wait(ctx->workload, 0);
}

static int begin(struct why_ctx *ctx, struct error *err)
{
	struct why *why = ctx->why;

	why->target = *workload_target(ctx->workload);
	if (check_cpus(&why->target, err))
		return -1;
	start_counting(ctx);
	ctx->monitor = monitor_open(ctx->workload, err);
	if (!ctx->monitor || workload_release(ctx->workload, err))
		return -1;
	if (why->target.pid)
		why->process = process_name(why->target.pid);
	why->start_time = (double)when_now() / NS_PER_S;
	ctx->start = clock_now();
	ctx->end = ctx->start + ctx->request.ns;
	return 0;
}

static void conclude(struct why *why)
{
	bool sampled = why->sampling.state == STEP_DONE;

	why->seconds = why->usage.seconds + (sampled ? why->lines.summary.seconds : 0);
	why->answer = answer_of(&why->usage, &why->troubles, topdown_main(&why->topdown),
				sampled ? &why->lines : NULL);
}

static void locate(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	struct profile_request request = { .ns = sampling_time(ctx, LOCATING),
					   .top = LOCATED_FUNCTIONS,
					   .brief = true };

	if (why->ended_by != WAKE_TIME || why->answer.kind != ANSWER_BOTTLENECK)
		return;
	request.node = topdown_main(&why->topdown)->model->nodes[why->answer.where.node].name;
	if (profile_sample(ctx->workload, &request, &why->profile, &why->locating.error))
		why->locating.state = STEP_FAILED;
	else
		why->locating.state = STEP_DONE;
	why->seconds += why->profile.summary.seconds;
	why->ended_by = workload_wait(ctx->workload, 0);
}

struct why *why_investigate(struct workload *workload, const struct why_request *request,
			    struct error *err)
{
	struct why *why = xcalloc(1, sizeof(*why));
	struct why_ctx ctx = { .why = why, .workload = workload, .request = *request };

	if (!request->ns)
		ctx.request.ns = WHY_DEFAULT_NS;
	if (begin(&ctx, err)) {
		stop_counting(&ctx);
		why_free(why);
		why = NULL;
	} else {
		count(&ctx);
		sample(&ctx);
		conclude(why);
		locate(&ctx);
	}
	monitor_close(ctx.monitor);
	return why;
}

void why_free(struct why *why)
{
	if (!why)
		return;
	if (why->sampling.state == STEP_DONE)
		lines_free(&why->lines);
	profile_free(&why->profile);
	topdown_free(&why->topdown);
	trend_free(&why->trend);
	free(why->process);
	free(why);
}
