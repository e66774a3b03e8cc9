/* SPDX-License-Identifier: GPL-2.0 */
/* Sums over slices: all that the tool needs for estimates and their intervals. */
#ifndef TMA_SUMS_H
#define TMA_SUMS_H

#include "plan.h"

/* Its owner says what guards it. Products take 128 bits; 64 last the sums for decades. */
struct tma_sums {
	u64 held_ns;
	u64 slices;
	u64 dropped;
	u64 lent;      /* slices in which another plan had the lanes */
	u64 estimated; /* of a key: the cycles in runs that were not read by themselves, */
	u64 samples;   /* and the runs that were, in the same slices */
	u64 always[TMA_MAX_COUNTERS];
	u64 metrics[TMA_METRICS];
	u64 word[]; /* for each set, at its offset: its slices, its columns' sums, their products */
};

static inline unsigned int tma_set_words(unsigned int columns, bool products)
{
	return 1 + columns + (products ? columns * (columns + 1) : 0);
}

static inline size_t tma_sums_size(const struct tma_plan *plan)
{
	return sizeof(struct tma_sums) + plan->words * sizeof(u64);
}

void tma_metrics_add(u64 *sums, u64 slots, u64 metrics);

/* These add the counts of @slice, but not its time. The second also counts it. Any context. */
void tma_sums_add_always(struct tma_sums *sums, const struct tma_plan *plan,
			 const struct tma_slice *slice);
void tma_sums_add_lanes(struct tma_sums *sums, const struct tma_plan *plan,
			const struct tma_slice *slice);

static inline void tma_sums_add(struct tma_sums *sums, const struct tma_plan *plan,
				const struct tma_slice *slice)
{
	tma_sums_add_always(sums, plan, slice);
	tma_sums_add_lanes(sums, plan, slice);
}

void tma_sums_merge(struct tma_sums *sums, const struct tma_sums *more,
		    const struct tma_plan *plan);

/*
 * A slice much longer than planned is one through which its CPU slept. Its time counts where it
 * passed, even before the slice ends; that of any other slice goes with its counts.
 */
static inline bool tma_slept_through(const struct tma_plan *plan, u64 ns)
{
	return plan->ticks && ns > 4 * tma_plan_slice_ns(plan);
}

#endif
