/* SPDX-License-Identifier: GPL-2.0 */
/* The perf_event collector, for measure.c. */
#ifndef SOURCE_PERF_PERF_H
#define SOURCE_PERF_PERF_H

#include "os/target.h"
#include "source/common/pmu_setup.h"

struct perf_run;

/* Has a part for each of @setups, which must outlast it. */
struct perf_run *perf_start(struct pmu_setup *setups, int nr_setups, const struct target *target,
			    const struct request *request, struct error *err);
/* All since the start. */
void perf_read(struct perf_run *run, struct reading *reading);
void perf_stop(struct perf_run *run);

#endif
