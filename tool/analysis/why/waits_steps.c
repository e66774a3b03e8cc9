// SPDX-License-Identifier: GPL-2.0
/* The steps that watch the waits, and count the running thread that they lead to. */
#include <math.h>

#include "analysis/why/steps.h"

#define ONLY_RUNNER 0.8 /* of the target's running time: then its counts are that thread's */
#define LONG_DELAY_NS (5 * NS_PER_MS)
#define HOLDER_LEVEL 2
#define MOSTLY_ASLEEP 2 /* threads, for each that runs */

void waits_step_take(const struct record *record, void *ctx)
{
	waits_take(record, ((struct why_ctx *)ctx)->waits);
}

bool waits_step_is_wanted(const struct why_ctx *ctx)
{
	const struct why *why = ctx->why;

	return why->steps[STEP_WAITS].state == STEP_SKIPPED &&
	       waiting_is_likely(&why->usage, &why->troubles);
}

static int open_waits(struct why_ctx *ctx, struct error *err)
{
	ctx->waits =
		waits_open(workload_target(ctx->workload), ctx->host.nr_places ? &ctx->host : NULL,
			   &(struct waits_request){ 0 }, err);
	ctx->waits_since = clock_now();
	return ctx->waits ? 0 : -1;
}

/* Loading the BPF programs takes a while, in which a storm may pass. So its lines come first. */
void waits_step_begin(struct why_ctx *ctx)
{
	struct step *step = &ctx->why->steps[STEP_WAITS];
	const struct usage *usage = &ctx->why->usage;
	bool lines_first =
		rounds_suspect_contention(ctx) && !(usage->asleep > MOSTLY_ASLEEP * usage->running);

	if (!ctx->waits && !lines_first && waits_step_is_wanted(ctx) &&
	    open_waits(ctx, &step->error))
		step->state = STEP_FAILED;
}

bool waits_step_is_begun(const struct why_ctx *ctx)
{
	return ctx->waits;
}

/* They have had most of their time beside the counters, as a rule. */
enum step_state waits_step_finish(struct why_ctx *ctx, uint64_t ns __attribute__((unused)),
				  struct error *err)
{
	uint64_t left = clock_until(ctx->waits_since + share(ctx, WAITING));
	struct sink sink = { .record = waits_step_take, .context = ctx };
	struct source *sources[WAITS_SOURCES];
	uint64_t began = clock_now();
	int result = 0;

	if (left && workload_state(ctx->workload) == WAKE_TIME)
		result = source_run(sources, waits_sources(ctx->waits, sources), ctx->workload,
				    left, &sink, err);
	ctx->why->seconds += (double)(clock_now() - began) / NS_PER_S;
	waits_close(ctx->waits, &ctx->why->waits);
	ctx->waits = NULL;
	return result ? STEP_FAILED : STEP_DONE;
}

enum step_state waits_step_take_late(struct why_ctx *ctx, uint64_t ns, struct error *err)
{
	return open_waits(ctx, err) ? STEP_FAILED : waits_step_finish(ctx, ns, err);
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

const struct run_delay *why_worst_delay(const struct why *why)
{
	const struct run_delay *delay = &why->waits.summary.worst_delay;

	return delay->ns && target_follows_tasks(&why->target) ? delay : NULL;
}

/* It hardly moves a mean. But beside a lock, a disk or a quota it is only an aside. */
bool why_tells_of_delay(const struct why *why)
{
	const struct answer *answer = &why->answer;

	return why_worst_delay(why) && why_worst_delay(why)->ns >= LONG_DELAY_NS &&
	       (answer->kind == ANSWER_TROUBLE ?
			answer->trouble == TROUBLE_IDLE || answer->trouble == TROUBLE_RUN_QUEUE :
			answer->kind != ANSWER_WAIT && answer->kind != ANSWER_CONTENTION);
}

bool holder_step_is_wanted(const struct why_ctx *ctx)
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
enum step_state holder_step_count(struct why_ctx *ctx, uint64_t ns, struct error *err)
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
