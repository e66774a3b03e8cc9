/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two sides, and whether by more than the noise. */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/side.h"
#include "topdown/tree/verdict.h"
#include "util/notes.h"

enum {
	BEFORE,
	AFTER,
	NR_SIDES
};

enum significance {
	CHANGE_UNKNOWN, /* a value is missing, or the noise is not known */
	CHANGE_WITHIN_NOISE,
	CHANGE_REAL,
};

/* NaN stands for what is not known. */
struct change {
	double value[NR_SIDES];
	double delta;
	double noise; /* half the width of the delta's 95% interval */
	enum significance significance;
};

struct node_change {
	const struct model_node *node[NR_SIDES]; /* NULL if that side's model lacks it */
	bool flagged[NR_SIDES];			 /* over its threshold */
	bool printed;				 /* a side's value is as another tool printed it */
	struct change change;
};

/* A figure per operation. */
struct op_change {
	const struct op_figure *figure; /* the later side's, if that has it */
	struct change change;
};

/* Two core types that answer to each other: the only ones, but on a hybrid CPU. */
struct pairing {
	const struct counts *counts[NR_SIDES];
	const struct row *whole[NR_SIDES];
	struct verdict verdict[NR_SIDES];
	/* The later tree in pre-order, with its info metrics and bottlenecks; then what only the
	 * earlier has. */
	struct node_change *nodes;
	size_t nr_nodes;
};

struct diff {
	const struct side *side[NR_SIDES];
	bool per_second; /* cycles and instructions are, since a side is only a window of time */
	bool counted;	 /* both sides had counters; otherwise no node has a change */
	struct change amounts[NR_AMOUNTS];
	struct op_change *per_op; /* none unless a side has operations */
	size_t nr_per_op;
	struct pairing pairings[READING_MAX_PARTS];
	int nr_pairings;
	struct notes warnings; /* sentences on why the two may not be comparable */
};

/* The sides must outlive @diff. */
void diff_init(struct diff *diff, const struct side *before, const struct side *after);
void diff_free(struct diff *diff);

/* By the figure's name; NULL if neither side has it. */
const struct op_change *diff_find_per_op(const struct diff *diff, const char *name);

/* The node on either side, the later first. */
const struct model_node *node_change_node(const struct node_change *node);
/* By any name that either model has for it; NULL if neither has it. */
const struct node_change *pairing_find(const struct pairing *pairing, const char *name);
/* The name of a side's bottleneck, or NULL. */
const char *pairing_bottleneck(const struct pairing *pairing, int side);
/* That of both sides, as deep as both were measured; or NULL. */
const char *pairing_same_bottleneck(const struct pairing *pairing);
/* Says why @node has no change; NULL if it has one. May use @buffer. */
const char *pairing_reason(const struct pairing *pairing, const struct node_change *node,
			   char buffer[REASON_SIZE]);

/* On either side. */
bool change_has_value(const struct change *change);
/* The delta in percent of the earlier value; NaN if that is zero. */
double change_percent(const struct change *change, double delta);

#endif
