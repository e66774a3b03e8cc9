/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what counts lack, from the time for which each CPU's counters were held. */
#ifndef SOURCE_COMMON_GAPS_H
#define SOURCE_COMMON_GAPS_H

#include "topdown/counts/counts.h"

/* The longest time for which a CPU was counted. */
double counts_longest_held(const struct counts *counts);

/*
 * Takes the time in which no CPU was counted out of counts->seconds. A CPU's time may lag by
 * @slack seconds, since it lacks the open slice.
 */
void counts_shorten_to_held(struct counts *counts, double slack);

/* Adds notes if @counts lack some of @seconds on all CPUs, or on some of them. */
void counts_note_gaps(struct counts *counts, double seconds, double slack);

/* Adds notes if some cycles are in "other", or of no key at all. */
void counts_note_keys(struct counts *counts);

#endif
