/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured: CPUs, a process or a command. */
#ifndef OS_TARGET_H
#define OS_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/cpuset.h"

/* As the user named it. All zeroes is the whole machine, for the default time. */
struct target_options {
	uint64_t for_ns;
	struct cpuset cpus;
	pid_t pid;
	char **command; /* ends in NULL; not owned */
};

/* As it is counted. All zeroes is every CPU that is not isolated. */
struct target {
	struct cpuset cpus;
	pid_t pid;    /* instead of CPUs: this process, its threads and its descendants */
	bool at_exec; /* it is a child that waits to call exec, and counts from then on */
};

#endif
