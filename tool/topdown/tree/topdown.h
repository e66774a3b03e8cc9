/* SPDX-License-Identifier: GPL-2.0 */
/* One tree, built up from rounds that each counted another part of it. */
#ifndef TOPDOWN_TREE_TOPDOWN_H
#define TOPDOWN_TREE_TOPDOWN_H

#include "topdown/counts/counts.h"
#include "topdown/tree/breakdown.h"

/* Starts zeroed, and must not be moved. */
struct topdown {
	int nr_parts; /* as in a reading; 0 until one is added */
	struct counts counts[READING_MAX_PARTS];
	struct breakdown breakdowns[READING_MAX_PARTS];
};

/* Adds what was counted since the last reading, and analyses the sum afresh. */
void topdown_add(struct topdown *topdown, const struct reading *reading);
/* After a change to its counts. */
void topdown_refresh(struct topdown *topdown);
void topdown_free(struct topdown *topdown);

/* The core type that did the most work, or NULL. */
const struct breakdown *topdown_main(const struct topdown *topdown);

#endif
