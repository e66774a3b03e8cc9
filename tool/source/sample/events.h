/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the events that serve a request for samples on this host. */
#ifndef SOURCE_SAMPLE_EVENTS_H
#define SOURCE_SAMPLE_EVENTS_H

#include "os/host.h"
#include "source/common/operation.h"
#include "source/sample/lock_event.h"

#define SAMPLE_MAX_EVENTS 10

struct sample_event {
	const char *name;
	uint32_t type;
	uint64_t config, config1;
	enum op_sampler sampler;
	bool can_filter; /* IBS: see struct host_op_pmu */
	bool user_only, kernel_only;
	bool precise;	/* if it can be had */
	bool addresses; /* of data; this needs precise samples */
	bool raw;	/* a tracepoint's fields */
	bool branches;	/* the last-branch records, if they can be had */
	int kind;	/* as in its summary */
	bool optional;	/* the run goes on without it */
	int callers;	/* how deep the call chains go */
	uint64_t first_period, min_period;
	unsigned int hz; /* samples a second on the busiest CPU; 0 keeps the first period */
};

struct sample_events {
	struct sample_event at[SAMPLE_MAX_EVENTS];
	int nr;
	struct lock_format lock; /* of the raw event */
	/* If the first event samples all operations: its PMU, and which of them are wanted. */
	struct host_op_pmu op_pmu;
	enum op_choice operations;
};

/*
 * Also sets the source's model, and in its summary the basis, with notes on any fallback. It makes
 * use of events->op_pmu, which the caller has filled in or zeroed.
 */
int events_choose(struct sample_events *events, const struct host *host,
		  const struct sample_request *request, struct source *source, struct error *err);

/* Adds the events of BASIS_ACCESSES, on the PMU of perf's number @type. */
void events_add_accesses(struct sample_events *events, const struct model *model, uint32_t type,
			 int callers, bool several_sockets);

/*
 * How much of the user's stack a sample copies, to find this many callers without frame pointers.
 */
unsigned int events_stack_bytes(int callers);

/* Samples a second of @event on the busiest CPU, such that one reader keeps up with @nr_cpus. */
double events_hz(const struct sample_events *events, const struct sample_event *event, int nr_cpus);

/* Replaces them with the CPU clock. */
void events_choose_clock(struct sample_events *events, int callers, struct sample_summary *summary);

/* op_event.c */

/*
 * Adds the events of events->op_pmu that sample @operations, and says in @summary what their
 * samples can tell. They have to be the first.
 */
void events_add_operations(struct sample_events *events, const struct host *host,
			   enum op_choice operations, int callers, struct sample_summary *summary);
/* SPE counts nothing, so its period is fixed by what one reader keeps up with on @nr_cpus. */
void events_fix_spe_period(struct sample_events *events, int nr_cpus);

/* refusal.c */

/* Says what sampling data addresses needs on @host, as a remedy for @err. Returns -1. */
int refusal_advise_addresses(const struct host *host, struct error *err);
/* Fails for an AMD or Arm @host whose kernel drives no IBS or SPE. */
int refusal_no_op_pmu(const struct host *host, struct error *err);

/* @event is NULL if the refusal was not about a particular one. Returns -1. */
int refusal_explain(int code, const struct sample_event *event, const struct host *host,
		    const struct target *target, struct error *err);

#endif
