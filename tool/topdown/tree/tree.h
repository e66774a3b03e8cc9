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
	VALUE_NO_DATA,
	VALUE_UNPLANNED,    /* the plan lacks one of its events */
	VALUE_NO_TURN,	    /* the plan has them, but one has not been on a counter yet */
	VALUE_UNCOUNTED,    /* an event is missing from counts that have no plan */
	VALUE_NO_CONSTANT,  /* the TSC's rate, the window's length or its CPUs are not known */
	VALUE_UNDEFINED,    /* its formula divides by zero */
	VALUE_UNPRINTED,    /* the tool whose values these are did not print it, */
	VALUE_PART_PRINTED, /* or did for too little of the row, */
	VALUE_LOW,	    /* or left it out for being under its threshold */
	VALUE_IMPLAUSIBLE,  /* its row has a flaw */
	VALUE_IMPOSSIBLE,   /* it alone is far outside its range */
};

struct value {
	double value;	 /* in the node's unit; NaN unless VALUE_OK */
	double error;	 /* half the width of the 95% interval; NaN if that is not known */
	double coverage; /* the share of cycles in which its scarcest event was counted, or NaN */
	double withheld; /* what an implausible or impossible one came to; for messages only */
	enum value_state state;
	bool over;	 /* its full threshold, which mostly includes its parent's */
	bool over_own;	 /* its own threshold, whatever its parent shows */
	bool clamped;	 /* by its formula's own floor or ceiling */
	bool simplified; /* from a simpler formula, for want of an event */
	bool of_core;	 /* in a CPU's row: the value of its whole core */
	bool printed;	 /* by another tool, and not worked out from counts */
};

/* Why counts cannot be true. */
struct flaw {
	enum {
		FLAW_NONE,
		FLAW_CYCLES, /* none, or too many for the time: the figure is in GHz */
		FLAW_SLOTS,  /* the figure is how many a cycle had */
		FLAW_ZERO,   /* the node, or all of level 1, beside the figure's instructions */
		FLAW_RANGE,  /* the node of level 1 comes to the figure */
		FLAW_SUM,    /* level 1 adds up to the figure */
	} kind;
	int node;
	double figure;
};

/* The scopes of a row that have a flaw, where the others outweigh them. */
struct left_out {
	size_t nr;
	struct cpuset cpus;
	struct flaw flaw; /* of one of them */
};

/* Idle CPUs count towards a row's utilisation and cycles, and towards nothing else. */
struct row {
	struct scope scope; /* always with a name: "all", "cpu_core", "cpu3", "socket0", ... */
	/* These three are only of a cgroup, a pod, a process or "other". */
	char *label; /* its short name, unlike any other row's; see row_label() */
	struct container_names names;
	double share;	    /* in percent of all such rows' cycles; NaN if not known */
	struct cpuset cpus; /* empty if the counts were not split by CPU */
	struct cpuset busy;
	bool idle;	  /* it has no values: it hardly ran, */
	bool no_data;	  /* or no counters were held for it */
	struct flaw flaw; /* with one, no node has a value */
	struct left_out left_out;
	bool sliced;	/* its counts came slice by slice, so more time would give them intervals */
	double weight;	/* of its busy scopes; compares rows by size */
	double cycles;	/* of all its scopes, so that rows add up; NaN if not known */
	double *totals; /* by event, scaled to the window; NaN if missing */
	struct value *values; /* by index in model.nodes, info metrics included */
	/* Until an outlined row has its values: which of its tree's scopes it is made of. */
	size_t first_entry, nr_entries;
};

static inline const char *row_label(const struct row *row)
{
	return row->label ?: row->scope.name;
}

struct rows {
	struct row *at;
	size_t nr;
};

struct tree;

/* @counts must outlive the tree, and stay as it is. */
struct tree *tree_new(const struct counts *counts);
/* The same as that and tree_rows() by CPU, in less time. */
struct tree *tree_new_with_cpus(const struct counts *counts, struct rows *cpus);
void tree_free(struct tree *tree);

/*
 * One row for SCOPE_ALL. Otherwise as many as the counts allow, which may be none: by ascending
 * number, or if they have names the busiest first. The rows do not refer to the tree.
 */
struct rows tree_rows(struct tree *tree, enum scope_kind per);
/*
 * The same rows in outline: without totals and values, which cost most of the time. tree_complete()
 * gives those to one row, for as long as the tree makes no others. It is not for a CPU's row.
 */
struct rows tree_outline(struct tree *tree, enum scope_kind per);
void tree_complete(struct tree *tree, struct row *row);
/* Of a row that is still in outline: the total of an event that was counted all the time. */
double tree_outline_total(const struct tree *tree, const struct row *row, int event);
/* tree_rows(), for a caller that has no other use for the tree. */
struct rows tree_rows_of(const struct counts *counts, enum scope_kind per);
void rows_free(struct rows *rows);

/* Online CPUs that were not measured, though they share their slots with a busy one that was. */
struct cpuset tree_unmeasured_siblings(const struct tree *tree);

/* Whether a saved total is of CPUs that were idle on average, though one may have been busy. */
bool tree_mostly_idle(const struct tree *tree);

#define REASON_SIZE 512

/* Says why @node has no value in @row, and what would give it one. May use @buffer. */
const char *row_reason(const struct counts *counts, const struct row *row, int node,
		       char buffer[REASON_SIZE]);

/* A clause on what is wrong: "level 1 adds up to 75% of the slots". Returns @buffer. */
const char *flaw_text(const struct model *model, const struct flaw *flaw, char buffer[REASON_SIZE]);
/* A sentence on what to do about a flaw. */
const char *flaw_advice(const struct counts *counts, const struct flaw *flaw);
/* A sentence on the scopes that @row leaves out, in @buffer; NULL if there are none. */
const char *row_left_out(const struct model *model, const struct row *row,
			 char buffer[REASON_SIZE]);

#endif
