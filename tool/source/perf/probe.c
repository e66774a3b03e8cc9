// SPDX-License-Identifier: GPL-2.0
/* Probes as the module does, with pinned events, and words perf's refusals. */
#include "source/perf/probe.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "topdown/plan/lanes.h"
#include "util/statfile.h"

#define X86_INSTRUCTIONS 0x00c0
#define INTEL_METRIC_RETIRING 0x8000

static int explain_denial(int code, const struct perf_target *where, struct error *err)
{
	long paranoid = statfile_number("/proc/sys/kernel/perf_event_paranoid", 2);
	int needed = where->cpu >= 0 ? 0 : 2;

	if (where->tid > 0 && !where->in_cgroup && paranoid <= needed) {
		fail(err, EPERM, "no permission to measure process %d", where->tid);
		return remedy(err, "Only its owner and root may: run tmactl with sudo.");
	}
	fail(err, EPERM, "no permission to measure %s: %s",
	     where->cpu >= 0 ? "whole CPUs" : "a process in that mode", strerror(code));
	if (paranoid > needed)
		return remedy(
			err,
			"Run tmactl with sudo, or lower kernel.perf_event_paranoid from %ld to %d.",
			paranoid, needed);
	return remedy(err,
		      "Run tmactl with sudo; a container also needs CAP_PERFMON. Counting in\n"
		      "kernel mode without it needs a kernel.perf_event_paranoid of 1 or less.");
}

/* While a guest has a mediated PMU, perf takes only the events that leave guests out. */
static bool only_host_may_count(const struct perf_target *where)
{
	struct tma_event instructions = { .config = X86_INSTRUCTIONS,
					  .flags = TMA_EVENT_F_USER_ONLY };
	struct perf_target host = *where;
	struct group group = { 0 };
	bool mediated;

	host.host_only = true;
	mediated = group_add(&group, where, &instructions, MODEL_NONE) == EOPNOTSUPP &&
		   !group_add(&group, &host, &instructions, MODEL_NONE);
	group_close(&group);
	return mediated;
}

int perf_explain(int code, const struct perf_target *where, struct error *err)
{
	if (code == EOPNOTSUPP && only_host_may_count(where)) {
		fail(err, code,
		     "a KVM guest has a mediated PMU (enable_mediated_pmu), which shuts out counters that include guests");
		return pmu_setup_advise_mediated(err);
	}
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(code, where, err);
	case EMFILE:
	case ENFILE:
		fail(err, code, "perf needs more open files than are allowed");
		return remedy(
			err,
			"Raise the hard limit (ulimit -Hn) to about 100 for each thread or CPU, or\n"
			"lower --level. For a process of many threads, root needs far fewer.");
	case ENOSYS:
		fail(err, code, "perf_event_open() is not available");
		return remedy(err,
			      "The kernel lacks CONFIG_PERF_EVENTS, or a sandbox blocks the call.");
	default:
		fail(err, code, "perf does not accept one of the model's events: %s",
		     strerror(code));
		return remedy(
			err,
			"The kernel or the hypervisor may not know this CPU. Try '--level 1'.");
	}
}

static struct perf_target own_target(const struct pmu_setup *setup)
{
	return (struct perf_target){ .pmu_type = setup->pmu->type, .cpu = -1 };
}

static int open_cycles(struct group *group, const struct pmu_setup *setup,
		       const struct perf_target *where, enum privilege privilege)
{
	struct tma_event raw = encode_event(&setup->model->events[setup->model->cycles], 0, 0);

	raw.flags = privilege_flags(privilege);
	return group_add(group, where, &raw, MODEL_NONE);
}

bool perf_counts_self(const struct pmu_setup *setup, enum privilege privilege)
{
	struct perf_target where = own_target(setup);
	struct group group = { 0 };
	int code = open_cycles(&group, setup, &where, privilege);

	group_close(&group);
	return !code;
}

bool perf_hides_cpus(const struct pmu_setup *setup)
{
	struct perf_target where = { setup->pmu->type, cpuset_next(&setup->cpus, 0), .tid = -1 };
	struct group group = { 0 };
	int code = open_cycles(&group, setup, &where, PRIVILEGE_USER);

	group_close(&group);
	return code;
}

