/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the target used the machine, as the kernel's own statistics tell it: no PMU, no privilege.
 * Amounts of CPU and of tasks are means over the window. NaN is a figure that the kernel lacks.
 */
#ifndef OS_USAGE_H
#define OS_USAGE_H

#include <limits.h>
#include <stdbool.h>

#include "topdown/counts/traffic.h"
#include "util/cpuset.h"

/* Less than this much of a CPU, or of a task, is next to nothing. */
#define USAGE_NOTABLE 0.1
/* Seconds: a window of fewer than ten ticks of the kernel's accounting says nothing. */
#define USAGE_SHORTEST 0.1

enum usage_scope {
	USAGE_MACHINE,
	USAGE_CPUS,
	USAGE_PROCESS, /* and its descendants */
	USAGE_CGROUP,  /* likewise; what is said of a process holds for it too */
};

enum pressure {
	PRESSURE_CPU,
	PRESSURE_MEMORY,
	PRESSURE_IO,
	NR_PRESSURES,
};

/* The cgroup that its quota held back for longest. */
struct throttling {
	bool known;	       /* a CPU controller was found */
	bool partial;	       /* there were too many cgroups to look at them all */
	int version;	       /* of its hierarchy */
	char cgroup[PATH_MAX]; /* from the cgroup root; "" if none was throttled */
	char name[256];	       /* its short name; "" if it has none */
	double quota;	       /* CPUs */
	double periods;	       /* the share in which it ran out, from 0 to 1 */
	double denied;	       /* CPUs that it would have used besides */
};

struct usage {
	enum usage_scope scope;
	double seconds;
	int nr_cpus;

	double running; /* CPUs */
	double kernel;	/* of those, in the kernel */
	double busiest; /* the busiest CPU's share of the time; for a process, as running */
	double queued;	/* tasks that could run, but had no CPU */
	double io_wait; /* tasks waiting for a block device; for some CPUs, those left idle by it */
	double blocked; /* a process's other tasks in uninterruptible sleep */
	double asleep;	/* all of a process's tasks that sleep, for whatever reason */
	/* The kernel function in which they, or else its sleepers, mostly were. */
	char waits_in[64];
	double major_faults; /* a second; for a process, its own */
	struct throttling throttling;

	/*
	 * These are of the CPUs or the machine, even for a process. A cgroup has its own pressure.
	 */
	double steal; /* the share of the CPU time wanted that the hypervisor withheld, 0 to 1 */
	double pressure[NR_PRESSURES]; /* the share of time in which some task stalled, 0 to 1 */
	double switches;	       /* a second, on the whole machine */
	double swapped;		       /* bytes a second, in and out */
	double oom_kills;
	unsigned char idle_percent[CPUSET_MAX]; /* of each CPU's time */

	struct channel_traffic traffic; /* only if it was asked for, as that takes a PMU */
};

static inline bool usage_is_of_tasks(const struct usage *usage)
{
	return usage->scope == USAGE_PROCESS || usage->scope == USAGE_CGROUP;
}

#endif
