/* SPDX-License-Identifier: GPL-2.0 */
/* Divides one CPU's open slice among the keys that ran in it. On that CPU, not preemptible. */
#ifndef TMA_OWNERS_H
#define TMA_OWNERS_H

#include "keys.h"

#define TMA_OWNERS 32

/* Some of a slice. */
struct tma_share {
	u64 count[TMA_MAX_COUNTERS];
	u64 metrics[TMA_METRICS]; /* in slots */
};

/* @part has @counters, of which @slots, unless that is -1, is the one with PERF_METRICS. */
void tma_share_add(struct tma_share *share, const struct tma_slice *part, unsigned int counters,
		   int slots);
/* Empties @share into @slice, as if it had been read in one go. */
void tma_share_take(struct tma_share *share, struct tma_slice *slice, int slots);

struct tma_owners {
	struct tma_keys *keys;
	const struct tma_plan *plan;
	struct tma_identity identity; /* of who is running, */
	struct tma_key key;	      /* and its key */
	u32 present;		      /* a bit for each owner in use */
	struct {
		struct tma_key key;
		struct tma_share share;
	} owner[TMA_OWNERS];
};

static inline bool tma_owners_is(const struct tma_owners *owners, struct tma_identity identity)
{
	return identity.id == owners->identity.id && identity.born == owners->identity.born;
}

/* From now on, counts are those of @task, which has @identity. */
void tma_owners_hand_over(struct tma_owners *owners, struct tma_identity identity,
			  struct task_struct *task);
/* Gives @part, which the current task has just ended, to the present owner. */
void tma_owners_charge(struct tma_owners *owners, const struct tma_slice *part);
/* Adds every share to its key, as a slice of @set. */
void tma_owners_close(struct tma_owners *owners, u8 set);
void tma_owners_discard(struct tma_owners *owners);

#endif
