/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds where in the code a node's events happen: functions, source lines, instructions, branches
 * and call stacks.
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
#define PROFILE_PROCESSES 256
#define PROFILE_CYCLES "cycles" /* in place of a node */

#define PROFILE_FEW_SAMPLES 100 /* below this, shares are not to be trusted */
/* What a function needs to be named as the cause. */
#define PROFILE_MIN_SAMPLES 10
#define PROFILE_WORTH_NAMING 0.1

struct target;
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

struct hot_process {
	int pid;
	double share;
};

struct profile {
	const char *model;  /* NULL if there is none, or no PMU */
	const char *node;   /* that was asked for or found; NULL if none */
	bool is_bottleneck; /* it was found */
	bool came_too_late; /* the target's end or a signal came before the sampling */
	struct sample_summary summary;
	uint64_t samples;
	double events;

	/* Each with the hottest first. */
	struct hot_code *functions, *lines;
	size_t nr_functions, nr_lines;
	struct hot_branch *branches;
	size_t nr_branches;
	struct hot_process processes[PROFILE_PROCESSES];
	size_t nr_processes;

	struct stacks *stacks; /* if they were asked for */
	struct names *names;   /* owns the strings */
};

struct profile_request {
	const char *node;  /* a node, PROFILE_CYCLES, or NULL to look for the bottleneck first */
	const char *event; /* of a file, in place of a node */
	uint64_t ns;	   /* or FOREVER; the target's end and Ctrl-C end it sooner */
	size_t memory;	   /* 0 for the default */
	int top;	   /* likewise */
	int annotate;	   /* how many functions to disassemble */
	bool brief; /* only the leading functions: no branches, and no symbols of minor objects */
	bool clock; /* in place of any node */
	bool stacks;
	bool branches; /* whatever the node */
};

/*
 * Samples the workload's target, and releases its command if that is still held. It leases the
 * counters by itself, so close any other measurement first.
 */
int profile_sample(struct workload *workload, const struct profile_request *request,
		   struct profile *profile, struct error *err);
/*
 * The same from perf's file at @path, or from those of its samples that are @target's. Without a
 * node or an event it takes the file's cycles, or else its first event.
 */
int profile_read(const char *path, const struct target *target,
		 const struct profile_request *request, struct profile *profile, struct error *err);
void profile_free(struct profile *profile);

/* What was sampled: a node's name, "cycles", "CPU clock", or a file's name for an event. */
const char *profile_subject(const struct profile *profile);
bool profile_stands_out(const struct hot_code *function);
/* The hottest function; NULL if there are too few samples to say, or none stands out. */
const struct hot_code *profile_leader(const struct profile *profile);
/* The hottest of the listed source lines in @function, or else that of its hottest instruction. */
const struct source_line *profile_hottest_line(const struct profile *profile,
					       const struct hot_code *function);

#endif
