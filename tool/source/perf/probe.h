/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out what perf_event_open() will give this user, and explains what it will not. */
#ifndef SOURCE_PERF_PROBE_H
#define SOURCE_PERF_PROBE_H

#include "source/common/pmu_setup.h"
#include "source/perf/group.h"

struct perf_probing {
	const struct pmu_setup *setup;
	bool per_task;
	enum privilege privilege;
};

/* A prober, whose context is a struct perf_probing. For tasks, one CPU answers for all. */
int perf_probe(void *context, const struct cpuset *cpus, const struct probe *probe,
	       uint16_t *granted, struct error *err);

/* Whether this user may count their own processes in those modes. */
bool perf_counts_self(const struct pmu_setup *setup, enum privilege privilege);

/* Whether this user may not count whole CPUs. */
bool perf_hides_cpus(const struct pmu_setup *setup);

/* Fills in @err for the errno @code of group_add(), and returns -1. */
int perf_explain(int code, const struct perf_target *where, struct error *err);

#endif
