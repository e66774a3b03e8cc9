/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The investigation behind "tmactl why": the kernel's statistics, top-down, the waits, the
 * contended lines, and an answer.
 */
#ifndef ANALYSIS_WHY_WHY_H
#define ANALYSIS_WHY_WHY_H

#include "analysis/profile/profile.h"
#include "analysis/trend.h"
#include "analysis/why/answer.h"
#include "analysis/why/bus.h"
#include "analysis/why/whose.h"
#include "os/workload.h"
#include "source/source.h"
#include "topdown/tree/topdown.h"
#include "util/clock.h"

#define WHY_DEFAULT_NS (5 * NS_PER_S)
#define WHY_WORTH_WATCHING 0.01 /* of the time: lesser lines get no watchpoints */

/* All zeroes is the default. */
struct why_request {
	uint64_t ns;
	enum collector collector;
	bool with_trend;
	bool keep_going; /* on to top-down, even if the kernel's statistics have the answer */
	bool no_watchpoints;
};

enum step_state {
	STEP_SKIPPED,
	STEP_DONE,
	STEP_FAILED, /* the machine cannot do it, or we may not: see its error */
};

/* In the order in which they are taken. */
enum why_step {
	STEP_TOP_DOWN, /* with the kernel's statistics beside it */
	STEP_WAITS,    /* begins beside the first, or else comes after the lines */
	STEP_LINES,
	STEP_HOLDER,  /* top-down of the running thread that a lock's waiters wait for */
	STEP_PROFILE, /* of the bottleneck, of contention that no line explains, or by the clock */
	NR_STEPS,
};

struct step {
	const char *name; /* in JSON */
	enum step_state state;
	struct error error;
};

struct why {
	struct target target; /* its strings are the workload's */
	char *process;	      /* the name of target.pid, which is other people's text; or NULL */
	double start_time, seconds; /* those in which the target was watched, */
	double overhead;	    /* and the others of the run */
	enum wake ended_by;

	struct usage usage;
	struct troubles troubles;

	struct step steps[NR_STEPS];
	struct topdown topdown;
	struct trend trend; /* its rounds */
	int nr_plans;
	struct cpuset polled; /* busy CPUs whose counts include an idle loop that polls */

	struct waits waits;
	struct topdown holder;

	struct lines lines;

	struct profile profile;

	struct answer answer;
	struct whose whose;
	struct bus bus;
	bool waits_for_memory; /* the answer is a bottleneck that a full bus can cause */
};

/*
 * Investigates the workload's target, and releases its command if that is held. It returns when the
 * time is up, the target ends or a signal comes. The counters are leased, so a standing collection
 * gets them back whatever happens. A step that fails is part of the result: NULL means that there
 * was nothing to look at. For the whole machine, open the workload with zeroed options.
 */
struct why *why_investigate(struct workload *workload, const struct why_request *request,
			    struct error *err);
void why_free(struct why *why);

/* Of the running thread behind the answer's wait; NULL if that is not known. */
const struct breakdown *why_holder(const struct why *why);
/* The longest wait for a CPU of a process or a cgroup, or NULL if none is known. */
const struct run_delay *why_worst_delay(const struct why *why);
/* Whether that belongs in the verdict. */
bool why_tells_of_delay(const struct why *why);

#endif
