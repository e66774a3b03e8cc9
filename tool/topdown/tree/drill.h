/* SPDX-License-Identifier: GPL-2.0 */
/* Decides, from what has been counted so far, what to count next. */
#ifndef TOPDOWN_TREE_DRILL_H
#define TOPDOWN_TREE_DRILL_H

#include "topdown/plan/request.h"
#include "topdown/tree/breakdown.h"

/*
 * Sets @request's level and focus to open the branches that are over threshold. Level 1 and the
 * contention nodes always stay. Returns how many more rounds the deepest branch may take; with 0,
 * the request only firms up the bottleneck.
 */
int drill_next(const struct breakdown *breakdown, struct request *request);

/* The contention node that costs most, and where; its node is MODEL_NONE if none is flagged. */
struct cpu_group drill_contention(const struct breakdown *breakdown);

/* Whether contention could be behind what the counts show, so that its lines are worth sampling. */
bool drill_suspects_contention(const struct breakdown *breakdown);

#endif
