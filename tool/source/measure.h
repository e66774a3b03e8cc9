/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A measurement that lasts as long as a command does, by whichever collector serves. It borrows
 * the counters from a standing collection, which gets them back even if the process is killed.
 * Counting goes on by itself between the calls: the caller only has to wait.
 */
#ifndef SOURCE_MEASURE_H
#define SOURCE_MEASURE_H

#include <sys/types.h>

#include "os/target.h"
#include "topdown/counts/counts.h"
#include "topdown/plan/request.h"
#include "util/cpuset.h"

enum collector {
	COLLECTOR_AUTO, /* for CPUs the module if it can, else perf; for a process, perf */
	COLLECTOR_MODULE,
	COLLECTOR_PERF,
};

enum since {
	SINCE_PLAN, /* since the open, or the last measure_replan() */
	SINCE_READ, /* since the last read of this kind */
};

struct measure;

/* For --collector. */
int collector_parse(const char *text, enum collector *collector, struct error *err);
/* Fails if the module was @asked for, and cannot be had. */
int collector_require(enum collector asked, struct error *err);
/* Says in one line if the module is absent. For CPUs, measure_open() does that itself. */
void collector_announce(enum collector asked);

/*
 * Starts counting. With a NULL @request it counts nothing, and only keeps the module off the
 * target's counters, for a caller that samples; that needs neither the module nor privilege.
 */
struct measure *measure_open(enum collector collector, const struct target *target,
			     const struct request *request, struct error *err);
void measure_close(struct measure *measure);

/* Starts afresh with another request, or NULL. After a failure, nothing is being counted. */
int measure_replan(struct measure *measure, const struct request *request, struct error *err);

/* The caller frees @reading with reading_free(). A process's scope has no CPU and no name. */
int measure_read(struct measure *measure, enum since since, struct reading *reading,
		 struct error *err);

enum collector measure_collector(const struct measure *measure);
/* The CPUs that are measured, with any siblings that were added. */
const struct cpuset *measure_cpus(const struct measure *measure);

#endif
