/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds where in the code a node's events happen: functions, source lines, instructions, branches
 * and call stacks. render/profile.h prints the result.
 *
 * Names in the result are other people's text. Shares go from 0 to 1, and are of all events.
 */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H

#include <stdbool.h>

#include "analysis/profile/stacks.h"
#include "source/sample_summary.h"
#include "symbols/code.h"

#define PROFILE_DEFAULT_TOP 10
#define PROFILE_CYCLES "cycles" /* in place of a node */

struct workload;

struct hot_instruction {
	uint64_t address;
	const char *text; /* NULL if it could not be decoded */
	struct source_line source;
	uint64_t samples;
	double share;
};

/* A function, a source line, or all that is unresolved in one object. */
struct hot_code {
	struct code code;  /* of its hottest instruction */
	const char *label; /* the function, or "[object]" */
	uint64_t samples;
	double share;
	struct hot_instruction *instructions; /* of the first few functions, by address */
	size_t nr_instructions;
};

struct hot_branch {
	struct code from, to;
	uint64_t taken, mispredicted; /* as seen in the last-branch records */
	double share;		      /* of the mispredicted ones */
};

struct profile {
	const char *model;  /* NULL if there is none, or no PMU */
	const char *node;   /* that was asked for or found; NULL if none */
	bool is_bottleneck; /* it was found */
	struct sample_summary summary;
	uint64_t samples;
	double events;

	/* Each with the hottest first. */
	struct hot_code *functions, *lines;
	size_t nr_functions, nr_lines;
	struct hot_branch *branches;
	size_t nr_branches;

	struct stacks *stacks; /* if they were asked for */
	struct names *names;   /* owns the strings */
};

struct profile_request {
	const char *node; /* a node, PROFILE_CYCLES, or NULL to look for the bottleneck first */
	uint64_t ns;	  /* or FOREVER; the target's end and Ctrl-C end it sooner */
	size_t memory;	  /* 0 for the default */
	int top;	  /* likewise */
	int annotate;	  /* how many functions to disassemble */
	bool brief; /* only the leading functions: no branches, and no symbols of minor objects */
	bool stacks;
	bool branches; /* whatever the node */
};

/*
 * Samples the workload's target, and releases its command if that is still held. It leases the
 * counters by itself, so close any other measurement first.
 */
int profile_sample(struct workload *workload, const struct profile_request *request,
		   struct profile *profile, struct error *err);
void profile_free(struct profile *profile);

#endif
