/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asks, for each of a command's hottest lines, what making it faster would gain.
 */
#ifndef ANALYSIS_WHATIF_WHATIF_H
#define ANALYSIS_WHATIF_WHATIF_H

#include "analysis/profile/profile.h"
#include "analysis/whatif/experiments.h"
#include "util/error.h"

#define WHATIF_MAX_LINES 15

struct candidate {
	struct code code;
	double share; /* of the command's CPU time, from 0 to 1 */
	bool hottest;
	bool pays; /* its gain stands out from the noise */
	struct gain gain;
	char *reason; /* why it has no gain; else NULL */
};

struct whatif_request {
	char **command;
	uint64_t ns; /* for all runs together */
	int lines;
	const char *point; /* NULL for the one that is visited most */
};

struct whatif {
	char *point;
	struct candidate candidates[WHATIF_MAX_LINES]; /* the largest gain first */
	int nr_candidates;
	double seconds;
	/* The time that its threads waited for a CPU, over the time that they ran. */
	double crowding;
	bool crowded;		       /* enough so to blur the experiments */
	const struct candidate *best;  /* of those that pay; or NULL */
	const struct candidate *decoy; /* the hottest, if it would gain clearly less; or NULL */
	bool interrupted;
	struct profile profile; /* owns the names */
};

/* Starts the command several times, and tells of its progress on standard error. */
int whatif_run(const struct whatif_request *request, struct whatif *whatif, struct error *err);
/* Its last step: draws the conclusions from the sorted candidates. */
void whatif_judge(struct whatif *whatif);
void whatif_free(struct whatif *whatif);

#endif
