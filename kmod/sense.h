/* SPDX-License-Identifier: GPL-2.0 */
/* What a slice can have counted in the time that it lasted. */
#ifndef TMA_SENSE_H
#define TMA_SENSE_H

#include "job.h"

/* Whether the counts of @slice can be true, if it took at most @tsc ticks. Any context. */
bool tma_slice_possible(const struct tma_slice *slice, const struct tma_layout *layout,
			const struct tma_pmu *pmu, u64 tsc);

/* A time in which no CPU's SLOTS can wrap: 37 minutes at 48 bits. */
u64 tma_slots_safe_ns(void);

#endif
