/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Singles out a cgroup or a process, and its descendants, among the module's keys. A command that
 * has yet to start gets a cgroup of its own. A running process is left where it is, and found by
 * pid.
 */
#ifndef SOURCE_MODULE_TASK_FILTER_H
#define SOURCE_MODULE_TASK_FILTER_H

#include "os/target.h"
#include "topdown/counts/counts.h"

struct task_filter;

struct task_filter *task_filter_open(const struct target *target, struct error *err);
/* Hands any process that is still running back to the cgroup that it came from. */
void task_filter_close(struct task_filter *task_filter);

/* What the module has to count by. */
enum key_kind task_filter_keys(const struct task_filter *task_filter);

/* Replaces the scopes of @counts with one, without CPU or name: the sum of the target's keys. */
void task_filter_extract(struct task_filter *task_filter, struct counts *counts);

#endif
