/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of the whole machine and of its CPUs. Each file is opened once. */
#ifndef OS_MACHINE_STATS_H
#define OS_MACHINE_STATS_H

#include "os/usage.h"
#include "util/cpuset.h"

struct machine_stats;

/* Starts the window. No @cpus stands for all. */
struct machine_stats *machine_stats_open(const char *proc, const struct cpuset *cpus,
					 struct error *err);
void machine_stats_close(struct machine_stats *stats);

/* Samples what the kernel keeps no sum of. Returns how many tasks wait for a block device. */
double machine_stats_sample(struct machine_stats *stats);

/* Leaves out this much time on @cpu, which was the tool's own. */
void machine_stats_discount(struct machine_stats *stats, int cpu, double seconds);

/* Fills in all but what only a process has, and throttling. usage->seconds must be set. */
void machine_stats_usage(struct machine_stats *stats, struct usage *usage);

#endif
