// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the steps against the clock. The kernel's statistics and the counters are watched side by
 * side, in rounds, so that a load which starts late or ends early is seen by both.
 */
#include "analysis/why/why.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/why/polling.h"
#include "os/cgroup_tree.h"
#include "os/host.h"
#include "os/process.h"
#include "topdown/tree/drill.h"
#include "util/alloc.h"

/* Shares of the whole time. */
#define FIRST_ROUND 0.2
#define SHORTEST_ROUND 0.05
#define SAMPLING 0.3
#define LOCATING 0.2
#define WAITING 0.2
#define CLOCKING 0.4 /* without counters */

#define ONLY_RUNNER 0.8 /* of the target's running time: then its counts are that thread's */

#define LOCATED_FUNCTIONS 5
#define HOLDER_LEVEL 2

/* Rounds are short, and each set needs several turns in one. */
#define SLICES_IN_ALL 625
#define SHORTEST_SLICE_NS (4 * NS_PER_MS)
#define LONGEST_SLICE_NS (24 * NS_PER_MS)

struct why_ctx {
	struct why *why;
	struct workload *workload;
	struct why_request request;
	struct host host;
	struct source *usage;
	struct source *counts; /* NULL without counters, or once they have failed */
	struct request plan;
	struct waits_job *waits; /* from the round after which threads seem to wait */
	uint64_t start, end, waits_since;
};

static uint64_t share(const struct why_ctx *ctx, double fraction)
{
	return (uint64_t)(fraction * (double)ctx->request.ns);
}

static void stop_counting(struct why_ctx *ctx)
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

static void start_counting(struct why_ctx *ctx)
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

	stop_counting(ctx);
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

static void take_wait(const struct record *record, void *context)
{
	waits_take(record, ((struct why_ctx *)context)->waits);
}

static void watch_waits(struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	struct step *step = &why->steps[STEP_WAITS];

	if (ctx->waits || step->state == STEP_FAILED ||
	    !waiting_is_likely(&why->usage, &why->troubles))
		return;
	ctx->waits = waits_open(workload_target(ctx->workload),
				ctx->host.nr_places ? &ctx->host : NULL, &step->error);
	ctx->waits_since = clock_now();
	step->state = ctx->waits ? STEP_SKIPPED : STEP_FAILED;
}

static bool looks_inside(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	return ctx->request.keep_going || troubles_gravity(&why->troubles) < GRAVITY_DECISIVE;
}

static bool suspects_contention(const struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);

	return looks_inside(ctx) && breakdown && drill_suspects_contention(breakdown);
}

static bool needs_lines(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	/* No line could outweigh a wait that holds back more threads than run. */
	return suspects_contention(ctx) &&
	       (ctx->request.keep_going ||
		!waiting_leader(&why->waits, &why->usage, &why->troubles, 1));
}

/* Unless the counts make contention plain, a bottleneck may have to be located after all. */
static uint64_t time_after_lines(const struct why_ctx *ctx)
{
	const struct breakdown *breakdown = topdown_main(&ctx->why->topdown);

	return verdict_contention_is_real(breakdown->model, breakdown->whole) ?
		       0 :
		       share(ctx, LOCATING - SHORTEST_ROUND);
}

static void replan(struct why_ctx *ctx, const struct request *plan)
{
	if (plan->level == ctx->plan.level && plan->nr_focus == ctx->plan.nr_focus &&
	    !memcmp(plan->focus, ctx->plan.focus, plan->nr_focus * sizeof(plan->focus[0])))
		return;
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
	bool sampling = suspects_contention(ctx);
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
	until = round_end(ctx, before_sampling - (sampling ? time_after_lines(ctx) : 0), rounds);
	if (!until && !sampling && !rounds && is_settled(&breakdown->verdict))
		until = round_end(ctx, ctx->end - share(ctx, LOCATING), 1);
	else if (!until && !sampling)
		until = round_end(ctx, ctx->end, rounds);
	if (until)
		replan(ctx, &plan);
	return until;
}

