/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Judges whether the cores that fight over a line want the same bytes. To see one write is enough
 * to know that bytes are written; to say that they are not takes many stores that missed them.
 */
#ifndef ANALYSIS_LINES_SHARING_H
#define ANALYSIS_LINES_SHARING_H

#include "analysis/lines/cacheline_table.h"

#define SHARING_MIN_SAMPLES 10 /* contended loads, or else handovers, for any verdict */
#define SHARING_MIN_STORES 20  /* by other threads, for a verdict of false sharing */
#define SHARING_MIN_WATCHED 3  /* likewise, if the bytes in question had a watchpoint */

/* An access, with what its instruction reveals. */
struct sized_access {
	const struct access *access;
	int size; /* 0 if not known */
	bool modifies;
	bool vague; /* it touches only some of those bytes, and which is not known */
};

enum doubt {
	DOUBT_NONE,
	DOUBT_FEW_SAMPLES,
	/* The writers were missed, or it is not known how wide their writes are. */
	DOUBT_FEW_WRITES,
};

/* What the shares of a judgement are of. */
enum judged {
	BY_CONTENDED_LOADS,
	BY_STORES,    /* for want of those */
	BY_ANY_LOADS, /* for want of a second writer too; each must miss after a write */
};

struct judgement {
	enum sharing sharing;
	enum doubt doubt;
	enum judged basis;
	/* The share of bytes that another thread writes, and that none does. */
	double true_share, false_share;
};

/* A thread that migrates shares nothing with itself, nor do threads that use one CPU's own data. */
bool are_rivals(const struct access *a, const struct access *b);
bool is_write(const struct sized_access *sized);

/* With @classed samples, few are of misses, and the accesses include the loads that hit. */
struct judgement sharing_judge(const struct cacheline *line,
			       const struct sized_access *sized_accesses, size_t nr, bool classed);

#endif
