/* SPDX-License-Identifier: GPL-2.0 */
/* The module as a collector for measure.c: plans that run for as long as a connection is open. */
#ifndef SOURCE_MODULE_LEASE_H
#define SOURCE_MODULE_LEASE_H

#include "source/common/pmu_setup.h"
#include "source/module/plan_cache.h"

/* Replaces the connection's lease. @cache then has its plans, until plan_cache_clear(). */
int lease_start(struct nl_conn *conn, struct pmu_setup *setup, const struct request *request,
		struct plan_cache *cache, struct error *err);

/* All since the start. With @flush, that includes the open slices, at the cost of an IPI each. */
int lease_read(struct nl_conn *conn, const struct host *host, struct plan_cache *cache, bool flush,
	       struct counts *counts, struct error *err);

/* Has the standing collection, if it runs, hand back the counters of @cpus. Ends any other lease.
 */
int lease_step_aside(struct nl_conn *conn, const struct cpuset *cpus, struct error *err);

#endif
