/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides one CPU's open slice among the keys that ran in it. On that CPU, not preemptible.
 *
 * A run lasts from one change of owner to the next. While those are few, the counters are read at
 * each. Beyond that, most runs are only timed. Their counts gather in a pool, which is divided at
 * the slice's end by each owner's time, and by its rates in the runs that were read: its samples.
 * Times are ticks of the TSC.
 */
#ifndef TMA_OWNERS_H
#define TMA_OWNERS_H

#include <linux/hash.h>
#include <linux/random.h>

#include "compat.h"
#include "keys.h"
#include "share.h"

#define TMA_OWNERS 64
#define TMA_OWNER_BITS 7 /* of their hash table, which is thus at most half full */

struct tma_owner {
	struct tma_identity tag;
	u64 unread;	 /* the time of its runs in the pool */
	u64 sample_time; /* and of its samples */
	u32 samples;
	struct tma_key key;
	u64 estimated; /* of the cycles in @share */
	struct tma_share share, sample;
};

struct tma_owners {
	struct tma_owner *running;
	u64 since;	    /* it has run, or the counters were read */
	u64 window;	    /* the busy time of the other runs since they were */
	bool mixed;	    /* there has been such a run */
	unsigned int reads; /* so many changes to come are read, */
	u64 due;	    /* and the first from this time on */
	u64 long_run;	    /* one of this length is read as it ends */
	unsigned int changes;
	u8 place[1 << TMA_OWNER_BITS]; /* by hash: 1 + an index into @owner, or 0 */

	struct tma_keys *keys;
	const struct tma_plan *plan;
	struct rnd_state random;
	struct tma_share pool;
	u64 pool_time; /* busy */
	unsigned int nr;
	struct tma_owner owner[TMA_OWNERS];
};

#define for_each_owner(each, owners)                                                            \
	for (struct tma_owner *each = (owners)->owner; (each) < (owners)->owner + (owners)->nr; \
	     (each)++)

/* The idle task is an owner apart from the rest of its key, since it counts little in its time. */
static inline struct tma_identity tma_owner_tag(enum tma_by by, struct task_struct *task)
{
	return task->pid ? tma_identify(by, task) : (struct tma_identity){};
}

static inline bool tma_owner_is(const struct tma_owner *owner, struct tma_identity tag)
{
	return tag.id == owner->tag.id && tag.born == owner->tag.born;
}

static inline bool tma_owner_is_idle(const struct tma_owner *owner)
{
	return !owner->tag.id;
}

/* Where the owner of @tag is listed, or would be. */
static inline u8 *tma_owners_place(struct tma_owners *owners, struct tma_identity tag)
{
	u32 at = hash_32(tag.id, TMA_OWNER_BITS);

	while (owners->place[at] && !tma_owner_is(&owners->owner[owners->place[at] - 1], tag))
		at = (at + 1) % ARRAY_SIZE(owners->place);
	return &owners->place[at];
}

/*
 * Ends the present run at @now without a reading, and begins one of @tag; unless a reading is due.
 */
static __always_inline bool tma_owners_pass(struct tma_owners *owners, struct tma_identity tag,
					    u64 now)
{
	struct tma_owner *last = owners->running;
	u64 ran = now - owners->since;
	u8 place;

	if (owners->reads || now >= owners->due || ran >= owners->long_run)
		return false;
	place = *tma_owners_place(owners, tag);
	if (!place || !owners->owner[place - 1].samples)
		return false;
	last->unread += ran;
	owners->window += tma_owner_is_idle(last) ? 0 : ran;
	owners->mixed = true;
	owners->changes++;
	owners->since = now;
	owners->running = &owners->owner[place - 1];
	return true;
}

void tma_owners_init(struct tma_owners *owners, struct tma_keys *keys, const struct tma_plan *plan);

/* Takes @part, which was counted since the last reading, and which the current task ends @now. */
void tma_owners_charge(struct tma_owners *owners, const struct tma_slice *part, u64 now);
/* After that: begins a run of @task. The open slice is one of @set. */
void tma_owners_hand_over(struct tma_owners *owners, struct task_struct *task, u8 set);

/* Adds every share to its key, as a slice of @set. */
void tma_owners_close(struct tma_owners *owners, u8 set);
/* Forgets any shares, and begins a slice of the current task at @now. */
void tma_owners_open(struct tma_owners *owners, u64 now);

/* pool.c */

/* Adds all of the pool to the owners' shares. */
void tma_pool_divide(struct tma_owners *owners);

#endif
