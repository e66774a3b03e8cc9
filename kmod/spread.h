/* SPDX-License-Identifier: GPL-2.0 */
/* Has many CPUs each do their own part of a task, side by side. */
#ifndef TMA_SPREAD_H
#define TMA_SPREAD_H

#include <linux/cpumask.h>

/*
 * Calls @task for each online CPU of @cpus, and waits for all. Mostly that is in a worker on the
 * CPU itself, for which perf needs no IPI; but any may be in the caller. Under the module's lock.
 */
void tma_spread(const struct cpumask *cpus, void (*task)(int cpu, void *context), void *context);

#endif
