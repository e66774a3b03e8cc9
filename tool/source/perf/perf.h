/* SPDX-License-Identifier: GPL-2.0 */
/* The perf_event collector, for measure.c. */
#ifndef SOURCE_PERF_PERF_H
#define SOURCE_PERF_PERF_H

#include "os/target.h"
#include "source/common/pmu_setup.h"

struct perf_run;

/*
 * Has a part for each of @setups, which must outlast it. A process of @many_threads is counted on
 * whole CPUs, if BPF may tell its counts apart. Otherwise a signal can make this fail, with EINTR.
 */
struct perf_run *perf_start(struct pmu_setup *setups, int nr_setups, const struct target *target,
			    bool many_threads, const struct request *request, struct error *err);
/* About how long a stop and a new start take, if there are events for many threads; else 0. */
uint64_t perf_restart_ns(const struct perf_run *run);
/* All since the start. */
void perf_read(struct perf_run *run, struct reading *reading);
void perf_stop(struct perf_run *run);

#endif
