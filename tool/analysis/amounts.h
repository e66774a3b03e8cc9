/* SPDX-License-Identifier: GPL-2.0 */
/* What a share cannot tell: how much there was of the whole. */
#ifndef ANALYSIS_AMOUNTS_H
#define ANALYSIS_AMOUNTS_H

#include "source/window_sum.h"
#include "topdown/tree/tree.h"
#include "util/noise.h"

enum amount {
	AMOUNT_TIME,
	/* From the counters: */
	AMOUNT_CYCLES,
	AMOUNT_INSTRUCTIONS,
	/* From the kernel's accounts of a command; each sum is followed by its two parts: */
	AMOUNT_CPU_TIME,
	AMOUNT_USER_TIME,
	AMOUNT_SYSTEM_TIME,
	AMOUNT_SWITCHES,
	AMOUNT_VOLUNTARY_SWITCHES,
	AMOUNT_INVOLUNTARY_SWITCHES,
	AMOUNT_FAULTS,
	AMOUNT_MINOR_FAULTS,
	AMOUNT_MAJOR_FAULTS,
	NR_AMOUNTS
};

struct amount_kind {
	const char *name;
	bool in_seconds; /* or else it is a count */
	bool is_part;	 /* of the sum before it */
};

extern const struct amount_kind amount_kinds[NR_AMOUNTS];

static inline bool amount_needs_counters(enum amount amount)
{
	return amount == AMOUNT_CYCLES || amount == AMOUNT_INSTRUCTIONS;
}

static inline bool amount_is_rusage(enum amount amount)
{
	return amount >= AMOUNT_CPU_TIME;
}

/* NaN if it needs counters, or if the run's recording lacks it. */
double amount_of_run(const struct run *run, enum amount amount);
/* One that needs counters, from the row of all of each part. NaN if nothing ran. */
double amount_of_counts(const struct reading *reading, const struct rows *wholes,
			enum amount amount);
/* Over those of the window's runs that have it. */
struct spread amount_spread(const struct window_sum *window, enum amount amount);

#endif
