/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of selftest. Each runs loads on the calling thread, and adds its findings. */
#ifndef ANALYSIS_DOCTOR_TRIALS_H
#define ANALYSIS_DOCTOR_TRIALS_H

#include "analysis/doctor/findings.h"
#include "source/common/pmu_setup.h"

struct bench {
	const struct pmu_setup *setup;
	int cpu;     /* to which the thread is pinned */
	int partner; /* one of another core, or -1 */
	struct findings *findings;
};

/* Single counters against a loop whose counts are known. Fails if perf refuses them. */
int try_counters(const struct bench *bench, struct error *err);
/* Each load must show in the node that it was written for. */
void try_buckets(const struct bench *bench);
/* Precise samples must name the line that two cores fight over. */
void try_sampling(const struct bench *bench);
/* The module against the perf collector. */
void try_module(const struct bench *bench);

#endif
