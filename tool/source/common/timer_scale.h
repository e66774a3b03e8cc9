/* SPDX-License-Identifier: GPL-2.0 */
/* From a trace's timer to nanoseconds, by the fields of perf_event_mmap_page. */
#ifndef SOURCE_COMMON_TIMER_SCALE_H
#define SOURCE_COMMON_TIMER_SCALE_H

#include <stdint.h>

struct timer_scale {
	uint64_t shift, mult, zero;
	uint64_t cycles, mask; /* the mask is 0 unless the timer is short */
};

static inline uint64_t timer_scale_ns(const struct timer_scale *scale, uint64_t ticks)
{
	if (scale->mask)
		ticks = scale->cycles + ((ticks - scale->cycles) & scale->mask);
	return scale->zero +
	       (uint64_t)((unsigned __int128)ticks * scale->mult >> scale->shift % 64);
}

#endif
