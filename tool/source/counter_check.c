// SPDX-License-Identifier: GPL-2.0
/* Counts the calling thread's branches over a loop. */
#include "source/counter_check.h"

#include <errno.h>
#include <math.h>
#include <sched.h>

#include "source/perf/group.h"
#include "topdown/plan/grant.h"

#define BRANCHES 200000
#define TOLERANCE 0.25
#define ATTEMPTS 3 /* someone else may take the counter half way */

/* Unsigned, or a sanitised build would add a branch that checks for overflow. */
static void branch(void)
{
#pragma GCC unroll 1
	for (unsigned int i = 0; i < BRANCHES; i++)
		__asm__ volatile("");
}

/* What was counted, over the truth; NaN if no counter is to be had. */
static double count_loop(const struct pmu_setup *setup)
{
	struct perf_target self = { setup->pmu->type, .cpu = -1 };
	struct classes classes = model_classes(setup->model, 0);
	struct tma_event branches = class_event(setup->model, &classes, false);
	struct group group = { .pinned = true };
	struct group_reading reading;
	double share = NAN;

	branches.flags = TMA_EVENT_F_USER_ONLY;
	if (!group_add(&group, &self, &branches, MODEL_NONE)) {
		group_enable(&group);
		branch();
		if (group_read(&group, &reading) == GROUP_READ)
			share = (double)reading.value[0] / BRANCHES;
	}
	group_close(&group);
	return share;
}

int counter_check(const struct pmu_setup *setup, struct error *err)
{
	bool hybrid = setup->host->nr_pmus > 1, wrong = true;
	struct cpuset before;
	double share = NAN;

	/* A hybrid CPU counts an event only while we are on a core of its type. */
	if (hybrid && (sched_getaffinity(0, sizeof(before), (cpu_set_t *)&before) ||
		       sched_setaffinity(0, sizeof(before), (const cpu_set_t *)&setup->pmu->cpus)))
		return 0;
	for (int i = 0; wrong && i < ATTEMPTS; i++) {
		share = count_loop(setup);
		wrong = fabs(share - 1) > TOLERANCE;
	}
	if (hybrid)
		sched_setaffinity(0, sizeof(before), (cpu_set_t *)&before);
	if (!wrong)
		return 0;
	fail(err, EIO, "the counters are faulty: one counted %.0f%% of a loop's branches",
	     100 * share);
	return remedy(err, setup->host->virtual_machine ?
				   "The hypervisor may filter events. Measure on the host, or on\n"
				   "an instance type that passes the PMU through." :
				   "The firmware or another tool may be writing the counters'\n"
				   "registers. End any such tool, or reboot.");
}

int counter_check_host(struct error *err)
{
	struct pmu_setup setup;
	struct host host;
	int result = 0;

	if (host_read(&host, IGNORE_ERROR))
		return 0;
	if (!pmu_setup_open(&setup, &host, 0, 0, &(struct request){ 0 }, IGNORE_ERROR))
		result = counter_check(&setup, err);
	model_put(setup.model);
	host_free(&host);
	return result;
}
