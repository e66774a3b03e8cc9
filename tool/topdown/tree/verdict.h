/* SPDX-License-Identifier: GPL-2.0 */
/* Judges one row: its bottleneck, and how far that can be trusted. */
#ifndef TOPDOWN_TREE_VERDICT_H
#define TOPDOWN_TREE_VERDICT_H

#include "topdown/tree/tree.h"

enum verdict_kind {
	VERDICT_BOTTLENECK,
	VERDICT_BALANCED, /* no node of level 1 is over its threshold */
	VERDICT_IDLE,
	VERDICT_NO_DATA,     /* no counters were held */
	VERDICT_TOO_LITTLE,  /* too much of level 1 has no value */
	VERDICT_IMPLAUSIBLE, /* the row's flaw says why */
	VERDICT_NO_MODEL,    /* the model is a generic one, without nodes */
};

/* Values that another tool counted for under this share of the time give no firm verdict. */
#define BRIEF_COVERAGE 0.01

struct verdict {
	enum verdict_kind kind;
	int bottleneck; /* a node, or MODEL_NONE */
	/*
	 * A node without a value that might have changed the outcome, or MODEL_NONE: a child of the
	 * bottleneck, else a sibling on the way to it. With VERDICT_TOO_LITTLE, one of level 1.
	 */
	int unseen;
	bool tentative; /* the bottleneck has too few slices, or its interval spans its threshold */
};

struct verdict verdict_of(const struct model *model, const struct row *row);

/* Contention nodes are judged on their own thresholds, whatever their parents show. */
static inline bool verdict_contended(const struct model *model, const struct row *row, int node)
{
	return row->values[node].over_own && model->nodes[node].contention;
}

/* The percentage of a target's time from which contention can be its verdict. */
#define REAL_CONTENTION 10

/* The row's contention_cost; NULL if it has none. */
const struct value *verdict_contention_cost(const struct model *model, const struct row *row);
/* Whether that is a real share of the time, beyond its interval. */
bool verdict_contention_is_real(const struct model *model, const struct row *row);

/* Whether @node is to be shown as over threshold: by its full one, or as contended. */
static inline bool verdict_flags(const struct model *model, const struct row *row, int node)
{
	return row->values[node].over || verdict_contended(model, row, node);
}

/* Whether @node is @ancestor or lies below it. Nothing is within MODEL_NONE, nor it in anything. */
bool node_is_within(const struct model *model, int node, int ancestor);

#endif
