/* SPDX-License-Identifier: GPL-2.0 */
/* What only the rows of cgroups, pods and processes have: short names, shares, and leaders. */
#ifndef TOPDOWN_TREE_KEY_ROWS_H
#define TOPDOWN_TREE_KEY_ROWS_H

#include "topdown/tree/tree.h"

/* Gives each row its share and its label, and puts the busiest first. */
void key_rows_finish(struct rows *rows);

/* The row that has the largest part of something. "other" is never that. */
struct leader {
	const struct row *row; /* NULL if there is none */
	double percent;	       /* of the sum over the rows */
	bool stands_out;       /* it has most of it, or far more than the next */
};

/* By its percentage, and that of the @next. */
bool leader_stands_out(double percent, double next);

struct leaders {
	/* What was asked for, or the nearest above it that the rows have; MODEL_NONE: cycles. */
	int node;
	struct leader cost;    /* by the time that goes to that node */
	struct leader traffic; /* by memory traffic, if memory may be behind the node */
};

struct leaders leaders_of(const struct model *model, const struct rows *rows, int node);

/* In GB/s; NaN if it is not known. */
double row_traffic(const struct model *model, const struct row *row);

#endif
