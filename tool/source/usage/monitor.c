// SPDX-License-Identifier: GPL-2.0
/* Paces the samples, and joins the machine's, the process's and the cgroups' figures. */
#include "source/usage/monitor.h"

#include <stdlib.h>

#include "os/machine_stats.h"
#include "os/task_stats.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Out of step with the usual periods of quotas and timers. */
#define SAMPLE_NS (73 * NS_PER_MS)
/* Each thread costs three look-ups of a path, so a process with many is sampled less often. */
#define SAMPLE_NS_A_THREAD (10 * NS_PER_MS)
#define REST_FACTOR 10

struct monitor {
	struct workload *workload;
	enum usage_scope scope;
	struct machine_stats *machine;
	struct task_stats *tasks;
	struct quotas *quotas;
	uint64_t start, next_sample;
};

struct monitor *monitor_open(struct workload *workload, struct error *err)
{
	const struct target *target = workload_target(workload);
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->workload = workload;
	monitor->quotas = quotas_open("/sys/fs/cgroup");
	if (target->pid) {
		monitor->scope = USAGE_PROCESS;
		monitor->tasks = task_stats_open(target->pid, monitor->quotas);
	} else {
		monitor->scope = cpuset_count(&target->cpus) ? USAGE_CPUS : USAGE_MACHINE;
		quotas_add_all(monitor->quotas);
	}
	monitor->machine = machine_stats_open("/proc", &target->cpus, err);
	if (!monitor->machine) {
		monitor_close(monitor);
		return NULL;
	}
	monitor->start = clock_now();
	monitor->next_sample = monitor->start + SAMPLE_NS;
	return monitor;
}

void monitor_close(struct monitor *monitor)
{
	if (!monitor)
		return;
	machine_stats_close(monitor->machine);
	task_stats_close(monitor->tasks);
	quotas_close(monitor->quotas);
	free(monitor);
}

static uint64_t longer(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static void sample(struct monitor *monitor)
{
	uint64_t began = clock_now(), now, rest = SAMPLE_NS;
	double in_io = machine_stats_sample(monitor->machine);

	if (monitor->tasks)
		rest = longer(rest, SAMPLE_NS_A_THREAD * task_stats_sample(monitor->tasks, in_io));
	now = clock_now();
	monitor->next_sample = now + longer(rest, REST_FACTOR * (now - began));
}

enum wake monitor_wait(struct monitor *monitor, uint64_t deadline)
{
	while (monitor->next_sample < deadline) {
		enum wake event = workload_wait(monitor->workload, monitor->next_sample);

		if (event != WAKE_TIME)
			return event;
		sample(monitor);
	}
	return workload_wait(monitor->workload, deadline);
}

void monitor_usage(struct monitor *monitor, struct usage *usage)
{
	sample(monitor);
	*usage = (struct usage){ .scope = monitor->scope,
				 .seconds = (double)(clock_now() - monitor->start) / NS_PER_S };
	machine_stats_usage(monitor->machine, usage);
	if (monitor->tasks)
		task_stats_usage(monitor->tasks, usage);
	quotas_throttling(monitor->quotas, usage->seconds, &usage->throttling);
}
