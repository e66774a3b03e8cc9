// SPDX-License-Identifier: GPL-2.0
/* Takes the steps against the clock. */
#include "analysis/why/why.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/why/steps.h"
#include "os/host.h"
#include "os/process.h"
#include "util/alloc.h"

#define LOCATED_FUNCTIONS 5

static bool needs_lines(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	/* No line could outweigh a wait that holds back more threads than run. */
	return rounds_suspect_contention(ctx) &&
	       (ctx->request.keep_going ||
		!waiting_leader(&why->waits, &why->usage, &why->troubles, 1));
}

static enum step_state sample_lines(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	uint64_t waits = waits_step_is_wanted(ctx) ? share(ctx, WAITING) : 0;
	uint64_t after = waits + rounds_time_after_lines(ctx),
		 least = share(ctx, SAMPLING - SHORTEST_ROUND);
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
	enum why_step step;
	const char *name;
	double share; /* of the whole time: for the first step that of its first round */
	bool (*is_wanted)(const struct why_ctx *ctx); /* by what is known so far; NULL: always */
	enum step_state (*take)(struct why_ctx *ctx, uint64_t ns, struct error *err);
	bool begun; /* it has a result even if the target has ended since */
} step_rules[] = {
	{ STEP_TOP_DOWN, "top_down", FIRST_ROUND, NULL, rounds_run, true },
	{ STEP_WAITS, "waits", WAITING, waits_step_is_begun, waits_step_finish, true },
	{ STEP_LINES, "lines", SAMPLING, needs_lines, sample_lines, false },
	{ STEP_WAITS, "waits", WAITING, waits_step_is_wanted, waits_step_take_late, false },
	{ STEP_HOLDER, "holder", LOCATING, holder_step_is_wanted, holder_step_count, false },
	{ STEP_PROFILE, "profile", LOCATING, lacks_code, locate, false },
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
	struct source_spec usage = { SOURCE_USAGE, .traffic = true };
	struct why *why = ctx->why;

	why->target = *workload_target(ctx->workload);
	/* Without sysfs, the kernel's statistics are still worth having. */
	if (host_read(&ctx->host, err) ? cpuset_count(&why->target.cpus) :
					 host_require_cpus(&ctx->host, &why->target.cpus, err))
		return -1;
	ctx->ceilings = bus_ceilings_load(BUS_CEILINGS_DIR);
	/* It takes a counter, and says who fills the bus only if that can be known to be full. */
	ctx->plan.traffic = ctx->ceilings.nr && target_follows_tasks(&why->target);
	rounds_begin(ctx);
	usage.target = why->target;
	usage.host = ctx->host.nr_places ? &ctx->host : NULL;
	ctx->usage = source_open(&usage, err);
	if (!ctx->usage || workload_release(ctx->workload, err))
		return -1;
	if (why->target.pid)
		why->process = process_name(why->target.pid);
	why->start_time = (double)when_now() / NS_PER_S;
	ctx->start = clock_now();
	ctx->end = ctx->start + ctx->request.ns;
	return 0;
}

/* The target's, or for CPUs that of the cgroup which causes most. NaN if it is not known. */
static double suspect_traffic(const struct why *why, const struct breakdown *breakdown)
{
	const struct row *row = why->whose.leaders.traffic.row;

	if (!breakdown)
		return NAN;
	if (target_follows_tasks(&why->target))
		row = breakdown->whole;
	return row ? 1e9 * row_traffic(breakdown->model, row) : NAN;
}

static void judge_bus(const struct why_ctx *ctx)
{
	struct why *why = ctx->why;
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	struct bus_evidence evidence = { &why->usage.traffic, &ctx->ceilings,
					 .suspect = suspect_traffic(why, breakdown) };

	if (!target_follows_tasks(&why->target))
		evidence.near = host_sockets_of(&ctx->host, &why->answer.where.cpus);
	why->bus = bus_judge(&evidence);
	/* Among many that share the blame, the first is no bystander. */
	if (why->bus.filler == FILLER_OTHERS && !target_follows_tasks(&why->target))
		why->bus.filler = FILLER_UNKNOWN;
	why->waits_for_memory =
		why->answer.kind == ANSWER_BOTTLENECK &&
		breakdown->model->nodes[why->answer.where.node].traits & TRAIT_MEMORY_BUS;
}

struct why *why_investigate(struct workload *workload, const struct why_request *request,
			    struct error *err)
{
	struct why *why = xcalloc(1, sizeof(*why));
	struct why_ctx ctx = { .why = why, .workload = workload, .request = *request };
	uint64_t began = clock_now();

	if (!request->ns)
		ctx.request.ns = WHY_DEFAULT_NS;
	if (begin(&ctx, err)) {
		rounds_stop_counting(&ctx);
		why_free(why);
		why = NULL;
	}
	for (size_t i = 0; why && i < ARRAY_SIZE(step_rules); i++)
		take_step(&ctx, &step_rules[i], &why->steps[step_rules[i].step]);
	if (why && !target_follows_tasks(&why->target))
		whose_find(&why->whose, &why->answer, topdown_main(&why->topdown), &why->profile);
	if (why)
		judge_bus(&ctx);
	source_close(ctx.usage);
	host_free(&ctx.host);
	if (why)
		why->overhead = fmax((double)(clock_now() - began) / NS_PER_S - why->seconds, 0);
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
