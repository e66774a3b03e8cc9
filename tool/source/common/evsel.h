/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An evsel is one perf event, opened on every CPU or thread that is sampled, that feeds the rings.
 */
#ifndef SOURCE_COMMON_EVSEL_H
#define SOURCE_COMMON_EVSEL_H

#include "source/common/family.h"
#include "source/common/ring.h"
#include "util/cpuset.h"

/* What evsels are opened on. */
struct evsel_target {
	struct ring *rings;
	size_t nr_rings;
	struct family *family; /* NULL for whole CPUs */
	const int *cgroup;     /* or on those, only while this open folder's tasks run */
	bool perf_clock;   /* the records' times are by perf's own clock, and not clock_now()'s */
	size_t trace_size; /* of each ring's two areas, if they are a trace's */
	bool overwrites;   /* that trace keeps only its latest bytes, and its records go unread */
};

struct evsel_fd {
	int fd;
	int cpu;
	uint64_t id;
	uint64_t count, enabled, running; /* at the last reading */
	uint64_t recent;		  /* events between the last two readings */
};

struct evsel {
	struct perf_event_attr attr;
	struct cpuset cpus;
	bool needs_cpus; /* its PMU cannot follow threads or a cgroup */
	bool per_thread;
	uint64_t births;      /* the family's, when it was opened so */
	struct evsel_fd *fds; /* by id */
	size_t nr_fds;
	uint64_t *old_ids; /* ascending: of the descriptors before the last change of period */
	size_t nr_old_ids;
	double enabled, running; /* nanoseconds, up to the last reading */
};

/* What all of a sampler's events must agree on. It starts disabled. */
struct perf_event_attr evsel_attr(uint32_t type, uint64_t config);
/* Of the event that reports mappings of code, names, forks and exits. */
struct perf_event_attr evsel_tasks_attr(void);

/* Gives @where a ring on each of @cpus, within @memory. These return 0 or a negative errno. */
int evsel_rings_open(struct evsel_target *where, const struct cpuset *cpus, size_t memory);
/*
 * A trace has an AUX area besides, which only its own event can be asked for. So these rings are on
 * the CPUs of @like's, and the first evsel that is opened on them maps them.
 */
struct evsel_target evsel_trace_target(const struct evsel_target *like, size_t size);
void evsel_rings_close(struct evsel_target *where);

/* The caller has set attr and cpus. Unless attr.enable_on_exec, it waits for evsel_enable(). */
int evsel_open(struct evsel *evsel, const struct evsel_target *where);
/* The same on whole CPUs, for one that feeds no ring. */
int evsel_open_counting(struct evsel *evsel);
void evsel_close(struct evsel *evsel);
void evsel_enable(const struct evsel *evsel, bool on);
/* Stops each of its events, and starts it again at once. */
void evsel_restart(const struct evsel *evsel);

/* If that fails, it goes on as it was. An evsel on threads has one period, whatever @cpus. */
void evsel_set_period(struct evsel *evsel, const struct evsel_target *where,
		      const struct cpuset *cpus, uint64_t period);

void evsel_read(struct evsel *evsel);
/* How many events the busiest of @cpus counted between the last two readings. */
uint64_t evsel_busiest(const struct evsel *evsel, const struct cpuset *cpus);
/* How many CPUs as busy as that would have counted them all; at least 1. */
int evsel_busy_cpus(const struct evsel *evsel);

/* NULL unless it is open now. */
struct evsel_fd *evsel_find(const struct evsel *evsel, uint64_t id);
bool evsel_has_id(const struct evsel *evsel, uint64_t id);

#endif
