// SPDX-License-Identifier: GPL-2.0
/* Chooses between the module and perf, and gives both the same face. */
#include "source/measure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/describe.h"
#include "source/common/fallback.h"
#include "source/module/lease.h"
#include "source/module/modprobe.h"
#include "source/module/task_filter.h"
#include "source/perf/perf.h"
#include "util/alloc.h"
#include "util/parse.h"

struct measure {
	enum collector collector; /* AUTO until the first plan has run */
	struct target target;
	struct host host;
	struct cpuset cpus;
	int nr_setups; /* 0 until the first plan */
	struct pmu_setup setups[READING_MAX_PARTS];

	struct nl_conn *conn; /* NULL if the module cannot be used, for the reason in @no_conn */
	struct error no_conn;
	struct task_filter *task_filter; /* if the module is to follow a process */

	/* At most one of these counts. */
	struct plan_cache leased;
	struct perf_run *perf;
	struct reading previous; /* the totals at the last SINCE_READ */
};

int collector_parse(const char *text, enum collector *collector, struct error *err)
{
	static const char *const names[] = { "auto", "module", "perf", NULL };
	int choice = parse_choice("--collector", text, names, err);

	if (choice >= 0)
		*collector = choice;
	return choice < 0 ? -1 : 0;
}

int collector_require(enum collector asked, struct error *err)
{
	struct nl_conn *conn;

	if (asked != COLLECTOR_MODULE)
		return 0;
	conn = nl_conn_open_loading(err);
	nl_conn_close(conn);
	return conn ? 0 : -1;
}

void collector_announce(enum collector asked)
{
	struct error absent = { 0 };

	if (asked == COLLECTOR_AUTO)
		nl_conn_close(nl_conn_open(&absent));
	if (absent.code == ENOPKG)
		notice("measuring through perf; %s", absent.message);
}

static void connect_module(struct measure *measure)
{
	struct error *why = &measure->no_conn;
	struct module_status status;

	if (measure->conn)
		return;
	measure->conn = measure->collector == COLLECTOR_MODULE ? nl_conn_open_loading(why) :
								 nl_conn_open(why);
	if (measure->conn && protocol_status(measure->conn, &status, why)) {
		nl_conn_close(measure->conn);
		measure->conn = NULL;
	}
}

static int add_setup(struct measure *measure, int pmu, const struct request *request,
		     struct error *err)
{
	struct pmu_setup *setup = &measure->setups[measure->nr_setups];
	bool per_task = measure->target.pid;

	if (pmu_setup_open(setup, &measure->host, pmu, per_task ? MODEL_PER_TASK : 0, request,
			   err) ||
	    (!per_task && pmu_setup_choose_cpus(setup, &measure->target.cpus, err))) {
		model_free(setup->model);
		return -1;
	}
	if (per_task)
		setup->cpus = cpuset_and(&setup->pmu->cpus, &measure->host.online);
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
		return request_check(request, measure->setups[0].model, err);
	for (int pmu = 0; pmu < measure->host.nr_pmus; pmu++) {
		struct cpuset cpus = cpuset_and(&measure->cpus, &measure->host.pmus[pmu].cpus);

		if (cpuset_count(&cpus) && add_setup(measure, pmu, request, err))
			return -1;
	}
	/* This one fails, and says why. */
	if (!measure->nr_setups && add_setup(measure, 0, request, err))
		return -1;
	if (!measure->target.pid)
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
	if (!measure->conn) {
		*err = measure->no_conn;
		return -1;
	}
	if (measure->target.pid) {
		measure->task_filter =
			measure->task_filter ?: task_filter_open(&measure->target, err);
		if (!measure->task_filter)
			return -1;
		keyed.by = task_filter_keys(measure->task_filter);
	}
	if (lease_start(measure->conn, &measure->setups[0], &keyed, &measure->leased, err))
		return -1;
	measure->collector = COLLECTOR_MODULE;
	return 0;
}

static int step_aside(struct measure *measure, struct error *err)
{
	return measure->conn ? lease_step_aside(measure->conn, &measure->cpus, err) : 0;
}

static int start_perf(struct measure *measure, const struct request *request, struct error *err)
{
	struct error ignored;

	/* If someone else has the lease, the probe shows what they have left. */
	step_aside(measure, &ignored);
	measure->perf =
		perf_start(measure->setups, measure->nr_setups, &measure->target, request, err);
	if (!measure->perf)
		return -1;
	measure->collector = COLLECTOR_PERF;
	measure->target.at_exec = false;
	return 0;
}

