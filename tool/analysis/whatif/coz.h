/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a command under the causal profiler coz, with its experiments aimed at one line. */
#ifndef ANALYSIS_WHATIF_COZ_H
#define ANALYSIS_WHATIF_COZ_H

#include "analysis/whatif/experiments.h"
#include "os/workload.h"
#include "symbols/code.h"

#define COZ_REBUILD \
	"Build the program with -g -gdwarf-3, which is what coz can read, and do not strip it."

struct coz_run {
	struct experiments experiments;
	int starts;		/* of the command */
	double running, queued; /* CPU seconds that it had, and that it waited for */
	bool interrupted;
};

/* Fails if coz is not installed. */
int coz_check(struct error *err);

/*
 * Runs @command for @ns, again and again if it ends sooner. Its output is discarded. @run starts
 * zeroed, and has experiments to free even after a failure. That is ENOENT if only @code's line
 * is beyond coz.
 */
int coz_experiment(char **command, const struct code *code, uint64_t ns, struct coz_run *run,
		   struct error *err);

#endif
