/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of some of a slice, and their arithmetic. Any context. */
#ifndef TMA_SHARE_H
#define TMA_SHARE_H

#include <linux/kernel.h>

#include "slice.h"

struct tma_share {
	u64 count[TMA_MAX_COUNTERS];
	u64 metrics[TMA_METRICS]; /* in slots */
};

/* @part has @counters, of which @slots, unless that is -1, is the one with PERF_METRICS. */
void tma_share_add(struct tma_share *share, const struct tma_slice *part, unsigned int counters,
		   int slots);
void tma_share_merge(struct tma_share *share, const struct tma_share *more);
/* Moves to @to what @like would have in @time, given that it took @like_time; or all there is. */
void tma_share_move(struct tma_share *to, struct tma_share *from, const struct tma_share *like,
		    u64 time, u64 like_time);
/* Empties @share into @slice, as if it had been read in one go. */
void tma_share_take(struct tma_share *share, struct tma_slice *slice, int slots);

/* So large that no count reaches it, and so small that many can be added. */
#define TMA_SCALED_MAX BIT_ULL(55)

/* @value * @by / @over, up to TMA_SCALED_MAX. 0 if @over is. */
static inline u64 tma_scale(u64 value, u64 by, u64 over)
{
	u64 low, high;

	asm("mulq %3" : "=a"(low), "=d"(high) : "a"(value), "rm"(by) : "cc");
	/* The division would fault. */
	if (high >= over)
		return over ? TMA_SCALED_MAX : 0;
	asm volatile("divq %2" : "+a"(low), "+d"(high) : "rm"(over) : "cc");
	return low < TMA_SCALED_MAX ? low : TMA_SCALED_MAX;
}

#endif
