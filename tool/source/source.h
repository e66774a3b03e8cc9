/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to counts and samples, live or from a file. A command says what it wants in a spec,
 * source_open() chooses who serves it, and source_run() hands the data to a sink.
 */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include <errno.h>
#include <poll.h>

#include "os/containers.h"
#include "os/host.h"
#include "os/usage.h"
#include "os/workload.h"
#include "source/branch_trace.h"
#include "source/call_request.h"
#include "source/record.h"
#include "source/recorded_host.h"
#include "source/sample_summary.h"
#include "topdown/counts/interval.h"
#include "topdown/plan/request.h"

enum source_data {
	/* Counts that are there already: a file's, or this host's since the start or in @when. */
	SOURCE_COLLECTED,
	SOURCE_HISTORY, /* the same, but never as one total: interval by interval */
	SOURCE_FOLLOW,	/* the standing collection's from now on, an interval each step */
	/*
	 * Counts of our own, from now on: an interval each step, and one at the end of each run.
	 * The standing collection lends its counters, and gets them back even if we are killed.
	 */
	SOURCE_MEASURE,
	SOURCE_SAMPLES,
	SOURCE_USAGE, /* the kernel's statistics, at the end of each run */
	SOURCE_TRACE, /* of a perf.data: its records, and after them source->trace */
	SOURCE_WAITS, /* the records of source/wait.h, from its opening to source_finish() */
};

enum collector {
	COLLECTOR_AUTO, /* the module if it can; for a process, see measure_prefers_module() */
	COLLECTOR_MODULE,
	COLLECTOR_PERF,
};

/* What SOURCE_FOLLOW does if no collection is running. */
enum if_none {
	IF_NONE_FAIL, /* though it waits for one that is paused or stopped */
	IF_NONE_MEASURE,
	IF_NONE_START,
};

enum smt {
	SMT_UNKNOWN,
	SMT_OFF,
	SMT_ON,
};

/* What the user knows of the host, for files that do not say. */
struct file_hints {
	const char *model;
	enum smt smt;
	double tsc_hz;
	bool bottlenecks; /* no fact, but a wish: give that view too, from whatever was counted */
};

struct sample_request {
	enum sample_basis basis;
	const char *node; /* BASIS_NODE: its name */
	int callers;	  /* how deep the call chains go */
	enum {
		BRANCHES_NEVER,
		BRANCHES_IF_TELLING, /* for a node that is about them */
		BRANCHES_ALWAYS,
	} branches;
	size_t memory;	   /* for buffers */
	bool rough;	   /* many samples matter more than the very instruction */
	const char *event; /* BASIS_EVENT: its name in the file; NULL for the most telling */
};

/* A cache line whose writers are wanted. */
struct line_watch {
	uint64_t address;   /* of its most telling byte, as its users see it */
	uint64_t ns;	    /* for all of the line */
	struct cpuset cpus; /* that were seen to use it */
};

/* All zeroes is what the standing collection has counted since its start. */
struct source_spec {
	enum source_data data;

	/* A file, a directory of recordings, or "-"; NULL for this host. Samples are perf's. */
	const char *path;
	struct file_hints hints;
	struct when when;	  /* SOURCE_FOLLOW begins when.last_ns ago */
	enum key_kind keys;	  /* the counts must be split so */
	struct key_filter filter; /* for window_sum_read() */

	struct target target;
	const struct host
		*host; /* for counts of our own and samples, if it has been read already */
	enum collector collector;
	/*
	 * What to count, if it comes to that; with it, perf stands in where the module cannot be
	 * used. SOURCE_MEASURE without it counts nothing, and keeps the module off the counters.
	 */
	const struct request *counts;
	const struct sample_request *samples;
	bool idle_stacks; /* SOURCE_WAITS: even those of threads that plainly wait for work */
	/* With live counts of CPUs, and SOURCE_USAGE: read the memory controllers too. */
	bool traffic;
	/* SOURCE_WAITS: it times these calls of a process, and sees only the waits within them. */
	const struct call_request *calls;
	enum if_none if_none;
	uint64_t step_ns;
	uint64_t for_ns; /* counts from now on end after this long; 0 is never */
	/* SOURCE_FOLLOW, for a recorder: on whole seconds of the day, and with any keys. */
	bool to_record;
	int64_t resume;	       /* if not 0, it begins with the history since this time, */
	int64_t resume_booted; /* by a clock on which this boot began then; 0 for the present one */
};

/*
 * It needs a member for each kind of data that its sources give. What they get is borrowed for the
 * call; they return 0, or -1 to fail.
 */
struct sink {
	interval_visitor *interval;
	void (*record)(const struct record *record, void *context);
	void (*usage)(const struct usage *usage, void *context);
	/* Optional: after each turn of the loop. It may also return SINK_ENOUGH, which ends the
	 * run. */
	int (*turn)(bool last, void *context, struct error *err);
	void *context;
};

#define SINK_ENOUGH 1

struct source;

struct source_ops {
	/* Optional: at the start of each run, once a command has been released. */
	void (*start)(struct source *source);
	/*
	 * Hands over what is complete, or with @last all that there is, and sets source->due.
	 * Returns 1 if more can come, 0 at the end, or -1.
	 */
	int (*drain)(struct source *source, bool last, const struct sink *sink, struct error *err);
	/* Optional: see source_replan() and source_yield(). */
	int (*replan)(struct source *source, const struct request *request, struct error *err);
	void (*yield)(struct source *source);
	void (*close)(struct source *source);
	/* Optional: see source_watch(). */
	bool (*watch)(struct source *source, const struct line_watch *line);
	/* For waits: see source_finish() and source_name_wait(). */
	void (*finish)(struct source *source, const struct sink *sink);
	char *(*name_wait)(struct source *source, const struct wait_on *on, pid_t pid);
	/* For traced calls: see source_snapshot() and source_hurry_calls(). */
	void (*snapshot)(struct source *source, const struct timed_call *call,
			 struct branch_trace *trace);
	void (*hurry_calls)(struct source *source, uint64_t ns);
};

