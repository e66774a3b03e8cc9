/* SPDX-License-Identifier: GPL-2.0 */
/* One ended slice, on its way from the PMU to the sums and the history. */
#ifndef TMA_SLICE_H
#define TMA_SLICE_H

#include "../uapi/tma.h"

#define TMA_SET_NONE TMA_MAX_SETS	   /* the plan has no lanes, or has lent them */
#define TMA_SET_DROPPED (TMA_MAX_SETS + 1) /* only the always-on counts can be trusted */

struct tma_slice {
	u64 end; /* CLOCK_BOOTTIME */
	u64 ns;
	u64 metrics;		     /* PERF_METRICS, as read */
	u64 count[TMA_MAX_COUNTERS]; /* the always-on events, then the lanes that the set uses */
	u8 set;
};

#endif
