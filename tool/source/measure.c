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
	int nr_surveys; /* 0 until the first plan */
	struct survey surveys[READING_MAX_PARTS];

	struct link *link; /* NULL if the module cannot be used, for the reason in @no_link */
	struct error no_link;
	struct tenant *tenant; /* if the module is to follow a process */

	/* At most one of these counts. */
	struct catalog leased;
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
	struct link *link;

	if (asked != COLLECTOR_MODULE)
		return 0;
	link = link_open_loading(err);
	link_close(link);
	return link ? 0 : -1;
}

void collector_announce(enum collector asked)
{
	struct error absent = { 0 };

	if (asked == COLLECTOR_AUTO)
		link_close(link_open(&absent));
	if (absent.code == ENOPKG)
		notice("measuring through perf; %s", absent.message);
}

static void connect_module(struct measure *measure)
{
	struct error *why = &measure->no_link;
	struct module_status status;

	if (measure->link)
		return;
	measure->link =
		measure->collector == COLLECTOR_MODULE ? link_open_loading(why) : link_open(why);
	if (measure->link && protocol_status(measure->link, &status, why)) {
		link_close(measure->link);
		measure->link = NULL;
	}
}

static int add_survey(struct measure *measure, int pmu, const struct request *request,
		      struct error *err)
{
	struct survey *survey = &measure->surveys[measure->nr_surveys];
	bool per_task = measure->target.pid;

	if (survey_open(survey, &measure->host, pmu, per_task ? MODEL_PER_TASK : 0, request, err) ||
	    (!per_task && survey_choose_cpus(survey, &measure->target.cpus, err))) {
		model_free(survey->model);
		return -1;
	}
	if (per_task)
		survey->cpus = cpuset_and(&survey->pmu->cpus, &measure->host.online);
	measure->cpus = cpuset_or(&measure->cpus, &survey->cpus);
	measure->nr_surveys++;
	return 0;
}

static int survey_once(struct measure *measure, const struct request *request, struct error *err)
{
	if (measure->nr_surveys && request->by && measure->surveys[0].model->core_slots &&
	    !(measure->surveys[0].model->flags & MODEL_PER_TASK))
		return fail(err, EINVAL,
			    "on this CPU, a measurement has to be split from its start");
	if (measure->nr_surveys)
		return request_check(request, measure->surveys[0].model, err);
	for (int pmu = 0; pmu < measure->host.nr_pmus; pmu++) {
		struct cpuset cpus = cpuset_and(&measure->cpus, &measure->host.pmus[pmu].cpus);

		if (cpuset_count(&cpus) && add_survey(measure, pmu, request, err))
			return -1;
	}
	/* This one fails, and says why. */
	if (!measure->nr_surveys && add_survey(measure, 0, request, err))
		return -1;
	if (!measure->target.pid)
		survey_warn_of_guests(&measure->host);
	return 0;
}

static int start_module(struct measure *measure, const struct request *request, struct error *err)
{
	struct request keyed = *request;

	if (measure->nr_surveys > 1 || measure->surveys[0].pmu != measure->host.pmus) {
		fail(err, EOPNOTSUPP, "the module counts on the big cores only");
		return remedy(err, "Choose them with --cpus, or use '--collector perf'.");
	}
	if (!measure->link) {
		*err = measure->no_link;
		return -1;
	}
	if (measure->target.pid) {
		measure->tenant = measure->tenant ?: tenant_open(&measure->target, err);
		if (!measure->tenant)
			return -1;
		keyed.by = tenant_keys(measure->tenant);
	}
	if (lease_start(measure->link, &measure->surveys[0], &keyed, &measure->leased, err))
		return -1;
	measure->collector = COLLECTOR_MODULE;
	return 0;
}

static int step_aside(struct measure *measure, struct error *err)
{
	return measure->link ? lease_step_aside(measure->link, &measure->cpus, err) : 0;
}

static int start_perf(struct measure *measure, const struct request *request, struct error *err)
{
	struct error ignored;

	/* If someone else has the lease, the probe shows what they have left. */
	step_aside(measure, &ignored);
	measure->perf =
		perf_start(measure->surveys, measure->nr_surveys, &measure->target, request, err);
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
	catalog_clear(&measure->leased);
	reading_free(&measure->previous);
}

static int start(struct measure *measure, const struct request *request, struct error *err)
{
	if (request && survey_once(measure, request, err))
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
	if (measure->link)
		protocol_order(measure->link, TMA_CMD_RELEASE, &ignored);
	return -1;
}

static int check_target(struct measure *measure, struct error *err)
{
	const struct target *target = &measure->target;

	if (host_read(&measure->host, err) || host_require_cpus(&measure->host, &target->cpus, err))
		return -1;
	measure->cpus = target->pid ? measure->host.online :
				      survey_default_cpus(&measure->host, &target->cpus);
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
	if (measure->link)
		protocol_order(measure->link, TMA_CMD_RELEASE, &ignored);
	link_close(measure->link);
	tenant_close(measure->tenant);
	while (measure->nr_surveys)
		model_free(measure->surveys[--measure->nr_surveys].model);
	host_free(&measure->host);
	free(measure);
}

/* Takes @previous off the totals in @counts, and makes it those totals. */
static void keep_difference(struct counts *counts, struct counts *previous)
{
	struct counts totals = { .seconds = counts->seconds };

	counts_add_sources(&totals, counts, 1);
	counts_add_sources(counts, previous, -1);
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
		if (lease_read(measure->link, &measure->host, &measure->leased, since == SINCE_PLAN,
			       &reading->part[0], err))
			return -1;
		reading->nr_parts = 1;
		if (measure->tenant)
			tenant_extract(measure->tenant, &reading->part[0]);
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