/* An event that perf will not open, as with a register that a hypervisor hides, is not granted. */
static uint16_t probe_target(const struct perf_target *where, const struct probe *probe,
			     uint32_t flags)
{
	struct group held[TMA_MAX_PROBE] = { 0 };
	struct group_reading reading;
	uint16_t granted = 0;

	for (int i = 0; i < probe->nr_events; i++) {
		struct tma_event raw = probe->events[i];

		raw.flags = flags;
		held[i].pinned = true;
		if (group_add(&held[i], where, &raw, MODEL_NONE))
			continue;
		raw.config = INTEL_METRIC_RETIRING;
		if (probe->events[i].flags & TMA_EVENT_F_METRICS &&
		    group_add(&held[i], where, &raw, MODEL_NONE))
			continue;
		group_enable(&held[i]);
		if (group_read(&held[i], &reading) == GROUP_READ)
			granted |= 1U << i;
		else
			group_close(&held[i]);
	}
	for (int i = 0; i < probe->nr_events; i++)
		group_close(&held[i]);
	return granted;
}

/* Probes for this thread, which meanwhile runs on one of @cpus, if there are any and it may. */
static uint16_t probe_self(const struct pmu_setup *setup, const struct cpuset *cpus,
			   const struct probe *probe, uint32_t flags)
{
	struct perf_target where = own_target(setup);
	struct cpuset before;
	bool moved = cpus && !sched_getaffinity(0, sizeof(before), (cpu_set_t *)&before) &&
		     !sched_setaffinity(0, sizeof(before), (const cpu_set_t *)cpus);
	uint16_t granted = probe_target(&where, probe, flags);

	if (moved)
		sched_setaffinity(0, sizeof(before), (cpu_set_t *)&before);
	return granted;
}

/*
 * The group is not pinned, which would evict the SLOTS of whichever task runs there. Without a
 * metric, the kernel would leave a start value in SLOTS that a later group can take for a count.
 */
static bool slots_may_be_taken(const struct pmu_setup *setup, int cpu,
			       const struct tma_event *slots)
{
	struct perf_target where = { setup->pmu->type, cpu, .tid = -1 };
	struct group_reading reading;
	struct tma_event metric = *slots;
	struct group group = { 0 };
	bool silent = false;

	metric.config = INTEL_METRIC_RETIRING;
	if (!group_add(&group, &where, slots, MODEL_NONE) &&
	    !group_add(&group, &where, &metric, MODEL_NONE) &&
	    !open_cycles(&group, setup, &where, PRIVILEGE_ALL)) {
		group_enable(&group);
		silent = group_read(&group, &reading) != GROUP_READ || !reading.value[2];
	}
	group_close(&group);
	return silent;
}

/*
 * A task loses all its counts on a CPU where someone else has SLOTS, so that is looked for on every
 * CPU. Moving to a busy one takes a while, and is done only to make sure.
 */
static uint16_t probe_tasks(const struct pmu_setup *setup, const struct probe *probe,
			    uint32_t flags)
{
	/* On a hybrid CPU, our own events are tried only while we are on a core of their type. */
	const struct cpuset *own_type = setup->host->nr_pmus > 1 ? &setup->pmu->cpus : NULL;
	struct cpuset ordinary = cpuset_minus(&setup->cpus, &setup->host->isolated);
	uint16_t granted = probe_self(setup, own_type, probe, flags);

	if (!(probe->events[0].flags & TMA_EVENT_F_METRICS) || perf_hides_cpus(setup))
		return granted;
	cpuset_for_each(cpu, &ordinary) {
		struct cpuset one = { 0 };

		cpuset_add(&one, cpu);
		if (granted && slots_may_be_taken(setup, cpu, probe->events))
			granted &= probe_self(setup, &one, probe, flags);
	}
	return granted;
}

int perf_probe(void *context, const struct cpuset *cpus, const struct probe *probe,
	       uint16_t *granted, struct error *err)
{
	const struct perf_probing *probing = context;
	uint32_t flags = privilege_flags(probing->privilege);
	struct perf_target where = own_target(probing->setup);
	struct group anchor = { 0 };
	uint16_t own;
	int code;

	if (!probing->per_task)
		where = (struct perf_target){ where.pmu_type, .cpu = cpuset_next(cpus, 0),
					      .tid = -1 };
	/* It shows a refusal, and saves perf from setting itself up anew for each CPU. */
	code = open_cycles(&anchor, probing->setup, &where, probing->privilege);
	if (code)
		return perf_explain(code, &where, err);
	own = probing->per_task ? probe_tasks(probing->setup, probe, flags) : 0;
	cpuset_for_each(cpu, cpus) {
		where.cpu = cpu;
		*granted++ = probing->per_task ? own : probe_target(&where, probe, flags);
	}
	group_close(&anchor);
	return 0;
}
