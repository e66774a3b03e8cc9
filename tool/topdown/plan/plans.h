/* SPDX-License-Identifier: GPL-2.0 */
/* One plan for each group of CPUs that were granted the same. */
#ifndef TOPDOWN_PLAN_PLANS_H
#define TOPDOWN_PLAN_PLANS_H

#include "topdown/plan/plan.h"

struct plans {
	int nr;
	struct plan plan[TMA_MAX_PLANS];
};

/*
 * @grants has an entry for each of @cpus, in ascending order. Fails with EBUSY if there is a CPU on
 * which no node can be measured.
 */
int plans_make(struct plans *plans, const struct planning *planning, const struct cpuset *cpus,
	       const struct grant *grants, const struct cpuset *isolated, struct error *err);
void plans_free(struct plans *plans);

#endif
