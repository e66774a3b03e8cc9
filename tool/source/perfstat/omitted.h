/* SPDX-License-Identifier: GPL-2.0 */
/* Gives bounds to the nodes that toplev left out of a row for being under their thresholds. */
#ifndef SOURCE_PERFSTAT_OMITTED_H
#define SOURCE_PERFSTAT_OMITTED_H

#include "topdown/counts/counts.h"

/*
 * Adds the bounds of one row to @sum. @values is by node, with NaN for those that the row lacks.
 * @depth is the deepest level that its run is known to have measured.
 */
void omitted_add(const struct model *model, const double *values, int depth, double weight,
		 struct printed_values *sum);
/* Adds a note if the total of some node rests on such bounds. */
void omitted_note(struct counts *counts);

#endif
