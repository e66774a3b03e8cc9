/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a model's formulas on pooled totals, and attaches intervals, coverage and states. */
#ifndef TOPDOWN_TREE_VALUER_H
#define TOPDOWN_TREE_VALUER_H

#include "topdown/tree/pool.h"
#include "topdown/tree/tree.h"

#define LEVEL_1_FIELDS 4 /* the first of PERF_METRICS, which add up to all slots */

struct valuer {
	const struct counts *counts;
	struct model_eval *eval;
	struct pool *pool; /* the caller fills it */
	double *printed;   /* by node, at the last run; NULL unless the counts have such values */
};

void valuer_init(struct valuer *valuer, const struct counts *counts);
void valuer_free(struct valuer *valuer);

/* Evaluates the pool into @row's totals and values. Utilisation is of @nr_cpus, which may be NaN.
 */
void valuer_fill(struct valuer *valuer, struct row *row, double nr_cpus);

/* The same for the totals and level 1 alone. */
void valuer_level_1(struct valuer *valuer, struct row *row);

/* The same for one node. */
struct value valuer_one(struct valuer *valuer, int node, double nr_cpus);

#endif
