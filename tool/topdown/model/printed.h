/* SPDX-License-Identifier: GPL-2.0 */
/* What values need of a model if another tool worked them out, and only printed them. */
#ifndef TOPDOWN_MODEL_PRINTED_H
#define TOPDOWN_MODEL_PRINTED_H

#include "topdown/model/model.h"

/* With none of these, the tree is that of Intel's big cores, which has AMD's and Arm's nodes. */
enum printed_tree {
	PRINTED_SMT_CONTENTION = 1 << 0, /* adds AMD's slots that went to the SMT sibling */
	PRINTED_L3_MISS = 1 << 1,	 /* has the servers' name for tma_dram_bound */
	PRINTED_SMALL = 1 << 2,		 /* the nodes of Intel's efficient cores instead */
	PRINTED_BOTTLENECKS = 1 << 3,	 /* adds the big cores' bottlenecks view */
};

/* A hybrid's core types, in the order of a table that does not say which is which. */
#define PRINTED_FIRST_PMU "cpu_type1"
#define PRINTED_SECOND_PMU "cpu_type2"

/* A model whose nodes have thresholds and words, but no formulas. It is in no list. */
struct model *model_load_printed(unsigned int tree, const char *pmu, struct error *err);
bool model_is_printed(const struct model *model);
/* Whether it is of a hybrid's small cores, or of the second of two unnamed types. */
bool model_is_second_type(const struct model *model);

/*
 * Puts those of @values[nr_values] that are not NaN in the place of the last run's, and judges the
 * thresholds again.
 */
void model_eval_replace(struct model_eval *eval, const double *values);

#endif
