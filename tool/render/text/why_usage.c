// SPDX-License-Identifier: GPL-2.0
/* Words for what the kernel's statistics show. */
#include <math.h>

#include "analysis/why/why.h"
#include "render/text/sections.h"

#define MIB (1 << 20)

static void say_running(struct strbuf *buf, const struct usage *usage)
{
	if (usage_is_of_tasks(usage))
		strbuf_add(buf, "%.1f CPUs busy", usage->running);
	else
		strbuf_add(buf, "%.1f of %d CPU%s busy", usage->running, usage->nr_cpus,
			   plural(usage->nr_cpus));
	if (usage->running >= USAGE_NOTABLE && !isnan(usage->kernel))
		strbuf_add(buf, " (%.0f%% in the kernel)", 100 * usage->kernel / usage->running);
	if (!isnan(usage->queued))
		strbuf_add(buf, ", %.1f tasks queued", usage->queued);
	strbuf_add(buf, ".");
}

/* A figure that the kernel lacks rules nothing out. */
void usage_summary(struct strbuf *buf, const struct usage *usage, const struct troubles *troubles)
{
	const enum gravity *gravity = troubles->gravity;
	const char *absent[NR_TROUBLES];
	int nr = 0;

	if (usage->seconds < USAGE_SHORTEST) {
		strbuf_add(buf, "Too short a time for the kernel's statistics.");
		return;
	}
	say_running(buf, usage);
	if (!gravity[TROUBLE_IO] && !isnan(usage->io_wait))
		absent[nr++] = "I/O wait";
	if (!gravity[TROUBLE_MEMORY] && !isnan(usage->swapped))
		absent[nr++] = "swapping";
	if (!gravity[TROUBLE_STEAL])
		absent[nr++] = "steal";
	if (!gravity[TROUBLE_THROTTLED] && usage->throttling.known && !usage->throttling.partial)
		absent[nr++] = "throttling";
	for (int i = 0; i < nr; i++)
		strbuf_add(buf, "%s%s%s",
			   !i	      ? " No notable " :
			   i < nr - 1 ? ", " :
					" or ",
			   absent[i], i == nr - 1 ? "." : "");
}

static void say_throttled(struct strbuf *buf, const struct throttling *throttling)
{
	strbuf_add(
		buf,
		"The cgroup %s is throttled: it used up its quota of %.3g CPU%s in %.0f%% of the periods, and "
		"was denied %.2f CPUs more.",
		cell_phrase(throttling->name[0] ? throttling->name : throttling->cgroup, 100).text,
		throttling->quota, plural(throttling->quota), 100 * throttling->periods,
		throttling->denied);
}

static void say_memory(struct strbuf *buf, const struct usage *usage)
{
	if (usage->swapped > 0)
		strbuf_add(buf, "Memory is short: the machine is swapping %.1f MiB/s",
			   usage->swapped / MIB);
	else
		strbuf_add(buf, "Memory is short: %.0f pages a second are read back from disk",
			   usage->major_faults);
	if (!isnan(usage->pressure[PRESSURE_MEMORY]))
		strbuf_add(buf, ", and tasks stall on it for %.0f%% of the time",
			   100 * usage->pressure[PRESSURE_MEMORY]);
	strbuf_add(buf, ".");
	if (usage->oom_kills > 0)
		strbuf_add(buf, " The OOM killer ended %.0f process%s.", usage->oom_kills,
			   usage->oom_kills == 1 ? "" : "es");
}

static void say_io(struct strbuf *buf, const struct usage *usage)
{
	strbuf_add(
		buf,
		"The load is waiting on I/O: on average %.1f tasks wait for a disk, and %.1f run",
		usage->io_wait, usage->running);
	if (!isnan(usage->pressure[PRESSURE_IO]))
		strbuf_add(buf, " (I/O pressure %.0f%%)", 100 * usage->pressure[PRESSURE_IO]);
	strbuf_add(buf, ".");
}

static void say_place(struct strbuf *buf, const struct usage *usage)
{
	if (usage->waits_in[0])
		strbuf_add(buf, ", mostly in %s", cell_phrase(usage->waits_in, 40).text);
	strbuf_add(buf, ".");
}

static void say_queue(struct strbuf *buf, const struct usage *usage)
{
	strbuf_add(buf, "The run queue is %s: on average %.1f tasks wait for a CPU, and %.1f run",
		   usage->queued >= TROUBLE_GRAVE_QUEUE * usage->running ? "saturated" :
									   "backed up",
		   usage->queued, usage->running);
	if (!isnan(usage->pressure[PRESSURE_CPU]))
		strbuf_add(buf, " (CPU pressure %.0f%%)", 100 * usage->pressure[PRESSURE_CPU]);
	strbuf_add(buf, ".");
}

static void say_idle(struct strbuf *buf, const struct usage *usage)
{
	if (!usage_is_of_tasks(usage)) {
		strbuf_add(buf, "The CPUs are idle: the busiest ran for %.0f%% of the time.",
			   100 * usage->busiest);
		return;
	}
	strbuf_add(buf, "The %s is idle: it ran for %.0f%% of the time, and otherwise slept",
		   usage->scope == USAGE_CGROUP ? "cgroup" : "process", 100 * usage->running);
	say_place(buf, usage);
}

void usage_trouble(struct strbuf *buf, const struct usage *usage, enum trouble trouble)
{
	switch (trouble) {
	case TROUBLE_THROTTLED:
		say_throttled(buf, &usage->throttling);
		break;
	case TROUBLE_MEMORY:
		say_memory(buf, usage);
		break;
	case TROUBLE_IO:
		say_io(buf, usage);
		break;
	case TROUBLE_STEAL:
		strbuf_add(buf,
			   "The hypervisor steals %.0f%% of the CPU time that this machine wants.",
			   100 * usage->steal);
		break;
	case TROUBLE_BLOCKED:
		strbuf_add(buf, "On average %.1f threads are blocked in the kernel",
			   usage->blocked);
		say_place(buf, usage);
		break;
	case TROUBLE_RUN_QUEUE:
		say_queue(buf, usage);
		break;
	default:
		say_idle(buf, usage);
	}
}

const char *usage_advice(const struct usage *usage, enum trouble trouble)
{
	switch (trouble) {
	case TROUBLE_THROTTLED:
		return usage->throttling.version == 2 ?
			       "Raise the quota in the cgroup's cpu.max (the container's CPU limit), "
			       "or run fewer threads in it, so that the quota lasts the period." :
			       "Raise the cgroup's cpu.cfs_quota_us (the container's CPU limit), or "
			       "run fewer threads in it, so that the quota lasts the period.";
	case TROUBLE_MEMORY:
		return "Find what holds the memory (ps aux --sort -rss), then shrink it, raise its "
		       "cgroup's memory limit, or add memory.";
	case TROUBLE_IO:
		return "Find the device (iostat -x 1) and who uses it (pidstat -d 1). Then cache or "
		       "batch the requests, keep more of them in flight, or use faster storage.";
	case TROUBLE_STEAL:
		return "The host is oversubscribed, or this machine has run out of CPU credits. "
		       "Move it, or give it dedicated CPUs.";
	case TROUBLE_BLOCKED:
		return "That is a sleeping lock, a driver, or I/O to a network file system. "
		       "/proc/PID/task/*/stack shows the whole path.";
	case TROUBLE_RUN_QUEUE:
		return "Run fewer threads at once, or give them more CPUs. If other CPUs are idle, "
		       "check affinities and cpusets.";
	default:
		return "Look at what the work waits for: a peer, the network, a lock or a timer. If "
		       "it comes in bursts, ask again during one.";
	}
}
