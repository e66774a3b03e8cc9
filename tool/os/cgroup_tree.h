/* SPDX-License-Identifier: GPL-2.0 */
/* This host's cgroups: where they are mounted, which one a user means, and who is in one. */
#ifndef OS_CGROUP_TREE_H
#define OS_CGROUP_TREE_H

#include "os/process.h"
#include "topdown/counts/cgroup_search.h"

/* The same, unless some controllers are of version 1. */
enum hierarchy {
	HIERARCHY_UNIFIED, /* by which the module counts */
	HIERARCHY_PERF,
};

const char *cgroup_mount(enum hierarchy hierarchy);
/* The hierarchy's folder for the cgroup @path, opened; or -1, with errno set. */
int cgroup_open(enum hierarchy hierarchy, const char *path);

/* Visits @top and all below it, by their paths from @mount, as far as @visit returns true. */
void cgroup_walk(const char *mount, const char *top, bool (*visit)(const char *path, void *context),
		 void *context);
/* Whether there is any but the root. */
bool cgroup_any(void);

/* The one that --cgroup @which means. The caller frees its path and its name. */
int cgroup_find(const char *which, struct cgroup_found *found, struct error *err);

/* These two give other people's text, which the caller frees. The first is NULL if @pid is gone. */
char *cgroup_of_process(pid_t pid);
char *cgroup_name_here(const char *path);

/* The threads of the processes in @path and below. Those of one process are neighbours. */
struct threads cgroup_threads(const char *path);

#endif
