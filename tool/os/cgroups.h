/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups that have a CPU quota, in version 2 or 1, and how much it holds them back. */
#ifndef OS_CGROUPS_H
#define OS_CGROUPS_H

#include "os/usage.h"

struct quotas;

/* The controller is looked for in its usual places below @root, never in the mount table. */
struct quotas *quotas_open(const char *root);
void quotas_close(struct quotas *quotas);

/* Starts watching every cgroup, or as many as can be found quickly, from the top down. */
void quotas_add_all(struct quotas *quotas);
/* The same, from the cgroup @top down. */
void quotas_add_below(struct quotas *quotas, const char *top);

/*
 * Starts watching a process's cgroup and its ancestors. @membership is its file /proc/PID/cgroup.
 */
void quotas_add_member(struct quotas *quotas, const char *membership);

void quotas_throttling(struct quotas *quotas, double seconds, struct throttling *throttling);

#endif
