/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup's own sums of CPU time, faults and pressure, which miss no process however brief. */
#ifndef OS_CGROUP_STATS_H
#define OS_CGROUP_STATS_H

#include "os/usage.h"

/* Times are in seconds. NaN is a figure that the cgroup lacks, as all are in version 1. */
struct cgroup_stats {
	double ran, in_kernel, major_faults;
	double stalled[NR_PRESSURES];
};

struct cgroup_stats cgroup_stats_read(const char *path);

/*
 * Replaces the figures of @usage with what the cgroup did since @before, as far as that is known.
 */
void cgroup_stats_usage(const char *path, const struct cgroup_stats *before, struct usage *usage);

#endif
