/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures each call of a function, and finds why the slow ones are slow by comparing them with
 * median ones. The probes' own cost is taken off every figure. Names are other people's text.
 */
#ifndef ANALYSIS_LATENCY_LATENCY_H
#define ANALYSIS_LATENCY_LATENCY_H

#include "analysis/latency/distribution.h"
#include "analysis/latency/trace/call_paths.h"
#include "analysis/waits/waits.h"

#define LATENCY_DEFAULT_TOP 5
#define LATENCY_MAX_TOP 1000
#define LATENCY_DEFAULT_BUDGET 5 /* percent */
#define SLOW_FACTOR 2		 /* a slow call takes so many times the median */
#define MOST_ROOTS 6

enum call_measure {
	MEASURE_NS,
	MEASURE_CYCLES,
	MEASURE_INSTRUCTIONS,
	NR_MEASURES,
};

/* Why a call took longer than a median one. The first are the values of enum call_part. */
enum slowness {
	SLOW_PREEMPTED = PART_PREEMPTED,
	SLOW_THROTTLED = PART_THROTTLED,
	SLOW_BLOCKED = PART_BLOCKED,
	SLOW_WAKING = PART_WAKING,
	SLOW_FAULTS = PART_FAULTS,
	SLOW_INTERRUPTS = PART_INTERRUPTS,
	SLOW_WORK = NR_CALL_PARTS,
	SLOW_STALLS,
	SLOW_SIBLING,
	SLOW_CLOCK,
	SLOW_CLOCK_OR_HOST, /* a guest cannot tell a lower frequency from stolen time */
	SLOW_ON_CPU,	    /* without counts, that is all that is known */
	NR_SLOWNESSES,
	NOT_SLOW = NR_SLOWNESSES,
};

/* Of one call, or the mean of several. NaN where not known. */
struct call_figures {
	double measures[NR_MEASURES];
	double part_ns[NR_CALL_PARTS];
	double own_ns;			     /* the rest of the time, */
	double own_cycles, own_instructions; /* and its share of the counts */
	double faults, major_faults, interrupts;
	double sibling; /* the share of its time on a CPU in which the other thread was busy */
};

struct blame {
	enum slowness slowness;
	/* A thread, a lock, a device, an interrupt, a node, a cgroup or an idle state; or NULL. */
	const char *by;
	const char *process; /* if that is a thread */
	pid_t pid;
	const struct wait *wait; /* if it slept; may be NULL even so */
};

/* The slow calls that have one cause. */
struct tail_cause {
	struct blame blame; /* of most of them */
	double blamed;	    /* that share */
	double share;	    /* of the slow calls */
	struct call_figures mean;
};

struct worst_call {
	int64_t began; /* in nanoseconds since the epoch; if recorded, by perf's clock */
	const char *process, *thread;
	pid_t pid, tid;
	int cpu;
	struct call_figures figures;
	struct blame blame;
};

/* In percent of the slots. */
struct root_shares {
	const struct model_node *node;
	double median, slow; /* of the calls that are slow for their stalls; NaN without any */
};

struct latency {
	const char *function, *file;
	const char *until; /* NULL for a function's calls */
	bool recorded;	   /* the calls are from the trace in that file, and no probe had a part */
	enum call_ending ending;
	struct call_summary summary;
	double seconds;
	size_t nr_threads;
	struct distribution distributions[NR_MEASURES];
	uint64_t nr_slow;     /* calls; an estimate if there were very many */
	bool constant_cycles; /* if they were counted */
	bool ends_at_jumps;   /* some calls go on in another function, whose time is left out */
	bool has_gaps;	      /* its trace */
	bool target_ended;    /* a running process, before the time was up */
	bool below_noise;     /* the 99th percentile is slow, but by less than the probes' cost */

	struct call_figures median;
	struct tail_cause causes[NR_SLOWNESSES]; /* the largest first; none for an even function */
	int nr_causes;
	struct blame blame; /* the first cause's; unknown for a tail below the noise */
	struct root_shares roots[MOST_ROOTS];
	int nr_roots;
	struct worst_call *worst; /* the slowest first */
	size_t nr_worst;
	struct call_traces traces;

	struct model *model; /* of the roots */
	struct waits waits;  /* within the calls */
	struct notes notes;
	struct names *names;
};

struct latency_request {
	const char *function, *until;
	int top, budget; /* in percent */
	bool trace;
};

/* Watches the workload's process for @ns, and releases its command. */
int latency_measure(struct workload *workload, const struct target_options *target, uint64_t ns,
		    const struct latency_request *request, struct latency *latency,
		    struct error *err);
/* Of a perf.data with Intel PT. Of the @target, it heeds the process. */
int latency_read(const char *path, const struct target *target,
		 const struct latency_request *request, struct latency *latency, struct error *err);
void latency_free(struct latency *latency);

/* For JSON: "preempted", "more_work" and so on; NULL for NOT_SLOW. */
const char *slowness_name(enum slowness slowness);

#endif
