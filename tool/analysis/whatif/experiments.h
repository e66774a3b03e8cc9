/* SPDX-License-Identifier: GPL-2.0 */
/* The experiments in coz's output, and the gain that they predict. */
#ifndef ANALYSIS_WHATIF_EXPERIMENTS_H
#define ANALYSIS_WHATIF_EXPERIMENTS_H

#include <stddef.h>

/* Gains are quoted for a line that takes this much less time: one that is twice as fast. */
#define WHATIF_SPEEDUP 0.5
#define WHATIF_MIN_EXPERIMENTS 5

/* What one experiment saw of one progress point. */
struct observation {
	char *point;
	double speedup; /* the share of the line's time that was virtually removed */
	double ns;	/* less the delays that stood in for it */
	double visits;
};

/* Starts zeroed. */
struct experiments {
	struct observation *at;
	size_t nr;
};

/* In throughput, as a share of today's. NaN if the experiments are too few or too alike. */
struct gain {
	double value;
	double low, high; /* the 95% interval; high may be infinite */
	int experiments;
};

/* Adds those of one run. */
void experiments_parse(struct experiments *experiments, const char *text);
void experiments_free(struct experiments *experiments);

/* The progress point that was visited most, or NULL. */
const char *experiments_main_point(const struct experiments *experiments);

struct gain experiments_gain(const struct experiments *experiments, const char *point);

#endif