static enum step_state count(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	struct sink sink = { take_counts, take_wait, take_usage, .context = ctx };
	struct why *why = ctx->why;

	for (uint64_t until = ctx->start + ns; until;) {
		struct source *sources[2 + WAITS_SOURCES] = { ctx->usage, ctx->counts };
		size_t nr = ctx->counts ? 2 : 1;

		nr += ctx->waits ? waits_sources(ctx->waits, sources + nr) : 0;
		if (source_run(sources, nr, ctx->workload, clock_until(until), &sink, err))
			give_up_counting(ctx);
		if (workload_state(ctx->workload) == WAKE_TIME)
			watch_waits(ctx);
		until = workload_state(ctx->workload) == WAKE_TIME ? next_round(ctx) : 0;
	}
	stop_counting(ctx);
	if (looks_inside(ctx))
		return why->steps[STEP_TOP_DOWN].state;
	topdown_free(&why->topdown);
	return STEP_SKIPPED;
}

static bool has_waits(const struct why_ctx *ctx)
{
	return ctx->waits;
}

/* They have had most of their time beside the counters, as a rule. */
static enum step_state finish_waits(struct why_ctx *ctx, uint64_t ns __attribute__((unused)),
				    struct error *err)
{
	uint64_t left = clock_until(ctx->waits_since + share(ctx, WAITING));
	struct sink sink = { .record = take_wait, .context = ctx };
	struct source *sources[WAITS_SOURCES];
	uint64_t began = clock_now();
	int result = 0;

	if (left && workload_state(ctx->workload) == WAKE_TIME)
		result = source_run(sources, waits_sources(ctx->waits, sources), ctx->workload,
				    left, &sink, err);
	ctx->why->seconds += (double)(clock_now() - began) / NS_PER_S;
	waits_close(ctx->waits, &(struct waits_request){ 0 }, &ctx->why->waits);
	ctx->waits = NULL;
	return result ? STEP_FAILED : STEP_DONE;
}

static const struct wait_link *runner_of(const struct why *why)
{
	return why->answer.kind == ANSWER_WAIT ? waiting_runner(why->answer.wait) : NULL;
}

static bool is_only_runner(const struct wait_link *runner)
{
	return runner->of_all_running >= ONLY_RUNNER && isfinite(runner->of_own_running);
}

const struct breakdown *why_holder(const struct why *why)
{
	const struct wait_link *runner = runner_of(why);

	return runner ? topdown_main(is_only_runner(runner) ? &why->topdown : &why->holder) : NULL;
}

static bool lacks_holder(const struct why_ctx *ctx)
{
	const struct wait_link *runner = runner_of(ctx->why);

	return runner && !is_only_runner(runner) &&
	       ctx->why->steps[STEP_TOP_DOWN].state == STEP_DONE &&
	       ctx->request.collector != COLLECTOR_MODULE;
}

static int take_holder(const struct interval *interval, void *context,
		       struct error *err __attribute__((unused)))
{
	topdown_add(&((struct why *)context)->holder, &interval->reading);
	return 0;
}

/* Only perf can follow one thread. */
static enum step_state count_holder(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	const struct wait_party *holder = &runner_of(ctx->why)->holder;
	struct request plan = { .level = HOLDER_LEVEL };
	struct source_spec spec = { SOURCE_MEASURE,
				    .target = { .pid = holder->pid, .tid = holder->tid },
				    .host = &ctx->host, .collector = COLLECTOR_PERF,
				    .counts = &plan };
	struct source *source = source_open(&spec, err);
	uint64_t began = clock_now();
	int result = source ? source_run(&source, 1, ctx->workload, ns,
					 &(struct sink){ take_holder, .context = ctx->why }, err) :
			      -1;

	ctx->why->seconds += (double)(clock_now() - began) / NS_PER_S;
	source_close(source);
	return result ? STEP_FAILED : STEP_DONE;
}

static enum step_state sample_lines(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	uint64_t after = time_after_lines(ctx), least = share(ctx, SAMPLING - SHORTEST_ROUND);
	struct lines_request request = {
		.ns = ns > least + after ? ns - after : least,
		.worth_watching =
			ctx->request.no_watchpoints ? LINES_NEVER_WATCH : WHY_WORTH_WATCHING,
	};
	struct why *why = ctx->why;

	if (lines_sample(ctx->workload, &request, &why->lines, err))
		return STEP_FAILED;
	why->seconds += why->lines.summary.seconds;
	return STEP_DONE;
}

static bool lacks_code(const struct why_ctx *ctx)
{
	const struct answer *answer = &ctx->why->answer;

	return answer->kind == ANSWER_BUSY || (answer->where.node != MODEL_NONE && !answer->line);
}

