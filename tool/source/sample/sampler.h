/* SPDX-License-Identifier: GPL-2.0 */
/* Samples events through perf_event_open, and hands over the records in the order of time. */
#ifndef SOURCE_SAMPLE_SAMPLER_H
#define SOURCE_SAMPLE_SAMPLER_H

#include "os/host.h"
#include "os/workload.h"
#include "source/record.h"
#include "source/sample_summary.h"

struct sample_event {
	const char *name;
	uint32_t type;
	uint64_t config, config1;
	bool user_only, kernel_only;
	bool precise;	/* if it can be had */
	bool addresses; /* of data; this needs precise samples */
	bool raw;	/* a tracepoint's fields */
	bool branches;	/* the last-branch records, if they can be had */
	bool optional;	/* the run goes on without it */
	int callers;	/* how deep the call chains go */
	uint64_t first_period, min_period;
	unsigned int hz; /* samples a second on the busiest CPU; 0 keeps the first period */
};

struct sampler_request {
	const struct host *host;
	const struct host_pmu *pmu; /* NULL if no event needs one */
	const struct sample_event *events;
	int nr_events;
	uint64_t ns;
	size_t memory; /* for the kernel's buffers */
	/* Gets samples, mappings, names, forks and exits. Data is mapped only for an event's sake.
	 */
	void (*handle)(const struct record *record, void *context);
	void *context;
	/* If set, it is asked between rounds of records, and can end the run early. */
	bool (*is_done)(void *done_context);
	void *done_context;
};

/* The raw event of @pmu that a model describes. */
struct sample_event sample_event_of(const struct host_pmu *pmu, const struct model_event *event);

/*
 * Leases the counters, releases a held command, and samples until the time is up, the target ends
 * or a signal comes. Fails with ENOTSUP, before any release, if an event cannot be sampled here.
 */
int sampler_run(struct workload *workload, const struct sampler_request *request,
		struct sample_summary *summary, struct error *err);

#endif
