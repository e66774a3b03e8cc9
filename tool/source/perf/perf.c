// SPDX-License-Identifier: GPL-2.0
/*
 * Runs plans through perf_event_open(). The kernel rotates the groups but keeps only their totals,
 * so a thread reads them ten times a second: those readings are the slices that give the intervals.
 */
#include "source/perf/perf.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "os/process.h"
#include "os/tsc.h"
#include "source/common/describe.h"
#include "source/perf/evlist.h"
#include "source/perf/probe.h"
#include "util/alloc.h"
#include "util/parse.h"

#define HARVEST_NS (100 * NS_PER_MS)
#define REST_PER_WORK 10 /* on a large machine, harvests come less often instead */
#define READ_TRIES 20

struct part {
	const struct survey *survey;
	struct plans plans;
	size_t nr_stations;
	struct station *stations;
	struct counts totals; /* only its sources */
};

struct perf_run {
	int nr_parts;
	struct part parts[READING_MAX_PARTS];
	bool kernel_hidden;
	struct tsc_mark started;
	double start_time;

	pthread_t harvester;
	bool has_harvester;
	pthread_mutex_t lock; /* guards the stations, the totals and @stopping */
	pthread_cond_t wake;
	bool stopping;
};

static int add_station(struct part *part, const struct site *site, const struct plan *plan,
		       struct error *err)
{
	struct station station;
	int code = station_open(&station, site, plan, part->survey->model);

	if (!code)
		*APPEND(part->stations, part->nr_stations) = station;
	/* A thread may have ended since it was listed. */
	return code && code != ESRCH ? perf_explain(code, site, err) : 0;
}

static int open_cpus(struct part *part, struct error *err)
{
	struct site site = { .pmu_type = part->survey->pmu->type, .tid = -1 };

	for (int i = 0; i < part->plans.nr; i++) {
		cpuset_for_each(cpu, &part->plans.plan[i].cpus) {
			site.cpu = cpu;
			if (add_station(part, &site, &part->plans.plan[i], err))
				return -1;
		}
	}
	return 0;
}

/* All are listed before any is opened: one that had inherited its groups would count twice. */
static int open_threads(struct part *part, const struct target *target, struct error *err)
{
	struct site site = { part->survey->pmu->type, .cpu = -1, .at_exec = target->at_exec };
	struct threads threads = process_threads(target->pid, true);
	int result = 0;

	for (size_t i = 0; !result && i < threads.nr; i++) {
		site.tid = threads.at[i].tid;
		result = add_station(part, &site, &part->plans.plan[0], err);
	}
	free(threads.at);
	if (result || part->nr_stations)
		return result;
	return fail(err, ESRCH, "process %d has ended, or never was", target->pid);
}

static int open_part(struct part *part, const struct target *target, const struct request *request,
		     struct error *err)
{
	struct perf_probing probing = { part->survey, target->pid, request->privilege };
	struct prober prober = { perf_probe, &probing, .groups = true, .per_task = target->pid };

	prober.own_thread_only = target->pid && perf_hides_cpus(part->survey);
	if (survey_plan(part->survey, request, &prober, &part->plans, err))
		return -1;
	return target->pid ? open_threads(part, target, err) : open_cpus(part, err);
}

/* Returns whether all that it wanted could be read. */
static bool harvest(struct perf_run *run, bool isolated_too)
{
	bool whole = true;

	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		for (size_t i = 0; i < part->nr_stations; i++) {
			struct station *station = &part->stations[i];

			if (isolated_too || !station->isolated)
				whole &= station_harvest(
					station,
					counts_source(&part->totals, station->site.cpu, NULL));
		}
	}
	return whole;
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void *keep_harvesting(void *context)
{
	struct perf_run *run = context;
	uint64_t work = 0;

	pthread_mutex_lock(&run->lock);
	while (!run->stopping) {
		uint64_t due = clock_ns(CLOCK_MONOTONIC) + MAX(HARVEST_NS, REST_PER_WORK * work);
		struct timespec until = { due / NS_PER_S, due % NS_PER_S };

		if (pthread_cond_clockwait(&run->wake, &run->lock, CLOCK_MONOTONIC, &until) !=
		    ETIMEDOUT)
			continue;
		work = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		harvest(run, false);
		work = clock_ns(CLOCK_THREAD_CPUTIME_ID) - work;
	}
	pthread_mutex_unlock(&run->lock);
	return NULL;
}

