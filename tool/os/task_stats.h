/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of a process and its descendants, or of a cgroup's, which come and go during the
 * window. */
#ifndef OS_TASK_STATS_H
#define OS_TASK_STATS_H

#include <sys/types.h>

#include "os/cgroups.h"
#include "os/target.h"

struct task_stats;

/* Starts the window. The cgroups in which the processes are seen are added to @quotas. */
struct task_stats *task_stats_open(const struct target *target, struct quotas *quotas);
void task_stats_close(struct task_stats *stats);

/*
 * @in_io is how many tasks of the whole machine wait for a block device. Returns the threads read.
 */
size_t task_stats_sample(struct task_stats *stats, double in_io);
/* Reads only the sums of the processes that the last sample saw, and none of their threads. */
void task_stats_sample_sums(struct task_stats *stats);

/* Replaces the machine's figures with the process's, up to the last sample. */
void task_stats_usage(const struct task_stats *stats, struct usage *usage);

#endif
