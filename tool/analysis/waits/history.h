/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the recent snapshots. Who held a lock at a snapshot is often known only later, when that
 * thread releases it, so the events are written into them before their chains are followed.
 */
#ifndef ANALYSIS_WAITS_HISTORY_H
#define ANALYSIS_WAITS_HISTORY_H

#include "analysis/waits/ledger.h"

struct seen_thread {
	struct thread_state state;
	struct cause *cause; /* NULL if it runs */
	const struct trace *trace;
	uint64_t traced_at; /* of a running thread */
	uint64_t ended;	    /* 0 if its wait has not */
	uint32_t waker;
	const struct trace *release; /* the waker's */
};

struct moment {
	struct moment *newer, *older;
	uint64_t number; /* from 1 */
	uint64_t time, owners_time;
	uint64_t ns;  /* since the one before, which it stands for */
	uint64_t age; /* since the run began */
	bool final;
	size_t nr;
	struct seen_thread threads[]; /* by tid */
};

struct wait_history {
	struct ledger *ledger;
	struct moment *oldest, *newest;
	size_t nr_moments, nr_threads;
	struct hashmap stacks;	 /* each thread's latest */
	struct wait_event taken; /* the latest on a spinlock's holder, and its stack */
	const struct trace *taker;
};

void wait_history_init(struct wait_history *history, struct ledger *ledger);
/* Takes a snapshot, a total, an event or a sample. */
void wait_history_take(struct wait_history *history, const struct record *record);
/* Follows the chains that are left, and frees it. */
void wait_history_close(struct wait_history *history);

/* NULL if it is not in the snapshot. */
struct seen_thread *moment_find(const struct moment *moment, uint32_t tid);

/* chains.c */

/* Adds to the links of every wait of the target's. */
void chains_follow(struct ledger *ledger, const struct moment *moment);

#endif
