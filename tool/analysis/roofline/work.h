/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a command, and counts its floating-point operations and its traffic. */
#ifndef ANALYSIS_ROOFLINE_WORK_H
#define ANALYSIS_ROOFLINE_WORK_H

#include "analysis/roofline/layout.h"
#include "os/workload.h"
#include "topdown/counts/traffic.h"

struct work_amount {
	double total; /* NaN if it is not known */
	double error; /* half the width of the 95% interval, or NaN */
	bool given;   /* by the user, and not counted */
};

struct work {
	double seconds;
	double cpus; /* that it kept busy, on average */
	struct work_amount flops;
	struct work_amount bytes[NR_LEVELS]; /* read from each level; L1's are never known */
	bool user_only;
	bool at_controllers;	/* memory's bytes are theirs, and not the cores' */
	enum traffic_lack lack; /* or else why not; if nothing lacks, */
	bool drowned;		/* other programs may have caused too much of their traffic */
	struct error missing;	/* why the operations or memory's bytes are not known, if so */
};

/* Until the command ends, or for @ns unless that is 0. Fails only if it cannot be run. */
int work_measure(struct workload *workload, uint64_t ns, struct work *work, struct error *err);

/* Fills in the amounts from the counts of each core type. */
void work_from_reading(struct work *work, const struct reading *reading);

/*
 * Replaces memory's bytes by the controllers', if those are the command's for the most part. The
 * machine moved @before and @after bytes a second without it; the second may be NaN.
 */
void work_from_traffic(struct work *work, const struct traffic *during, double before,
		       double after);

#endif
