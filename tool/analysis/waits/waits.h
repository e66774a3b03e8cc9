/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds where threads' time goes when they do not run, who holds them up, and what that thread is
 * doing meanwhile.
 *
 * Names in the result are other people's text. Shares go from 0 to 1.
 */
#ifndef ANALYSIS_WAITS_WAITS_H
#define ANALYSIS_WAITS_WAITS_H

#include "analysis/profile/stacks.h"
#include "source/source.h"
#include "symbols/code.h"

#define WAITS_DEFAULT_TOP 10
#define WAIT_PARTIES 8 /* waiters, and holders, that a wait lists */
#define WAIT_LINKS 8
#define WAIT_CALLERS 4

/* Where in its code a thread was. All is NULL without a stack. */
struct wait_site {
	const char *function; /* the first outside the C library and the kernel's lock code */
	struct source_line source;
	uint64_t address;	   /* in its object, if the function has no name; else 0 */
	const char *user_function; /* the same in user mode, if that one is the kernel's */
	const char *callers[WAIT_CALLERS];
};

/* Threads of one name, in one function. */
struct wait_party {
	const char *process, *thread;
	pid_t pid, tid; /* one of them */
	struct wait_site site;
	double share;	/* of the wait */
	double running; /* a holder's: of its share */
	bool is_pool;	/* @thread is what their names start with, and a star */
};

/* A thread that is waited for, and what it does meanwhile. */
struct wait_link {
	struct wait_party holder;
	enum wait_kind kind; /* of its own wait; WAIT_NONE if it runs */
	const char *name;    /* of that; may be NULL */
	bool for_work, is_lock;
	/* If it runs: what this is of all the time that threads of its name ran, and that
	 * the target's did. Both are infinite or NaN for a thread outside the target.
	 */
	double of_own_running, of_all_running;
};

enum chain_end {
	CHAIN_OPEN,    /* nobody is known to be behind the last wait */
	CHAIN_RUNNING, /* the last holder runs */
	CHAIN_DEVICE,  /* it waits for a disk, the network, a timer or its quota */
	CHAIN_DEADLOCK,
	CHAIN_EXITED, /* the last lock's owner has */
};

struct wait {
	enum wait_kind kind;
	const char *name; /* a lock, a device, a cgroup or the thread waited for; or NULL */
	bool for_work;
	bool for_signal; /* it looks like that, but holds others up */
	bool is_lock;
	double seconds;
	double share; /* of the time in which the threads ran or waited, but not for work */
	double worst; /* seconds; NaN if not known */
	uint64_t ended;
	int nr_threads;	    /* but for those that wait far less than the others */
	double their_share; /* of those threads' own time */

	/* The largest first. */
	struct wait_party waiters[WAIT_PARTIES], holders[WAIT_PARTIES];
	int nr_waiters, nr_holders;

	/* The commonest way from this wait to its cause. */
	struct wait_link chain[WAIT_LINKS];
	int nr_links;
	enum chain_end end;
};

struct waits {
	struct wait_summary summary;
	double seconds;
	/* Sums over the target's threads. */
	double ran, waited, waited_for_work;

	struct wait *at; /* the costliest first; then, if asked for, the small and those for work */
	size_t nr;
	size_t nr_found;	 /* that are neither, listed or not */
	const struct wait *lead; /* the one to tell of first; NULL if none was found */

	int *of_cause; /* see waits_of_cause() */
	size_t nr_causes;

	struct notes notes;
	struct stacks *stacks; /* of those found, in microseconds; if they were asked for */
	struct names *names;   /* owns the strings */
};

/* All zeroes is the default. */
struct waits_request {
	int top;
	bool all;
	bool stacks;
};

/* Watches the workload's target for @ns, and releases its command if that is still held. */
int waits_measure(struct workload *workload, uint64_t ns, const struct waits_request *request,
		  struct waits *waits, struct error *err);
void waits_free(struct waits *waits);

/* The same in steps, for a caller that runs other sources beside these. */
#define WAITS_SOURCES 2

struct waits_job;

struct waits_job *waits_open(const struct target *target, const struct host *host,
			     const struct waits_request *request, struct error *err);
/* Takes over the sources, of which the second, for samples, may be NULL. */
struct waits_job *waits_of(struct source *source, struct source *samples,
			   const struct waits_request *request);
/* Returns how many. */
size_t waits_sources(const struct waits_job *job, struct source *sources[WAITS_SOURCES]);
void waits_take(const struct record *record, void *context); /* the job */
/* Optional: ends the source ahead of the close, for a caller whose own @sink feeds the job. */
void waits_finish(struct waits_job *job, const struct sink *sink);
void waits_close(struct waits_job *job, struct waits *waits);

#define NO_CAUSE (-1)

/* A number for what a thread has just waited for, or NO_CAUSE. */
int waits_cause(struct waits_job *job, const struct wait_thread *thread, const struct wait_on *on);
/* The listed wait that has most of that cause's time, or NULL. */
const struct wait *waits_of_cause(const struct waits *waits, int cause);

/* For JSON: "futex", "run_queue" and so on. */
const char *wait_kind_name(enum wait_kind kind);

static inline bool wait_kind_is_lock(enum wait_kind kind)
{
	return kind <= WAIT_SPINLOCK;
}

#endif
