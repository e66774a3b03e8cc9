// SPDX-License-Identifier: GPL-2.0
/* Plans for the target, and reads the module's lease or perf's counters step by step. */
#include "source/measure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common/family.h"
#include "source/common/traffic_meter.h"
#include "source/counter_check.h"
#include "source/module/lease.h"
#include "source/module/task_filter.h"
#include "source/perf/perf.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"

struct measure {
	struct source source;
	enum collector collector;
	bool loads_module; /* it was asked for by name */
	struct target target;
	struct host host;
	struct cpuset cpus;
	bool many_threads; /* the target is a process that is cheaper to follow on whole CPUs */
	int nr_setups;	   /* 0 until the first plan */
	struct pmu_setup setups[READING_MAX_PARTS];

	struct lease *lease; /* NULL if the module cannot be used, for the reason in @no_module */
	struct error no_module;
	struct task_filter *task_filter; /* if the module is to follow a process */

	struct perf_run *perf; /* unless the lease counts */
	bool checked;	       /* perf's counters have been tried, */
	struct error faulty;   /* with this result */
	bool yields;
	struct traffic_meter *meter; /* NULL unless it was asked for, with CPUs to count */
	struct reading previous;     /* the totals at the last drain */

	uint64_t step_ns;
	uint64_t cursor, end; /* by clock_now(): the start of the next interval, and of none */
	int64_t epoch;	      /* of that clock */
	int64_t booted;
};

static void connect_module(struct measure *measure)
{
	if (!measure->lease)
		measure->lease = lease_open(measure->loads_module, &measure->no_module);
}

static int add_setup(struct measure *measure, int pmu, const struct request *request,
		     struct error *err)
{
	struct pmu_setup *setup = &measure->setups[measure->nr_setups];
	bool per_task = target_follows_tasks(&measure->target);

	if (pmu_setup_open(setup, &measure->host, pmu, per_task ? MODEL_PER_TASK : 0, request,
			   err) ||
	    (!per_task && pmu_setup_choose_cpus(setup, &measure->target.cpus, err))) {
		model_put(setup->model);
		return -1;
	}
	if (per_task)
		setup->cpus = cpuset_and(&setup->pmu->cpus, &measure->cpus);
	measure->cpus = cpuset_or(&measure->cpus, &setup->cpus);
	measure->nr_setups++;
	return 0;
}

static int set_up_once(struct measure *measure, const struct request *request, struct error *err)
{
	if (measure->nr_setups && request->by && measure->setups[0].model->core_slots &&
	    !(measure->setups[0].model->flags & MODEL_PER_TASK))
		return fail(err, EINVAL,
			    "on this CPU, a measurement has to be split from its start");
	if (measure->nr_setups)
		return measure->setups[0].pmu == measure->host.pmus ?
			       request_check(request, measure->setups[0].model, err) :
			       0;
	for (int pmu = 0; pmu < measure->host.nr_pmus; pmu++) {
		struct cpuset cpus = cpuset_and(&measure->cpus, &measure->host.pmus[pmu].cpus);

		if (cpuset_count(&cpus) && add_setup(measure, pmu, request, err))
			return -1;
	}
	/* This one fails, and says why. */
	if (!measure->nr_setups && add_setup(measure, 0, request, err))
		return -1;
	if (!target_follows_tasks(&measure->target))
		pmu_setup_warn_of_guests(&measure->host);
	return 0;
}

static int start_module(struct measure *measure, const struct request *request, struct error *err)
{
	struct request keyed = *request;

	if (measure->nr_setups > 1 || measure->setups[0].pmu != measure->host.pmus) {
		fail(err, EOPNOTSUPP, "the module counts on the big cores only");
		return remedy(err, "Choose them with --cpus, or use '--collector perf'.");
	}
	if (!measure->lease) {
		*err = measure->no_module;
		return -1;
	}
	if (target_follows_tasks(&measure->target)) {
		measure->task_filter =
			measure->task_filter ?:
				task_filter_open(&measure->target, &measure->cpus, err);
		if (!measure->task_filter)
			return -1;
		measure->source.fds =
			task_filter_fds(measure->task_filter, &measure->source.nr_fds);
		keyed.by = task_filter_keys(measure->task_filter);
		keyed.all_keys = true;
	}
	return lease_start(measure->lease, &measure->setups[0], &keyed, err);
}

