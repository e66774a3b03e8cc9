/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What any collector does before it counts: find the model, choose the CPUs, probe them, and plan.
 */
#ifndef SOURCE_COMMON_PMU_SETUP_H
#define SOURCE_COMMON_PMU_SETUP_H

#include "os/host.h"
#include "topdown/plan/plans.h"

/* The CPUs of one core type. */
struct pmu_setup {
	const struct host *host;
	const struct host_pmu *pmu;
	struct model *model; /* the caller frees it */
	struct cpuset cpus;
	unsigned int without; /* MODEL_WITHOUT flags to plan with, whatever the probes find */
	bool planned;
};

struct prober {
	/* Fills in an entry of @granted for each of @cpus, as TMA_CMD_PROBE does. */
	int (*probe)(void *context, const struct cpuset *cpus, const struct probe *probe,
		     uint16_t *granted, struct error *err);
	void *context;
	bool groups;   /* as in struct planning */
	bool per_task; /* the plan will follow tasks, so no CPU needs one of its own */
};

/* Fails unless this PMU of @host can be measured, and its model has the nodes of @request. */
int pmu_setup_open(struct pmu_setup *setup, const struct host *host, int pmu,
		   unsigned int model_flags, const struct request *request, struct error *err);

/* @named or, if that is empty, the online CPUs that are not isolated. */
struct cpuset pmu_setup_default_cpus(const struct host *host, const struct cpuset *named);

/* Those of them that are of this core type, and the siblings that they need, of which it tells. */
int pmu_setup_choose_cpus(struct pmu_setup *setup, const struct cpuset *named, struct error *err);

/*
 * Where a CPU lacks a part of the PMU, or someone else has it, the first call replaces the model by
 * one that does without it on all CPUs. Later calls keep the model, so that their counts add up.
 */
int pmu_setup_plan(struct pmu_setup *setup, const struct request *request,
		   const struct prober *prober, struct plans *plans, struct error *err);

/* Gives the remedy for a refusal that a guest's mediated PMU caused, and returns -1. */
int pmu_setup_advise_mediated(struct error *err);

void pmu_setup_warn_of_guests(const struct host *host);

#endif
