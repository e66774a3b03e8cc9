/* SPDX-License-Identifier: GPL-2.0 */
/* Estimates each event's total on one scope from the slices in which it was counted. */
#ifndef TOPDOWN_TREE_ESTIMATE_H
#define TOPDOWN_TREE_ESTIMATE_H

#include "topdown/counts/counts.h"

struct estimate {
	double rate;   /* events per unit of weight; NaN if it was never counted */
	double weight; /* of the slices that counted it, at most the scope's */
	/* The effective number of slices, less one. 0 without a variance, infinite if exact. */
	double freedom;
	/* Times the root of the residuals' sum of squares, the standard error of the total. */
	double scale;
};

/* Fills @estimates[nr_events]. */
void estimate_scope(const struct scope_counts *scope, int nr_events, struct estimate *estimates);

/* The sum over @tally's slices of the product of the residuals of its events @i <= @j. */
double estimate_residuals(const struct tally *tally, int i, int j,
			  const struct estimate *estimates);

#endif