/* Where samples come from. Counts carry their own model and places. */
struct machine {
	struct model *model; /* a reference; NULL if there is none, or no PMU */
	int nr_places;
	const struct cpu_place *places;
	const struct recorded_host *recorded; /* NULL if it is this host, now */
};

static inline int machine_sockets(const struct machine *machine)
{
	struct cpuset sockets = { 0 };

	for (int cpu = 0; cpu < machine->nr_places; cpu++)
		cpuset_add(&sockets, machine->places[cpu].socket);
	return cpuset_count(&sockets);
}

/* How the waits were seen, and what that cost. */
struct wait_summary {
	bool traced;	     /* by BPF; otherwise only by reading /proc */
	bool kernel_locks;   /* the kernel has their tracepoints */
	uint64_t start, end; /* by clock_now() */
	uint64_t snapshots, stacks;
	uint64_t cpu_ns;  /* that the tool spent on them */
	uint64_t lost_ns; /* of waiting, which found no room in the totals */
	uint64_t lost_records, untracked_threads;
	struct run_delay worst_delay; /* that ended; all zeroes if none is known */
};

/* The first member of each backend's own struct. */
struct source {
	const struct source_ops *ops;
	/* When to drain it next, by clock_now(); or sooner, if one of these is ready. */
	uint64_t due;
	struct pollfd *fds;
	size_t nr_fds;
	bool ended;
	uint64_t replan_ns;   /* about how long source_replan() takes, where that is long */
	struct source *lease; /* keeps the module off its counters */
	struct containers *containers; /* names the cgroups in live counts */

	struct machine machine;
	struct sample_summary samples; /* complete after the run; see summary_move() */
	struct wait_summary waits;
	struct call_summary calls;
	struct branch_trace trace;
	bool watching;	    /* see source_watch() */
	struct notes notes; /* on all its counts, as of the last drain */
	bool recorded;	    /* its intervals are of the past, and time between them is a gap */
	struct span window; /* then the time that was asked for, or else all that there is */
	int64_t grain;	    /* its user may set it: intervals can come joined, up to this length */
	bool standing;	    /* it reads the collection of "tmactl start", */
	bool has_gaps;	    /* and is a total that lacks whole seconds of it; */
	bool paused;	    /* which is paused or stopped, */
	bool started;	    /* or which it started itself, and stops at the close */
	bool lent;	    /* another command has some of its counters */
	unsigned int replans; /* how often it has moved on to another such collection */
};

/* Of @spec, only the strings are kept. Says on standard error if perf stands in for the module. */
struct source *source_open(const struct source_spec *spec, struct error *err);
/* Takes NULL. */
void source_close(struct source *source);

/* Closes a live source, whose counters others may want. A file's stays, to describe its host. */
static inline void source_end(struct source **source)
{
	if ((*source)->machine.recorded)
		return;
	source_close(*source);
	*source = NULL;
}

/*
 * Releases the workload's command, if that is held, and drains the sources until @ns have passed,
 * the workload ends, a signal comes or all are at their end. Counting goes on between runs. Without
 * a @workload, signals act as usual.
 */
int source_run(struct source *const *sources, size_t nr, struct workload *workload, uint64_t ns,
	       const struct sink *sink, struct error *err);

/* One turn of that, for a caller that does its own waiting. */
int source_drain(struct source *source, bool last, const struct sink *sink, struct error *err);

/* Has counts of our own start afresh with @request. After a failure, nothing is being counted. */
int source_replan(struct source *source, const struct request *request, struct error *err);
/* Hands back any counters of our own until the next source_replan(), which leaves a gap. */
void source_yield(struct source *source);

/*
 * Has a source of BASIS_ACCESSES give every write to a line as MEM_WATCHED, for a while and up to a
 * limit, and sample the stores of its users harder. It is source->watching until that is over.
 * Returns false if it cannot.
 */
bool source_watch(struct source *source, const struct line_watch *line);

/* Ends a source of waits, which hands over the rest, and the waits that are still open. */
void source_finish(struct source *source, const struct sink *sink);
/*
 * The disk, the cgroup or the kernel's nameless lock that a thread of @pid waits for. It is other
 * people's text, which the caller frees; or NULL.
 */
char *source_name_wait(struct source *source, const struct wait_on *on, pid_t pid);

/*
 * These two are for a source whose calls.is_traced. This copies what the trace still has of a call
 * that has just been handed over. The caller frees @trace.
 */
void source_snapshot(struct source *source, const struct timed_call *call,
		     struct branch_trace *trace);
/* From now on, a call that takes more than @ns is handed over at once. */
void source_hurry_calls(struct source *source, uint64_t ns);

/* Whether a source failed because the module cannot be used here, or by this user. */
static inline bool module_is_lacking(const struct error *err)
{
	return err->code == ENOPKG || err->code == EPERM || err->code == ENODEV ||
	       err->code == EOPNOTSUPP;
}

/* Fails if the module was @asked for, and cannot be had. */
int collector_require(enum collector asked, struct error *err);
/* Says in one line if the module is absent. For CPUs, source_open() does that itself. */
void collector_announce(enum collector asked);

#endif
