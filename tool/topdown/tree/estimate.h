/* SPDX-License-Identifier: GPL-2.0 */
/* Estimates each event's total on one scope from the slices in which it was counted. */
#ifndef TOPDOWN_TREE_ESTIMATE_H
#define TOPDOWN_TREE_ESTIMATE_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"

struct estimate {
	int event;
	double rate;   /* events per unit of weight; NaN if it was never counted */
	double weight; /* of the slices that counted it, at most the scope's */
	/* The effective number of slices, less one. 0 without a variance, infinite if exact. */
	double freedom;
	/* Times the root of the residuals' sum of squares, the standard error of the total. */
	double scale;
};

/* Of the events that a scope has counts of. */
struct estimates {
	int nr;
	struct estimate at[MODEL_MAX_EVENTS];
	uint16_t place[MODEL_MAX_EVENTS]; /* by event: 1 + its index in @at, or 0 */
};

void estimate_scope(const struct scope_counts *scope, struct estimates *estimates);
/* One event's rate alone. */
double estimate_rate(const struct scope_counts *scope, int event);

#endif
