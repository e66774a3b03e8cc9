/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of one stretch of time, or of one run of a command. */
#ifndef TOPDOWN_COUNTS_INTERVAL_H
#define TOPDOWN_COUNTS_INTERVAL_H

#include <jansson.h>
#include <stdint.h>

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"
#include "util/when.h"

#define RUN_MAX_OPERATIONS 1000000000000000ULL

/* How a command's run went. */
struct run {
	uint64_t elapsed_ns, user_ns, system_ns;
	int status;	 /* as a shell gives it: the exit status, or 128 plus the signal */
	bool has_counts; /* these four, which a recording may lack */
	uint64_t voluntary_switches, involuntary_switches, minor_faults, major_faults;
	uint64_t operations; /* that it did, as the user said; 0 if not known */
};

struct interval {
	struct span span; /* zeroes for a total that was read whole */
	struct reading reading;
	const struct run *run; /* NULL unless it is a command's */
	json_t *description;   /* of its recording, as its format specifies; may be NULL */
	int64_t booted; /* of live counts: when CLOCK_BOOTTIME read 0, by the clock of @span */
	bool repeats;	/* intervals before it have its CPUs' counts, but not its keys' */
	bool joined;	/* it is the sum of several that were recorded */
};

/* @interval is borrowed for the call. Returns 0, or -1 to end the walk. */
typedef int interval_visitor(const struct interval *interval, void *context, struct error *err);

#endif
