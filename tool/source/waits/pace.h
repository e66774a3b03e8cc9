/* SPDX-License-Identifier: GPL-2.0 */
/* When to take the next snapshot. */
#ifndef SOURCE_WAITS_PACE_H
#define SOURCE_WAITS_PACE_H

#include <stdlib.h>
#include <sys/param.h>

#include "util/clock.h"

#define SNAPSHOT_NS (20 * NS_PER_MS) /* on average, at the least */
#define EARLY_SNAPSHOTS 64	     /* come twice as often, so that a short run has enough */
#define SNAPSHOT_REST 20	     /* times as long as the last one took */

/* Starts zeroed. */
struct snapshot_pace {
	uint64_t nr, last_ns;
};

/*
 * At random, so as not to keep step with the load. One slow snapshot, in which some file was first
 * read, changes nothing.
 */
static inline uint64_t snapshot_due(struct snapshot_pace *pace, uint64_t spent_ns)
{
	uint64_t mean = MAX(SNAPSHOT_NS, SNAPSHOT_REST * MIN(spent_ns, pace->last_ns));

	mean /= pace->nr++ < EARLY_SNAPSHOTS ? 2 : 1;
	pace->last_ns = spent_ns;
	return clock_now() + mean / 2 + (uint64_t)random() % mean;
}

#endif
