/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a model's formulas on pooled totals, and attaches intervals, coverage and states. */
#ifndef TOPDOWN_TREE_VALUER_H
#define TOPDOWN_TREE_VALUER_H

#include "topdown/tree/pool.h"
#include "topdown/tree/tree.h"

struct valuer {
	const struct counts *counts;
	struct model_eval *eval;
	struct pool *pool; /* the caller fills it */
	double *printed;   /* by node, at the last run; NULL unless the counts have such values */
	bool marked;	   /* the evaluator knows which of that run's events lack a variance */
};

/* Which values get a 95% interval, the dearest part of them. The others' errors are 0. */
enum intervals {
	OF_CORE_NODES = 1 << 0, /* those that are core_scoped */
	OF_THREAD_NODES = 1 << 1,
	OF_ALL_NODES = OF_CORE_NODES | OF_THREAD_NODES,
};

void valuer_init(struct valuer *valuer, const struct counts *counts);
void valuer_free(struct valuer *valuer);

/*
 * Evaluates the pool into @row's totals and values. Utilisation is of @nr_cpus, which may be NaN.
 */
void valuer_fill(struct valuer *valuer, struct row *row, double nr_cpus, enum intervals intervals);

/* The same for the totals and level 1 alone, whose values' "over" then means nothing. */
void valuer_level_1(struct valuer *valuer, struct row *row, bool with_errors);

/* The same for one node. */
struct value valuer_one(struct valuer *valuer, int node, double nr_cpus);

#endif
