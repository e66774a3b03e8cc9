// SPDX-License-Identifier: GPL-2.0
/*
 * Tells impossible slices. Other tools write the PMU's registers without asking perf, and a counter
 * that was zeroed reads as 2^47 events. The bounds are generous: no CPU comes near them.
 */
#include "sense.h"

#include <asm/tsc.h>

#include "event.h"

#define MAX_KHZ 10000000U
#define MIN_TSC_KHZ 100000U	 /* stands in for a rate that the kernel does not know */
#define MAX_EVENTS_PER_CYCLE 256 /* occupancy events add a queue's length at each cycle */
#define MAX_SLOTS_PER_CYCLE 12
#define SLOTS_PER_NS_SHIFT 7 /* MAX_SLOTS_PER_CYCLE at MAX_KHZ */

bool tma_slice_possible(const struct tma_slice *slice, const struct tma_layout *layout,
			const struct tma_pmu *pmu, u64 tsc)
{
	u64 most_cycles = tsc * DIV_ROUND_UP(MAX_KHZ, max(tsc_khz, MIN_TSC_KHZ));
	u64 cycles = slice->count[0], most = 0;

	for (unsigned int i = 1; i < layout->nr_always + layout->nr_lanes; i++)
		most = max(most, slice->count[i]);
	if (cycles > most_cycles || most / MAX_EVENTS_PER_CYCLE > most_cycles)
		return false;
	/* Our own code ran in the slice, in kernel mode. */
	if (!cycles && !(layout->claim[0].event.flags & TMA_EVENT_F_USER_ONLY))
		return false;
	/* When SLOTS wraps, perf restarts it and PERF_METRICS, and what they held is gone. */
	return layout->slots < 0 || cycles <= pmu->width_mask / MAX_SLOTS_PER_CYCLE;
}

u64 tma_slots_safe_ns(void)
{
	return BIT_ULL(clamp(tma_counter_bits(), 32U, 48U) - SLOTS_PER_NS_SHIFT);
}
