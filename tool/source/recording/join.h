/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one interval of several, so that a report gets from it what it would from them. */
#ifndef SOURCE_RECORDING_JOIN_H
#define SOURCE_RECORDING_JOIN_H

#include "topdown/counts/interval.h"
#include "util/clock.h"

#define JOIN_MINUTE ((int64_t)(60 * NS_PER_S))
/* The length of a rolled-up interval. */
#define JOIN_ROLLED_UP (10 * JOIN_MINUTE)

/* Starts zeroed. */
struct join {
	struct interval interval; /* it owns the reading, and a reference to the description */
	size_t nr_added;
	size_t nr_tallies;
};

/*
 * Whether @next goes on where @join ends, and the two are within what one block can hold. The
 * caller knows whether they have one description.
 */
bool join_accepts(const struct join *join, const struct interval *next);

/* Adds @next as a reader would get it back from a recording. */
void join_add(struct join *join, const struct interval *next);

/* Whether it has reached the next multiple of @length since the epoch. */
bool join_is_complete(const struct join *join, int64_t length);

void join_clear(struct join *join);

#endif
