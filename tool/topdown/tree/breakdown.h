/* SPDX-License-Identifier: GPL-2.0 */
/* All that is concluded from one set of counts; what renderers are given. */
#ifndef TOPDOWN_TREE_BREAKDOWN_H
#define TOPDOWN_TREE_BREAKDOWN_H

#include "topdown/tree/key_rows.h"
#include "topdown/tree/verdict.h"
#include "util/notes.h"

/* CPUs that have something in common about a node. */
struct cpu_group {
	int node; /* MODEL_NONE: they have no bottleneck */
	struct cpuset cpus;
	double weight;
	double value; /* the node's mean on those CPUs, weighted by their cycles */
};

struct cpu_groups {
	struct cpu_group *at;
	size_t nr;
};

struct breakdown {
	const struct counts *counts;
	const struct model *model;
	const struct row *whole;
	struct verdict verdict;	     /* of the whole */
	struct cpu_group carriers;   /* the CPUs that have its bottleneck */
	struct cpu_groups outliers;  /* those that have another, the busiest group first */
	struct cpu_groups contended; /* contention nodes over threshold on any CPU, in tree order */
	enum scope_kind per;
	struct rows rows;	/* by that scope; none for SCOPE_ALL */
	struct leaders leaders; /* among those, if they are keys */
	struct cpuset no_data;	/* CPUs for which no counters were held */
	/* The caller may set it: the short name of the cgroup that was selected. Not owned. */
	const char *subject;
	struct notes notes;	/* sentences on what limits the results, the weightiest first */
	size_t nr_urgent_notes; /* the first ones, if they tell of what a file has besides */
	struct rows all;	/* owns the whole */
	struct tree *tree;	/* of an outline, to complete its rows; else NULL */
};

/* @counts must outlive @breakdown. */
void breakdown_init(struct breakdown *breakdown, const struct counts *counts, enum scope_kind per);
/*
 * For a list of many keys, of which few are shown: the rows are in outline, and there are no groups
 * of CPUs and no leaders.
 */
void breakdown_outline(struct breakdown *breakdown, const struct counts *counts,
		       enum scope_kind per);
void breakdown_free(struct breakdown *breakdown);

#endif
