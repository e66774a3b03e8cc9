/* SPDX-License-Identifier: GPL-2.0 */
/* The module as a collector for measure.c: plans that run for as long as a link is open. */
#ifndef SOURCE_MODULE_LEASE_H
#define SOURCE_MODULE_LEASE_H

#include "source/common/pmu_setup.h"
#include "source/module/plan_cache.h"

/* Replaces the link's lease. @catalog then has its plans, until catalog_clear(). */
int lease_start(struct link *link, const struct survey *survey, const struct request *request,
		struct catalog *catalog, struct error *err);

/* All since the start. With @flush, that includes the open slices, at the cost of an IPI each. */
int lease_read(struct link *link, const struct host *host, struct catalog *catalog, bool flush,
	       struct counts *counts, struct error *err);

/* Has the standing collection, if it runs, hand back the counters of @cpus. Ends any other lease.
 */
int lease_step_aside(struct link *link, const struct cpuset *cpus, struct error *err);

#endif