static int step_aside(struct measure *measure, struct error *err)
{
	if (!measure->lease)
		return 0;
	return measure->collector == COLLECTOR_PERF ?
		       lease_all_for_perf(measure->lease, &measure->cpus, err) :
		       lease_lanes_for_perf(measure->lease, &measure->cpus, err);
}

static int start_perf(struct measure *measure, const struct request *request, struct error *err)
{
	task_filter_close(measure->task_filter);
	measure->task_filter = NULL;
	measure->source.nr_fds = 0;
	/* If someone else has the lease, the probe shows what they have left. */
	step_aside(measure, IGNORE_ERROR);
	/* No refusal: the fixed counters may still be right, and a command has to run. */
	if (!measure->checked && counter_check(measure->setups, &measure->faulty))
		notice("%s; 'tmactl doctor' says more", measure->faulty.message);
	measure->checked = true;
	measure->perf = perf_start(measure->setups, measure->nr_setups, &measure->target,
				   measure->many_threads, request, err);
	if (!measure->perf)
		return -1;
	measure->source.replan_ns = perf_restart_ns(measure->perf);
	measure->target.at_exec = false;
	return 0;
}

static void release(struct measure *measure)
{
	if (measure->lease)
		lease_release(measure->lease);
}

static void halt(struct measure *measure)
{
	perf_stop(measure->perf);
	measure->perf = NULL;
	reading_free(&measure->previous);
}

/* A last step of less than half the length joins the one before. */
static void schedule(struct measure *measure)
{
	uint64_t step = measure->step_ns, next = measure->cursor + step;

	measure->source.due = step && next + step / 2 < measure->end ? next : measure->end;
}

static int start(struct measure *measure, const struct request *request, struct error *err)
{
	if (request && set_up_once(measure, request, err))
		return -1;
	connect_module(measure);
	if (!request)
		return step_aside(measure, err);
	if (request->by &&
	    (measure->collector == COLLECTOR_PERF || target_follows_tasks(&measure->target))) {
		fail_usage(err, "only the module can count for each %s",
			   key_kind_names[request->by]);
		return remedy(err, "Measure CPUs, and leave '--collector perf' out.");
	}
	return (measure->collector == COLLECTOR_PERF ? start_perf : start_module)(measure, request,
										  err);
}

static int replan(struct source *source, const struct request *request, struct error *err)
{
	struct measure *measure = (struct measure *)source;
	int result;

	halt(measure);
	result = start(measure, request, err);
	if (result)
		release(measure);
	measure->yields = false;
	/* What passed meanwhile is of no interval. */
	if (measure->meter)
		traffic_meter_advance(measure->meter);
	measure->cursor = clock_now();
	schedule(measure);
	return result;
}

static void yield(struct source *source)
{
	struct measure *measure = (struct measure *)source;

	halt(measure);
	/* Closing would not do: a child that has not yet called exec has a copy of the socket. */
	release(measure);
	measure->yields = true;
}

/* Since the last call. Only a @flush, at an IPI each, includes the module's open slices. */
static int read_counts(struct measure *measure, bool flush, struct reading *reading,
		       struct error *err)
{
	if (measure->perf) {
		perf_read(measure->perf, reading);
		if (measure->faulty.code)
			notes_add(&reading->part->notes, "Do not trust this, as %s.",
				  measure->faulty.message);
	} else if (lease_is_counting(measure->lease)) {
		if (lease_read(measure->lease, &measure->host, flush, &reading->part[0], err))
			return -1;
		reading->nr_parts = 1;
		if (measure->task_filter)
			task_filter_extract(measure->task_filter, &reading->part[0]);
	} else {
		return fail(err, ENOENT, "nothing is being counted");
	}
	measure->previous.nr_parts = reading->nr_parts;
	for (int i = 0; i < reading->nr_parts; i++)
		counts_advance(&reading->part[i], &measure->previous.part[i]);
	if (measure->meter)
		reading->part->traffic = traffic_meter_advance(measure->meter);
	return 0;
}

