/* SPDX-License-Identifier: GPL-2.0 */
/* One of the two things that are compared: its values, and how they varied from run to run. */
#ifndef ANALYSIS_DIFF_SIDE_H
#define ANALYSIS_DIFF_SIDE_H

#include "analysis/amounts.h"
#include "analysis/per_op.h"
#include "source/window_sum.h"
#include "topdown/tree/tree.h"
#include "util/noise.h"

/* Starts zeroed. */
struct side {
	const char *name;		 /* not owned */
	const struct reading *reading;	 /* not owned */
	const struct window_sum *window; /* likewise; NULL unless it is a recording */
	struct rows wholes[READING_MAX_PARTS];
	double amounts[NR_AMOUNTS]; /* of one run, if it has runs; NaN if not known */

	struct spread amount_spreads[NR_AMOUNTS];
	struct spread *spreads[READING_MAX_PARTS]; /* by node; NULL without runs */
	int nr_spreads[READING_MAX_PARTS];
	struct per_op per_op;
};

/* Takes in one interval of side->window, after window_sum_add() has. @context is the side. */
int side_add(const struct interval *interval, void *context, struct error *err);
/* Last, once side->reading is there. */
void side_finish(struct side *side);
void side_free(struct side *side);

/* Whether it is of a stretch of time that someone chose, and not of a piece of work. */
bool side_is_window(const struct side *side);
/* The version of the formulas for which it was collected. */
const char *side_formulas(const struct side *side, int part);

#endif
