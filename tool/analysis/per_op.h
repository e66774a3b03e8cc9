/* SPDX-License-Identifier: GPL-2.0 */
/* What one operation of a command costs, from the runs that say how many they did. */
#ifndef ANALYSIS_PER_OP_H
#define ANALYSIS_PER_OP_H

#include "analysis/amounts.h"

/* Where figures per operation stand among others, their names end in this. */
#define PER_OP_SUFFIX "_per_op"

/* NaN stands for what is not known. */
struct op_figure {
	char name[MODEL_MAX_NAME + 1]; /* an amount's, or that of a node of level 1 */
	const char *unit;	       /* "seconds", "count", "slots" or "cycles" */
	bool is_node, in_seconds;
	double value;
	double error;		  /* half the width of its 95% interval; that takes several runs */
	double measuring_error;	  /* the same for the counting alone */
	char reason[REASON_SIZE]; /* if it has no value */
	struct spread spread;	  /* over the runs */
};

/* Starts zeroed, but for its window. */
struct per_op {
	const struct window_sum *window;
	struct sum sum;		    /* of the runs that have operations */
	double operations, nr_runs; /* likewise */
	double amounts[NR_AMOUNTS]; /* likewise, of those that need no counters */
	struct op_figure *figures;  /* the amounts, then the nodes; none without such runs */
	size_t nr_figures;
};

/* Takes in one interval of the window, after window_sum_add() has. @context is the per_op. */
int per_op_add(const struct interval *interval, void *context, struct error *err);
/* Gives the figures their values. */
void per_op_finish(struct per_op *per_op);
void per_op_free(struct per_op *per_op);

/* NULL if there is none. */
const struct op_figure *per_op_find(const struct per_op *per_op, const char *name);
/* The mean operations of a run; NaN if no run has any. */
double per_op_operations(const struct per_op *per_op);

#endif