static int drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct measure *measure = (struct measure *)source;
	uint64_t now = clock_now(), from = measure->cursor;
	struct interval interval = { 0 };
	bool more = now < measure->end;
	int result;

	if (measure->task_filter)
		task_filter_follow(measure->task_filter);
	if (!last && now < source->due)
		return 1;
	last |= !more;
	/* Waking late must not push every later step back. */
	measure->cursor = last ? now : now - (now - from) % measure->step_ns;
	schedule(measure);
	if (measure->yields)
		return more;
	when_follow_epoch(&measure->epoch, CLOCK_MONOTONIC);
	when_follow_epoch(&measure->booted, CLOCK_BOOTTIME);
	interval.booted = measure->booted;
	interval.span = (struct span){ measure->epoch + (int64_t)from,
				       measure->epoch + (int64_t)measure->cursor };
	result = read_counts(measure, last, &interval.reading, err) ?:
			 sink->interval(&interval, sink->context, err);
	reading_free(&interval.reading);
	return result ?: more;
}

static void close_measure(struct source *source)
{
	struct measure *measure = (struct measure *)source;

	yield(source);
	traffic_meter_close(measure->meter);
	lease_close(measure->lease);
	task_filter_close(measure->task_filter);
	while (measure->nr_setups)
		model_put(measure->setups[--measure->nr_setups].model);
	host_free(&measure->host);
	free(measure);
}

static void choose_cpus(struct measure *measure)
{
	const struct target *target = &measure->target;

	measure->cpus = target_follows_tasks(target) ?
				measure->host.online :
				pmu_setup_default_cpus(&measure->host, &target->cpus);
}

static void count_threads(struct measure *measure)
{
	const struct target *target = &measure->target;
	struct threads threads;

	if (!target->pid || target->tid || target->at_exec || !process_ids_are_global())
		return;
	threads = process_threads(target->pid, true);
	measure->many_threads = family_prefers_cpus(&threads, &measure->cpus);
	free(threads.at);
}

struct source *measure_new(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = {
		.drain = drain, .replan = replan, .yield = yield, .close = close_measure
	};
	struct measure *measure = xcalloc(1, sizeof(*measure));
	const struct host *host = &measure->host;

	measure->source.ops = &ops;
	measure->target = spec->target;
	measure->loads_module = spec->collector == COLLECTOR_MODULE;
	measure->step_ns = spec->step_ns;
	if (!host_get(&measure->host, spec->host, err) &&
	    !host_require_cpus(host, &spec->target.cpus, err)) {
		choose_cpus(measure);
		if (spec->counts)
			count_threads(measure);
		if (!spec->counts || !set_up_once(measure, spec->counts, err))
			return &measure->source;
	}
	source_close(&measure->source);
	return NULL;
}

int measure_start(struct source *source, const struct source_spec *spec, enum collector collector,
		  struct error *err)
{
	struct measure *measure = (struct measure *)source;

	measure->collector = collector;
	if (replan(source, spec->counts, err))
		return -1;
	if (spec->traffic && !target_follows_tasks(&measure->target))
		measure->meter = traffic_meter_open(&measure->cpus, &measure->host);
	measure->end = spec->for_ns ? measure->cursor + spec->for_ns : FOREVER;
	schedule(measure);
	return 0;
}

bool measure_prefers_module(struct source *source)
{
	struct measure *measure = (struct measure *)source;

	connect_module(measure);
	return lease_would_share(measure->lease) ||
	       (measure->many_threads && measure->lease && measure->host.nr_pmus == 1);
}
