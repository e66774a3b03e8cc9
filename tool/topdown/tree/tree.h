/* SPDX-License-Identifier: GPL-2.0 */
/* Turns counts into rows: each node's value, interval and coverage, or why it has none. */
#ifndef TOPDOWN_TREE_TREE_H
#define TOPDOWN_TREE_TREE_H

#include <stdbool.h>
#include <stddef.h>

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"
#include "util/cpuset.h"

/* A CPU whose cycles fill less than this share of the window is idle. */
#define TREE_IDLE_SHARE 0.02

enum value_state {
	VALUE_OK,
	VALUE_IDLE,
	VALUE_UNPLANNED,   /* the plan lacks one of its events */
	VALUE_NO_TURN,	   /* the plan has them, but one has not been on a counter yet */
	VALUE_UNCOUNTED,   /* an event is missing from counts that have no plan */
	VALUE_NO_CONSTANT, /* the TSC's rate, the window's length or its CPUs are not known */
	VALUE_UNDEFINED,   /* its formula divides by zero */
};

struct value {
	double value;	 /* in the node's unit; NaN unless VALUE_OK */
	double error;	 /* half the width of the 95% interval; NaN if that is not known */
	double coverage; /* the share of cycles in which its scarcest event was counted */
	enum value_state state;
	bool over;	 /* its full threshold, which mostly includes its parent's */
	bool over_own;	 /* its own threshold, whatever its parent shows */
	bool clamped;	 /* by its formula's own floor or ceiling */
	bool simplified; /* from a simpler formula, for want of an event */
	bool of_core;	 /* in a CPU's row: the value of its whole core */
};

/* Idle CPUs count towards a row's utilisation and cycles, and towards nothing else. */
struct row {
	struct scope scope; /* always with a name: "all", "cpu_core", "cpu3", "socket0", ... */
	struct cpuset cpus; /* empty if the counts were not split by CPU */
	struct cpuset busy;
	bool idle;
	bool sliced;	/* its counts came slice by slice, so more time would give them intervals */
	double weight;	/* of its busy scopes; compares rows by size */
	double cycles;	/* of all its scopes, so that rows add up; NaN if not known */
	double *totals; /* by event, scaled to the window; NaN if missing */
	struct value *values; /* by index in model.nodes, info metrics included */
};

struct rows {
	struct row *at;
	size_t nr;
};

struct tree;

/* @counts must outlive the tree, and stay as it is. */
struct tree *tree_new(const struct counts *counts);
void tree_free(struct tree *tree);

/*
 * One row for SCOPE_ALL. Otherwise as many as the counts allow, which may be none: by ascending
 * number, or if they have names the busiest first. The rows do not refer to the tree.
 */
struct rows tree_rows(struct tree *tree, enum scope_kind per);
/* The same, for a caller that has no other use for the tree. */
struct rows tree_rows_of(const struct counts *counts, enum scope_kind per);
void rows_free(struct rows *rows);

/* Online CPUs that were not measured, though they share their slots with a busy one that was. */
struct cpuset tree_unmeasured_siblings(const struct tree *tree);

#define REASON_SIZE 512

/* Says why @node has no value in @row, and what would give it one. May use @buffer. */
const char *row_reason(const struct counts *counts, const struct row *row, int node,
		       char buffer[REASON_SIZE]);

#endif
