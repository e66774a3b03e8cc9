/* SPDX-License-Identifier: GPL-2.0 */
/* A summary of a row: the little that a stacked bar or a coloured cell can show of it. */
#ifndef TOPDOWN_TREE_ROW_SUMMARY_H
#define TOPDOWN_TREE_ROW_SUMMARY_H

#include "topdown/tree/verdict.h"

/* The nodes of level 1, and then what else a row's trouble can be. */
enum branch {
	BRANCH_FRONTEND,
	BRANCH_SPECULATION,
	BRANCH_BACKEND,
	BRANCH_RETIRING,
	BRANCH_OTHER, /* AMD's slots that went to the SMT sibling */
	NR_SHARES,
	BRANCH_CONTENTION = NR_SHARES,
	BRANCH_BALANCED,
	BRANCH_UNKNOWN,
	BRANCH_IDLE,
	NR_BRANCHES,
};

/* NaN stands for a missing value. */
struct row_summary {
	struct verdict verdict;
	enum branch branch;	  /* of the bottleneck; contention outranks that */
	int contention;		  /* the highest such node over its threshold, or MODEL_NONE */
	double shares[NR_SHARES]; /* in percent */
	double utilisation, ipc;
};

struct row_summary row_summary_of(const struct model *model, const struct row *row);

/*
 * The bottleneck and any contention with their values, or why there is none. The caller frees it.
 */
char *row_summary_finding(const struct model *model, const struct row *row,
			  const struct row_summary *summary);

/* That of the node's ancestor at level 1. */
enum branch branch_of(const struct model *model, int node);

/* "frontend bound", "idle" and so on. */
const char *branch_name(enum branch branch);

/*
 * Fills @ends with where each of @shares ends in a stack from 0 to 1. Missing ones take no room and
 * leave the stack short; a sum over 100% is scaled down.
 */
void shares_stack(const double shares[NR_SHARES], double ends[NR_SHARES]);

#endif
