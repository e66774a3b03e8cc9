/* SPDX-License-Identifier: GPL-2.0 */
/* The module as a collector for measure.c: plans that run for as long as a connection is open. */
#ifndef SOURCE_MODULE_LEASE_H
#define SOURCE_MODULE_LEASE_H

#include "source/common/pmu_setup.h"
#include "source/module/plan_cache.h"

struct lease;

/* Connects, and holds nothing yet. With @load, it loads the module if need be. */
struct lease *lease_open(bool load, struct error *err);
/* Takes NULL. */
void lease_close(struct lease *lease);

/* Whether a collection is running that would go on through a lease, but not beside perf. Takes
 * NULL. */
bool lease_would_share(const struct lease *lease);

/*
 * Replaces what it holds. It borrows only the lanes, unless those are too few. If others have
 * them, it says so and waits for its turn, and fails with EAGAIN if that does not come.
 */
int lease_start(struct lease *lease, struct pmu_setup *setup, const struct request *request,
		struct error *err);
/* The same for a caller that opens its own perf events: it counts nothing on @cpus. */
int lease_lanes_for_perf(struct lease *lease, const struct cpuset *cpus, struct error *err);
/* Has the standing collection, if it runs, hand back every counter of @cpus. It does not wait. */
int lease_all_for_perf(struct lease *lease, const struct cpuset *cpus, struct error *err);
void lease_release(struct lease *lease);

/* Whether lease_start() was the last of those. Takes NULL. */
bool lease_is_counting(const struct lease *lease);

/* All since the start. With @flush, that includes the open slices, at the cost of an IPI each. */
int lease_read(struct lease *lease, const struct host *host, bool flush, struct counts *counts,
	       struct error *err);

#endif
