// SPDX-License-Identifier: GPL-2.0
/* Paces the samples, and joins the machine's, the process's and the cgroups' figures. */
#include "source/usage/monitor.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "os/cgroup_stats.h"
#include "os/cgroup_tree.h"
#include "os/machine_stats.h"
#include "os/task_stats.h"
#include "source/common/traffic_meter.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Out of step with the usual periods of quotas and timers. */
#define SAMPLE_NS (73 * NS_PER_MS)
/* Each thread costs three look-ups of a path, so a process with many is sampled less often. */
#define SAMPLE_NS_A_THREAD (10 * NS_PER_MS)
/* The end of a run is sampled as well, unless the last sample is more recent than this. */
#define FRESH_NS_A_THREAD (NS_PER_MS / 2)
#define REST_FACTOR 10

struct monitor {
	struct source source;
	enum usage_scope scope;
	struct machine_stats *machine;
	struct task_stats *tasks;
	struct quotas *quotas;
	struct traffic_meter *meter; /* NULL unless it was asked for */
	const char *cgroup;
	struct cgroup_stats cgroup_before;
	uint64_t start;
	uint64_t own_ns; /* our CPU time at the last sample */
	uint64_t fresh_until;
};

/* Returns how long to rest. */
static uint64_t sample_tasks(struct monitor *monitor, double in_io)
{
	size_t nr_threads;

	if (clock_now() < monitor->fresh_until) {
		task_stats_sample_sums(monitor->tasks);
		return clock_until(monitor->source.due);
	}
	nr_threads = task_stats_sample(monitor->tasks, in_io);
	if (nr_threads > MANY_THREADS)
		monitor->fresh_until = clock_now() + FRESH_NS_A_THREAD * nr_threads;
	return SAMPLE_NS_A_THREAD * nr_threads;
}

static void sample(struct monitor *monitor)
{
	uint64_t began = clock_now(), now, rest = 0;
	double in_io = machine_stats_sample(monitor->machine);
	uint64_t own = clock_thread();

	/* Watching the waits could make an idle machine look busy. */
	machine_stats_discount(monitor->machine, sched_getcpu(),
			       (double)(own - monitor->own_ns) / NS_PER_S);
	monitor->own_ns = own;
	if (monitor->tasks)
		rest = sample_tasks(monitor, in_io);
	now = clock_now();
	monitor->source.due = now + MAX(MAX(rest, SAMPLE_NS), REST_FACTOR * (now - began));
}

static void name_throttled(struct throttling *throttling)
{
	AUTO_FREE char *name = throttling->cgroup[0] ? cgroup_name_here(throttling->cgroup) : NULL;

	if (name && strlen(name) < sizeof(throttling->name))
		snprintf(throttling->name, sizeof(throttling->name), "%s", name);
}

static int drain(struct source *source, bool last, const struct sink *sink,
		 struct error *err __attribute__((unused)))
{
	struct monitor *monitor = (struct monitor *)source;
	struct usage usage = { .scope = monitor->scope };

	sample(monitor);
	if (!last)
		return 1;
	usage.seconds = (double)(clock_now() - monitor->start) / NS_PER_S;
	machine_stats_usage(monitor->machine, &usage);
	if (monitor->tasks)
		task_stats_usage(monitor->tasks, &usage);
	if (monitor->cgroup)
		cgroup_stats_usage(monitor->cgroup, &monitor->cgroup_before, &usage);
	quotas_throttling(monitor->quotas, usage.seconds, &usage.throttling);
	name_throttled(&usage.throttling);
	if (monitor->meter)
		usage.traffic = traffic_meter_total(monitor->meter);
	sink->usage(&usage, sink->context);
	return 1;
}

static void close_monitor(struct source *source)
{
	struct monitor *monitor = (struct monitor *)source;

	machine_stats_close(monitor->machine);
	task_stats_close(monitor->tasks);
	quotas_close(monitor->quotas);
	traffic_meter_close(monitor->meter);
	free(monitor);
}

struct source *monitor_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_monitor };
	const struct target *target = &spec->target;
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->source.ops = &ops;
	monitor->meter = spec->traffic ? traffic_meter_open(&target->cpus, spec->host) : NULL;
	monitor->quotas = quotas_open("/sys/fs/cgroup");
	monitor->cgroup = target->cgroup;
	if (target->cgroup)
		quotas_add_below(monitor->quotas, target->cgroup);
	if (target_follows_tasks(target)) {
		monitor->scope = target->cgroup ? USAGE_CGROUP : USAGE_PROCESS;
		monitor->tasks = task_stats_open(target, monitor->quotas);
	} else {
		monitor->scope = cpuset_count(&target->cpus) ? USAGE_CPUS : USAGE_MACHINE;
		quotas_add_all(monitor->quotas);
	}
	monitor->machine = machine_stats_open("/proc", &target->cpus, err);
	if (!monitor->machine) {
		source_close(&monitor->source);
		return NULL;
	}
	if (monitor->cgroup)
		monitor->cgroup_before = cgroup_stats_read(monitor->cgroup);
	monitor->start = clock_now();
	monitor->own_ns = clock_thread();
	monitor->source.due = monitor->start + SAMPLE_NS;
	return &monitor->source;
}
