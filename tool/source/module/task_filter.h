/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Singles out a cgroup or a process, and its descendants, among the module's keys. A command that
 * has yet to start gets a cgroup of its own. A running process is left where it is, and found by
 * pid.
 */
#ifndef SOURCE_MODULE_TASK_FILTER_H
#define SOURCE_MODULE_TASK_FILTER_H

#include <poll.h>

#include "os/target.h"
#include "topdown/counts/counts.h"

struct task_filter;

/* The target is to be counted on @cpus. */
struct task_filter *task_filter_open(const struct target *target, const struct cpuset *cpus,
				     struct error *err);
/* Hands any process that is still running back to the cgroup that it came from. */
void task_filter_close(struct task_filter *task_filter);

/* Once one of these is ready, task_filter_follow() is due. They last until the close. */
struct pollfd *task_filter_fds(const struct task_filter *task_filter, size_t *nr);
/* Takes note of the processes that have been forked since. */
void task_filter_follow(struct task_filter *task_filter);

/* What the module has to count by. */
enum key_kind task_filter_keys(const struct task_filter *task_filter);

/* Replaces the scopes of @counts with one, without CPU or name: the sum of the target's keys. */
void task_filter_extract(struct task_filter *task_filter, struct counts *counts);

#endif
