/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup as perf_event_open() takes it, with PERF_FLAG_PID_CGROUP. */
#ifndef SOURCE_COMMON_PERF_CGROUP_H
#define SOURCE_COMMON_PERF_CGROUP_H

#include "util/error.h"

/* Returns a descriptor, which the caller closes, or -1. */
int perf_cgroup_open(const char *path, struct error *err);

#endif
