/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's bottlenecks view of one row: their order, and what removing each could gain. */
#ifndef TOPDOWN_TREE_BOTTLENECKS_H
#define TOPDOWN_TREE_BOTTLENECKS_H

#include "topdown/tree/tree.h"

struct bottleneck {
	const struct model_node *node;
	const struct value *value;
	double speedup; /* see bottleneck_speedup() */
	bool advised;	/* it is worth working on: the largest loss, or one over its threshold */
};

struct bottlenecks {
	struct bottleneck *at; /* the largest first, and those without a value last; to be freed */
	int nr, nr_valued;
	const struct bottleneck *largest; /* but for the useful work; NULL if none has a share */
	double sum;			  /* of those that have a value, in percent */
	double overlap; /* the points by which some are below zero, and so others too large */
};

struct bottlenecks bottlenecks_of(const struct model *model, const struct row *row);

/*
 * How many times as fast the same work would run if @node took no slots, and nothing else took
 * more. NaN if it has no value, is the work itself, or has all the slots.
 */
double bottleneck_speedup(const struct model_node *node, const struct value *value);

#endif
