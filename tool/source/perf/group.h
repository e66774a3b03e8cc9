/* SPDX-License-Identifier: GPL-2.0 */
/* A group of perf events: those that the kernel counts together, and that one read returns. */
#ifndef SOURCE_PERF_GROUP_H
#define SOURCE_PERF_GROUP_H

#include <stdint.h>
#include <sys/types.h>

#include "source/perf/process_count.h"
#include "topdown/counts/counts.h"
#include "uapi/tma.h"

/* Where a group counts: on a CPU, or in a thread and all that it goes on to create. */
struct perf_target {
	unsigned int pmu_type;
	int cpu;   /* -1 for a thread */
	pid_t tid; /* -1 for a CPU; 0 for the caller */
	bool at_exec;
	bool host_only; /* not while a guest runs */
	bool in_cgroup; /* on the CPU, only while the cgroup runs whose open folder is @tid */
};

struct group_reading {
	uint64_t nr, enabled_ns; /* as the kernel lays it out */
	uint64_t value[TALLY_MAX_EVENTS];
};

struct group {
	bool pinned;
	int nr;
	int fd[TALLY_MAX_EVENTS];
	int event[TALLY_MAX_EVENTS]; /* the model's */
	struct group_reading last;
	const struct process_count *own; /* if not NULL, a process's part stands for each value */
};

enum group_state {
	GROUP_READ,
	GROUP_EVICTED,	  /* it is pinned, and did not fit */
	GROUP_UNREADABLE, /* for the moment: a thread is half way through a fork or an exit */
};

/* The first event leads, and holds the group back until group_enable(). Returns 0 or an errno. */
int group_add(struct group *group, const struct perf_target *where, const struct tma_event *raw,
	      int event);
void group_enable(const struct group *group);
void group_disable(const struct group *group);
enum group_state group_read(const struct group *group, struct group_reading *reading);
void group_close(struct group *group);
/* Instead of that: appends its descriptors to @fds, in the order in which to close them. */
void group_detach(struct group *group, int **fds, size_t *nr_fds);

#endif
