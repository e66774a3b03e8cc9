/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured: CPUs, a process, a command or a cgroup. */
#ifndef OS_TARGET_H
#define OS_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

#include "os/host.h"
#include "util/cpuset.h"

/* As the user named it. All zeroes is the whole machine, for the default time. */
struct target_options {
	uint64_t for_ns;
	struct cpuset cpus;
	pid_t pid;
	const char *cgroup; /* a path, a unit, a pod or a container; not owned */
	char **command;	    /* ends in NULL; not owned */
};

/* As it is counted. All zeroes is every CPU that is not isolated. */
struct target {
	struct cpuset cpus;
	pid_t pid;	    /* instead of CPUs: this process, its threads and its descendants */
	pid_t tid;	    /* with perf's counters: of those, only this thread */
	bool at_exec;	    /* it is a child that waits to call exec, and counts from then on */
	const char *cgroup; /* or this and those below it, by its path from the root; not owned */
	const char *cgroup_name; /* its short name; not owned */
};

/* Whether counting follows tasks, rather than all that some CPUs run. */
static inline bool target_follows_tasks(const struct target *target)
{
	return target->pid || target->cgroup;
}

/* Where to look when no CPUs are named: tasks are followed onto isolated CPUs too. */
static inline struct cpuset target_usual_cpus(const struct target *target, const struct host *host)
{
	return target_follows_tasks(target) ? host->online :
					      cpuset_minus(&host->online, &host->isolated);
}

#endif