/* Signals stay the business of the caller's thread. */
static void start_harvester(struct perf_run *run)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	run->has_harvester = !pthread_create(&run->harvester, NULL, keep_harvesting, run);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void begin_counting(struct perf_run *run)
{
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		for (size_t i = 0; i < part->nr_stations; i++)
			station_enable(&part->stations[i]);
	/* Enabling takes a while, in which the first groups would have had more than their share.
	 */
	harvest(run, true);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		counts_free(&part->totals);
	run->started = tsc_mark();
	run->start_time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
	start_harvester(run);
}

struct perf_run *perf_start(const struct survey *surveys, int nr_surveys,
			    const struct target *target, const struct request *request,
			    struct error *err)
{
	struct perf_run *run = xcalloc(1, sizeof(*run));
	struct request allowed = *request;

	pthread_mutex_init(&run->lock, NULL);
	pthread_cond_init(&run->wake, NULL);
	run->kernel_hidden = target->pid && request->privilege == PRIVILEGE_ALL &&
			     !perf_counts_self(surveys, PRIVILEGE_ALL) &&
			     perf_counts_self(surveys, PRIVILEGE_USER);
	if (run->kernel_hidden)
		allowed.privilege = PRIVILEGE_USER;
	perf_raise_limit();
	while (run->nr_parts < nr_surveys) {
		struct part *part = &run->parts[run->nr_parts];

		part->survey = &surveys[run->nr_parts++];
		if (open_part(part, target, &allowed, err)) {
			perf_stop(run);
			return NULL;
		}
	}
	begin_counting(run);
	return run;
}

static void copy_part(const struct perf_run *run, const struct part *part, struct counts *counts)
{
	struct tsc_mark now = tsc_mark();

	counts_begin(counts, part->survey->host, part->survey->model);
	for (int i = 0; i < part->plans.nr; i++)
		counts_describe_plan(counts, &part->plans.plan[i]);
	counts->seconds = (double)(now.ns - run->started.ns) / 1e9;
	counts->start_time = run->start_time;
	counts->tsc_hz = tsc_hz_between(&run->started, &now);
	if (part->stations && part->stations[0].site.cpu >= 0)
		cpuset_for_each(cpu, &part->survey->cpus)
			counts_source(counts, cpu, NULL);
	counts_add_sources(counts, &part->totals, 1);
	if (counts->nr_sources && counts->sources[0].cpu < 0)
		counts->sources[0].seconds = counts->seconds;
	if (run->kernel_hidden)
		counts_note(counts,
			    "Only user mode is counted: kernel.perf_event_paranoid hides the "
			    "kernel from this user.");
	for (size_t i = 0; i < part->nr_stations; i++)
		if (part->stations[i].evicted)
			counts_note(counts, "Someone else had the counters for part of the time.");
}

void perf_read(struct perf_run *run, struct reading *reading)
{
	int tries = 0;

	pthread_mutex_lock(&run->lock);
	while (!harvest(run, true) && ++tries < READ_TRIES)
		usleep(1000);
	reading->nr_parts = run->nr_parts;
	for (int i = 0; i < run->nr_parts; i++) {
		copy_part(run, &run->parts[i], &reading->part[i]);
		if (tries == READ_TRIES)
			counts_note(&reading->part[i],
				    "The latest counts of some threads are missing.");
	}
	pthread_mutex_unlock(&run->lock);
}

void perf_stop(struct perf_run *run)
{
	if (!run)
		return;
	pthread_mutex_lock(&run->lock);
	run->stopping = true;
	pthread_cond_signal(&run->wake);
	pthread_mutex_unlock(&run->lock);
	if (run->has_harvester)
		pthread_join(run->harvester, NULL);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		while (part->nr_stations)
			station_close(&part->stations[--part->nr_stations]);
		free(part->stations);
		plans_free(&part->plans);
		counts_free(&part->totals);
	}
	pthread_cond_destroy(&run->wake);
	pthread_mutex_destroy(&run->lock);
	free(run);
}
