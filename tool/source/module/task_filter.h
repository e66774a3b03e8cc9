/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Singles out one process and its descendants among the module's keys. A command that has yet to
 * start gets a cgroup of its own. A process that is running is left where it is, and found by pid.
 */
#ifndef SOURCE_MODULE_TASK_FILTER_H
#define SOURCE_MODULE_TASK_FILTER_H

#include "source/measure.h"

struct tenant;

struct tenant *tenant_open(const struct target *target, struct error *err);
/* Hands any process that is still running back to the cgroup that it came from. */
void tenant_close(struct tenant *tenant);

/* What the module has to count by. */
enum key_kind tenant_keys(const struct tenant *tenant);

/* Replaces the sources of @counts with one, without CPU or name: the sum of the tenant's keys. */
void tenant_extract(struct tenant *tenant, struct counts *counts);

#endif