static int start_either(struct measure *measure, const struct request *request, struct error *err)
{
	struct error cause;

	if (!start_module(measure, request, err))
		return 0;
	cause = *err;
	if (!perf_may_serve(cause.code) || start_perf(measure, request, err))
		return -1;
	notice("measuring through perf, since %s", cause.message);
	return 0;
}

static void halt(struct measure *measure)
{
	perf_stop(measure->perf);
	measure->perf = NULL;
	plan_cache_clear(&measure->leased);
	reading_free(&measure->previous);
}

static int start(struct measure *measure, const struct request *request, struct error *err)
{
	if (request && set_up_once(measure, request, err))
		return -1;
	connect_module(measure);
	if (!request)
		return step_aside(measure, err);
	if (request->by && (measure->collector == COLLECTOR_PERF || measure->target.pid)) {
		fail_usage(err, "only the module can count for each %s",
			   key_kind_names[request->by]);
		return remedy(err, "Measure CPUs, and leave '--collector perf' out.");
	}
	if (measure->collector == COLLECTOR_MODULE || request->by)
		return start_module(measure, request, err);
	if (measure->collector == COLLECTOR_PERF || measure->target.pid)
		return start_perf(measure, request, err);
	return start_either(measure, request, err);
}

int measure_replan(struct measure *measure, const struct request *request, struct error *err)
{
	struct error ignored;

	halt(measure);
	if (!start(measure, request, err))
		return 0;
	if (measure->conn)
		protocol_order(measure->conn, TMA_CMD_RELEASE, &ignored);
	return -1;
}

static int check_target(struct measure *measure, struct error *err)
{
	const struct target *target = &measure->target;

	if (host_read(&measure->host, err) || host_require_cpus(&measure->host, &target->cpus, err))
		return -1;
	measure->cpus = target->pid ? measure->host.online :
				      pmu_setup_default_cpus(&measure->host, &target->cpus);
	return 0;
}

struct measure *measure_open(enum collector collector, const struct target *target,
			     const struct request *request, struct error *err)
{
	struct measure *measure = xcalloc(1, sizeof(*measure));

	measure->collector = collector;
	measure->target = *target;
	if (!check_target(measure, err) && !measure_replan(measure, request, err))
		return measure;
	measure_close(measure);
	return NULL;
}

void measure_close(struct measure *measure)
{
	struct error ignored;

	if (!measure)
		return;
	halt(measure);
	/* A child that has not yet called exec may hold a copy of the socket. */
	if (measure->conn)
		protocol_order(measure->conn, TMA_CMD_RELEASE, &ignored);
	nl_conn_close(measure->conn);
	task_filter_close(measure->task_filter);
	while (measure->nr_setups)
		model_free(measure->setups[--measure->nr_setups].model);
	host_free(&measure->host);
	free(measure);
}

/* Takes @previous off the totals in @counts, and makes it those totals. */
static void keep_difference(struct counts *counts, struct counts *previous)
{
	struct counts totals = { .seconds = counts->seconds };

	counts_add_scopes(&totals, counts, 1);
	counts_add_scopes(counts, previous, -1);
	counts->start_time += previous->seconds;
	counts->seconds -= previous->seconds;
	counts_free(previous);
	*previous = totals;
}

int measure_read(struct measure *measure, enum since since, struct reading *reading,
		 struct error *err)
{
	memset(reading, 0, sizeof(*reading));
	if (measure->perf) {
		perf_read(measure->perf, reading);
	} else if (measure->leased.nr) {
		if (lease_read(measure->conn, &measure->host, &measure->leased, since == SINCE_PLAN,
			       &reading->part[0], err))
			return -1;
		reading->nr_parts = 1;
		if (measure->task_filter)
			task_filter_extract(measure->task_filter, &reading->part[0]);
	} else {
		return fail(err, ENOENT, "nothing is being counted");
	}
	for (int i = 0; since == SINCE_READ && i < reading->nr_parts; i++) {
		keep_difference(&reading->part[i], &measure->previous.part[i]);
		measure->previous.nr_parts = i + 1;
	}
	return 0;
}

enum collector measure_collector(const struct measure *measure)
{
	return measure->collector;
}

const struct cpuset *measure_cpus(const struct measure *measure)
{
	return &measure->cpus;
}