static enum step_state locate(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	struct profile_request request = { .ns = ns, .top = LOCATED_FUNCTIONS, .brief = true };
	struct why *why = ctx->why;

	request.clock = why->answer.kind == ANSWER_BUSY;
	if (!request.clock)
		request.node =
			topdown_main(&why->topdown)->model->nodes[why->answer.where.node].name;
	if (profile_sample(ctx->workload, &request, &why->profile, err))
		return STEP_FAILED;
	why->seconds += why->profile.summary.seconds;
	return STEP_DONE;
}

static const struct step_rule {
	const char *name;
	double share; /* of the whole time: for the first step that of its first round */
	bool (*is_wanted)(const struct why_ctx *ctx); /* by what is known so far; NULL: always */
	enum step_state (*take)(struct why_ctx *ctx, uint64_t ns, struct error *err);
	bool begun; /* it has a result even if the target has ended since */
} step_rules[NR_STEPS] = {
	[STEP_TOP_DOWN] = { "top_down", FIRST_ROUND, NULL, count, true },
	[STEP_WAITS] = { "waits", WAITING, has_waits, finish_waits, true },
	[STEP_LINES] = { "lines", SAMPLING, needs_lines, sample_lines, false },
	[STEP_HOLDER] = { "holder", LOCATING, lacks_holder, count_holder, false },
	[STEP_PROFILE] = { "profile", LOCATING, lacks_code, locate, false },
};

/* A later step has the time that is left, and about its share even if that overruns the whole. */
static uint64_t step_time(const struct why_ctx *ctx, const struct step_rule *rule)
{
	uint64_t now = clock_now(), least = share(ctx, rule->share - SHORTEST_ROUND);

	if (rule == step_rules)
		return share(ctx, rule->share);
	return now + least > ctx->end ? least : ctx->end - now;
}

static void take_step(struct why_ctx *ctx, const struct step_rule *rule, struct step *step)
{
	struct why *why = ctx->why;

	step->name = rule->name;
	if (rule->is_wanted && !rule->is_wanted(ctx))
		return;
	/* The target may have ended while the step before was naming its symbols. */
	if (!rule->begun && workload_wait(ctx->workload, 0) != WAKE_TIME)
		return;
	step->state = rule->take(ctx, step_time(ctx, rule), &step->error);
	why->ended_by = workload_state(ctx->workload);
	why->answer = answer_of(&why->usage, &why->troubles, topdown_main(&why->topdown),
				why->steps[STEP_LINES].state == STEP_DONE ? &why->lines : NULL,
				&why->waits);
}

static int begin(struct why_ctx *ctx, struct error *err)
{
	struct why *why = ctx->why;

	why->target = *workload_target(ctx->workload);
	/* Without sysfs, the kernel's statistics are still worth having. */
	if (host_read(&ctx->host, err) ? cpuset_count(&why->target.cpus) :
					 host_require_cpus(&ctx->host, &why->target.cpus, err))
		return -1;
	start_counting(ctx);
	ctx->usage = source_open(&(struct source_spec){ SOURCE_USAGE, .target = why->target }, err);
	if (!ctx->usage || workload_release(ctx->workload, err))
		return -1;
	if (why->target.pid)
		why->process = process_name(why->target.pid);
	why->start_time = (double)when_now() / NS_PER_S;
	ctx->start = clock_now();
	ctx->end = ctx->start + ctx->request.ns;
	return 0;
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
	}
	for (int i = 0; why && i < NR_STEPS; i++)
		take_step(&ctx, &step_rules[i], &why->steps[i]);
	if (why && !target_follows_tasks(&why->target))
		whose_find(&why->whose, &why->answer, topdown_main(&why->topdown), &why->profile);
	source_close(ctx.usage);
	host_free(&ctx.host);
	return why;
}

void why_free(struct why *why)
{
	if (!why)
		return;
	if (why->steps[STEP_LINES].state == STEP_DONE)
		lines_free(&why->lines);
	whose_free(&why->whose);
	waits_free(&why->waits);
	topdown_free(&why->holder);
	profile_free(&why->profile);
	topdown_free(&why->topdown);
	trend_free(&why->trend);
	free(why->process);
	free(why);
}
