/* SPDX-License-Identifier: GPL-2.0 */
/* A tap is one perf event, opened on every CPU or thread that is sampled, that feeds the rings. */
#ifndef SOURCE_SAMPLE_EVSEL_H
#define SOURCE_SAMPLE_EVSEL_H

#include "source/sample/family.h"
#include "source/sample/ring.h"
#include "util/cpuset.h"

/* What taps are opened on. */
struct tap_site {
	const struct ring *rings;
	size_t nr_rings;
	struct family *family; /* NULL for whole CPUs */
};

struct tap_fd {
	int fd;
	int cpu;
	uint64_t id;
	uint64_t count, enabled, running; /* at the last reading */
};

struct tap {
	struct perf_event_attr attr;
	struct cpuset cpus;
	bool per_thread;
	struct tap_fd *fds; /* by id */
	size_t nr_fds;
	uint64_t *old_ids; /* ascending: of the descriptors before the last change of period */
	size_t nr_old_ids;
	double enabled, running; /* nanoseconds, up to the last reading */
};

/* What all of a sampler's events must agree on. It starts disabled. */
struct perf_event_attr tap_attr(uint32_t type, uint64_t config);

/* These return 0 or a negative errno. */
int tap_ring_open(struct ring *ring, int cpu, size_t size);
void tap_ring_close(struct ring *ring);

/* The caller has set attr and cpus. Unless attr.enable_on_exec, it waits for tap_enable(). */
int tap_open(struct tap *tap, const struct tap_site *site);
void tap_close(struct tap *tap);
void tap_enable(const struct tap *tap, bool on);

/* If that fails, it goes on as it was. */
void tap_set_period(struct tap *tap, const struct tap_site *site, uint64_t period);

/* How many events the busiest CPU has counted since the last reading. */
uint64_t tap_read(struct tap *tap);
bool tap_has_id(const struct tap *tap, uint64_t id);

#endif
