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

struct inquiry {
	struct why *why;
	struct watch *watch;
	struct why_request request;
	struct monitor *monitor;
	struct measure *measure; /* NULL without counters, or once they have failed */
	struct request plan;
	uint64_t start, end;
};

static uint64_t share(const struct inquiry *inquiry, double fraction)
{
	return (uint64_t)(fraction * (double)inquiry->request.ns);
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

static void stop_counting(struct inquiry *inquiry)
{
	if (inquiry->measure)
		measure_close(inquiry->measure);
	inquiry->measure = NULL;
}

static void start_counting(struct inquiry *inquiry)
{
	struct why *why = inquiry->why;
	uint64_t slice = inquiry->request.ns / SLICES_IN_ALL;

	if (slice < SHORTEST_SLICE_NS)
		slice = SHORTEST_SLICE_NS;
	inquiry->plan.slice_ns = slice < LONGEST_SLICE_NS ? slice : LONGEST_SLICE_NS;
	inquiry->measure = measure_open(inquiry->request.collector, watch_target(inquiry->watch),
					&inquiry->plan, &why->counting.error);
	why->counting.state = inquiry->measure ? STEP_DONE : STEP_FAILED;
	why->nr_plans = inquiry->measure ? 1 : 0;
}

/* What earlier rounds found still stands. */
static void give_up_counting(struct inquiry *inquiry)
{
	struct why *why = inquiry->why;

	stop_counting(inquiry);
	if (!why->topdown.nr_parts) {
		why->counting.state = STEP_FAILED;
		return;
	}
	counts_note(&why->topdown.counts[0], "Counting stopped early: %s.",
		    why->counting.error.message);
	analysis_free(&why->topdown.analyses[0]);
	analysis_init(&why->topdown.analyses[0], &why->topdown.counts[0], SCOPE_ALL);
}

static void take_stock(struct inquiry *inquiry)
{
	struct why *why = inquiry->why;
	struct error *err = &why->counting.error;
	struct reading reading;
	int failed;

	monitor_usage(inquiry->monitor, &why->usage);
	why->troubles = troubles_of(&why->usage);
	if (!inquiry->measure)
		return;
	failed = measure_read(inquiry->measure, SINCE_READ, &reading, err);
	if (!failed) {
		failed = topdown_add(&why->topdown, &reading, err);
		if (inquiry->request.with_trend)
			trend_add_latest(&why->trend, &reading);
		reading_free(&reading);
	}
	if (failed)
		give_up_counting(inquiry);
}

static bool looks_inside(const struct inquiry *inquiry)
{
	const struct why *why = inquiry->why;

	return inquiry->request.keep_going || troubles_gravity(&why->troubles) < GRAVITY_DECISIVE;
}

static bool shows_contention(const struct inquiry *inquiry)
{
	const struct analysis *analysis = topdown_main(&inquiry->why->topdown);

	return looks_inside(inquiry) && analysis && drill_contention(analysis).node != MODEL_NONE;
}

static void replan(struct inquiry *inquiry, const struct request *plan)
{
	if (plan->level == inquiry->plan.level && plan->nr_focus == inquiry->plan.nr_focus &&
	    !memcmp(plan->focus, inquiry->plan.focus, plan->nr_focus * sizeof(plan->focus[0])))
		return;
	inquiry->plan = *plan;
	if (measure_replan(inquiry->measure, &inquiry->plan, &inquiry->why->counting.error))
		give_up_counting(inquiry);
	else
		inquiry->why->nr_plans++;
}

/* Cuts the time up to @limit into @rounds, and returns the end of the first; 0 if none is left. */
static uint64_t round_end(const struct inquiry *inquiry, uint64_t limit, int rounds)
{
	uint64_t now = watch_now(), shortest = share(inquiry, SHORTEST_ROUND), length;

	if (now + shortest / 2 >= limit)
		return 0;
	length = (limit - now) / (rounds ? rounds : 1);
	if (length > share(inquiry, FIRST_ROUND))
		length = share(inquiry, FIRST_ROUND);
	if (length < shortest)
		length = shortest;
	return now + length + shortest / 2 >= limit ? limit : now + length;
}

static bool is_settled(const struct verdict *verdict)
{
	return verdict->kind == VERDICT_BOTTLENECK && !verdict->tentative;
}

/* Sets the next round up, and returns its end; 0 if counting is over. */
static uint64_t next_round(struct inquiry *inquiry)
{
	const struct analysis *analysis = topdown_main(&inquiry->why->topdown);
	uint64_t before_sampling = inquiry->end - share(inquiry, SAMPLING), until;
	bool sampling = shows_contention(inquiry);
	struct request plan = inquiry->plan;
	int rounds;

	if (!inquiry->measure || !analysis || !looks_inside(inquiry))
		return sampling ? 0 : round_end(inquiry, inquiry->end, 1);
	rounds = drill_next(analysis, &plan);
	if (sampling && !rounds && !analysis->verdict.tentative)
		return 0;
	until = round_end(inquiry, before_sampling, rounds);
	if (!until && !sampling && !rounds && is_settled(&analysis->verdict))
		until = round_end(inquiry, inquiry->end - share(inquiry, LOCATING), 1);
	else if (!until && !sampling)
		until = round_end(inquiry, inquiry->end, rounds);
	if (until)
		replan(inquiry, &plan);
	return until;
}

static void count(struct inquiry *inquiry)
{
	struct why *why = inquiry->why;
	uint64_t until = inquiry->start + share(inquiry, FIRST_ROUND);

	while (until) {
		why->ended_by = monitor_wait(inquiry->monitor, until);
		take_stock(inquiry);
		until = why->ended_by == WATCH_TIME ? next_round(inquiry) : 0;
	}
	stop_counting(inquiry);
	if (!looks_inside(inquiry)) {
		topdown_free(&why->topdown);
		why->counting.state = STEP_SKIPPED;
	}
}

/* What shows late still gets its share of time, though that overruns the whole. */
static uint64_t sampling_time(const struct inquiry *inquiry, double fraction)
{
	uint64_t now = watch_now(), least = share(inquiry, fraction - SHORTEST_ROUND);

	return now + least > inquiry->end ? least : inquiry->end - now;
}

static void sample(struct inquiry *inquiry)
{
	struct lines_request request = { .ns = sampling_time(inquiry, SAMPLING) };
	struct why *why = inquiry->why;

	if (why->ended_by != WATCH_TIME || !shows_contention(inquiry))
		return;
	if (lines_sample(inquiry->watch, &request, &why->lines, &why->sampling.error)) {
		why->sampling.state = STEP_FAILED;
		why->lines = (struct lines){ 0 };
	} else {
		why->sampling.state = STEP_DONE;
	}
	why->ended_by = watch_wait(inquiry->watch, 0);
}

static int begin(struct inquiry *inquiry, struct error *err)
{
	struct why *why = inquiry->why;
	struct timespec now;

	why->target = *watch_target(inquiry->watch);
	if (check_cpus(&why->target, err))
		return -1;
	start_counting(inquiry);
	inquiry->monitor = monitor_open(inquiry->watch, err);
	if (!inquiry->monitor || watch_release(inquiry->watch, err))
		return -1;
	if (why->target.pid)
		why->process = process_name(why->target.pid);
	clock_gettime(CLOCK_REALTIME, &now);
	why->start_time = (double)now.tv_sec + (double)now.tv_nsec / NS_PER_S;
	inquiry->start = watch_now();
	inquiry->end = inquiry->start + inquiry->request.ns;
	return 0;
}

static void conclude(struct why *why)
{
	bool sampled = why->sampling.state == STEP_DONE;

	why->seconds = why->usage.seconds + (sampled ? why->lines.summary.seconds : 0);
	why->answer = answer_of(&why->usage, &why->troubles, topdown_main(&why->topdown),
				sampled ? &why->lines : NULL);
}

static void locate(struct inquiry *inquiry)
{
	struct why *why = inquiry->why;
	struct profile_request request = { .ns = sampling_time(inquiry, LOCATING),
					   .top = LOCATED_FUNCTIONS,
					   .brief = true };

	if (why->ended_by != WATCH_TIME || why->answer.kind != ANSWER_BOTTLENECK)
		return;
	request.node = topdown_main(&why->topdown)->model->nodes[why->answer.where.node].name;
	if (profile_sample(inquiry->watch, &request, &why->profile, &why->locating.error))
		why->locating.state = STEP_FAILED;
	else
		why->locating.state = STEP_DONE;
	why->seconds += why->profile.summary.seconds;
	why->ended_by = watch_wait(inquiry->watch, 0);
}

struct why *why_investigate(struct watch *watch, const struct why_request *request,
			    struct error *err)
{
	struct why *why = xcalloc(1, sizeof(*why));
	struct inquiry inquiry = { .why = why, .watch = watch, .request = *request };

	if (!request->ns)
		inquiry.request.ns = WHY_DEFAULT_NS;
	if (begin(&inquiry, err)) {
		stop_counting(&inquiry);
		why_free(why);
		why = NULL;
	} else {
		count(&inquiry);
		sample(&inquiry);
		conclude(why);
		locate(&inquiry);
	}
	monitor_close(inquiry.monitor);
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
