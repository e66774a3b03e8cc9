/* SPDX-License-Identifier: GPL-2.0 */
/* Places a command's work under the host's ceilings. */
#ifndef ANALYSIS_ROOFLINE_ROOFLINE_H
#define ANALYSIS_ROOFLINE_ROOFLINE_H

#include "analysis/roofline/ceilings.h"
#include "analysis/roofline/work.h"

enum bound {
	BOUND_UNKNOWN,
	BOUND_NO_FLOPS,
	BOUND_MEMORY,
	BOUND_COMPUTE,
};

/* NaN where the work is not known. */
struct roofline {
	const struct ceilings *ceilings;
	const struct work *work; /* NULL without a command */
	const char *command;	 /* its name: other people's text */

	double ridge; /* the intensity at which memory's roof meets the peak, in FLOP a byte */
	enum bound bound;
	double intensity; /* infinite if nothing came from memory */
	double flops;	  /* achieved, a second */
	double roof;	  /* what this intensity allows */
	double headroom;  /* the roof over what was achieved */
	double bandwidth[NR_LEVELS];
	int tighter_cache;  /* one whose roof is lower still, or -1 */
	bool crowded;	    /* others had the CPUs, so the ceilings are too low */
	const char *method; /* how memory traffic was counted, and what that misses; or NULL */
	const char *no_controllers; /* why theirs is not the traffic, as a clause; or NULL */
	bool kept;	    /* the caller sets it: the sockets' ceilings are there for "why" */
	const char *advice; /* NULL without a command */
};

struct roofline roofline_of(const struct ceilings *ceilings, const struct work *work,
			    const char *command);

#endif
