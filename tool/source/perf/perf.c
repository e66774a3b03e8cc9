// SPDX-License-Identifier: GPL-2.0
/*
 * Runs plans through perf_event_open(). The kernel rotates the groups but keeps only their totals,
 * so a thread reads them ten times a second: those readings are the slices that give the intervals.
 */
#include "source/perf/perf.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "os/descriptors.h"
#include "os/process.h"
#include "os/ticker.h"
#include "os/tsc.h"
#include "source/common/describe.h"
#include "source/common/perf_cgroup.h"
#include "source/perf/evlist.h"
#include "source/perf/probe.h"
#include "source/perf/process_filter.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/clock.h"

#define HARVEST_NS (100 * NS_PER_MS)
#define REST_PER_WORK 10 /* on a large machine, harvests come less often instead */
#define READ_TRIES 20

struct part {
	struct pmu_setup *setup;
	struct plans plans;
	size_t nr_evlists, nr_events;
	struct evlist *evlists;
	bool per_thread, per_cpu; /* how it counts, and how it keeps its totals */
	struct counts totals;	  /* only its scopes */
};

struct perf_run {
	int nr_parts;
	struct part parts[READING_MAX_PARTS];
	struct process_filter *filter; /* if a process is counted on whole CPUs */
	uint64_t start_ns;	       /* how long that took */
	bool kernel_hidden;
	struct tsc_mark started;
	double start_time;

	struct ticker harvester; /* its lock guards the evlists and the totals */
};

static int add_evlist(struct part *part, const struct perf_target *where, const struct plan *plan,
		      struct error *err)
{
	struct evlist evlist;
	int code = evlist_open(&evlist, where, plan, part->setup->model);

	if (!code) {
		*APPEND(part->evlists, part->nr_evlists) = evlist;
		part->nr_events += evlist_nr_events(&evlist);
	}
	/* A thread may have ended since it was listed. */
	return code && code != ESRCH ? perf_explain(code, where, err) : 0;
}

/* With a @cgroup, only while its tasks run. */
static int open_cpus(struct part *part, const char *cgroup, struct error *err)
{
	struct perf_target where = { .pmu_type = part->setup->pmu->type,
				     .tid = cgroup ? perf_cgroup_open(cgroup, err) : -1,
				     .in_cgroup = cgroup };
	int result = 0;

	if (cgroup && where.tid < 0)
		return -1;
	for (int i = 0; i < part->plans.nr; i++) {
		cpuset_for_each(cpu, &part->plans.plan[i].cpus) {
			where.cpu = cpu;
			result = result ?: add_evlist(part, &where, &part->plans.plan[i], err);
		}
	}
	if (cgroup)
		close(where.tid);
	return result;
}

static struct scope scope_of(const struct part *part, const struct evlist *evlist)
{
	return part->per_cpu ? CPU_SCOPE(evlist->where.cpu) : TOTAL_SCOPE;
}

static bool is_interrupted(const struct part *part)
{
	return part->per_thread && part->nr_evlists > MANY_THREADS &&
	       descriptors_interrupted(part->nr_events);
}

static int refuse_interrupted(struct error *err)
{
	fail(err, EINTR, "a signal came while perf's events were being set up for each thread");
	return remedy(err, "That takes a while for many threads. Root needs no such events.");
}

/* All are listed before any is opened: one that had inherited its groups would count twice. */
static int open_threads(struct part *part, const struct target *target, struct error *err)
{
	struct perf_target where = { part->setup->pmu->type, .cpu = -1,
				     .at_exec = target->at_exec };
	struct threads threads = process_threads(target->pid, true);
	int result = 0;

	for (size_t i = 0; !result && i < threads.nr; i++) {
		where.tid = threads.at[i].tid;
		if (!target->tid || target->tid == where.tid)
			result = add_evlist(part, &where, &part->plans.plan[0], err);
		if (!result && is_interrupted(part))
			result = refuse_interrupted(err);
	}
	free(threads.at);
	if (result || part->nr_evlists)
		return result;
	return fail(err, ESRCH, "process %d has ended, or never was", target->pid);
}

static int open_part(struct part *part, const struct target *target, const struct request *request,
		     struct error *err)
{
	struct perf_probing probing = { part->setup, part->per_thread, request->privilege };
	struct prober prober = { perf_probe, &probing, .groups = true,
				 .per_task = part->per_thread };

	if (pmu_setup_plan(part->setup, request, &prober, &part->plans, err))
		return -1;
	return part->per_thread ? open_threads(part, target, err) :
				  open_cpus(part, target->cgroup, err);
}

/* Returns whether all that it wanted could be read. */
static bool harvest(struct perf_run *run, bool isolated_too)
{
	bool whole = true;

	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		for (size_t i = 0; i < part->nr_evlists; i++) {
			struct evlist *evlist = &part->evlists[i];

			if (!isolated_too && evlist->isolated)
				continue;
			if (run->filter)
				process_filter_show(run->filter, evlist->where.cpu);
			whole &= evlist_harvest(
				evlist, counts_scope(&part->totals, scope_of(part, evlist)));
		}
	}
	return whole;
}

static uint64_t harvest_and_rest(void *run)
{
	uint64_t began = clock_thread();

	harvest(run, false);
	return MAX(HARVEST_NS, REST_PER_WORK * (clock_thread() - began));
}

static int begin_counting(struct perf_run *run, struct error *err)
{
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		for (size_t i = 0; i < part->nr_evlists; i++) {
			if (is_interrupted(part))
				return refuse_interrupted(err);
			evlist_enable(&part->evlists[i]);
		}
	}
	/*
	 * Enabling takes a while, in which the first groups would have had more than their share.
	 */
	harvest(run, true);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		counts_free(&part->totals);
	run->started = tsc_mark();
	run->start_time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
	ticker_start(&run->harvester, HARVEST_NS, harvest_and_rest, run);
	return 0;
}

static int filter_process(struct perf_run *run, pid_t pid, struct error *err)
{
	AUTO_FREE struct evlist **all = NULL;
	size_t nr = 0;

	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		for (size_t i = 0; i < part->nr_evlists; i++)
			*APPEND(all, nr) = &part->evlists[i];
	run->filter = process_filter_open(pid, all, nr, err);
	return run->filter ? 0 : -1;
}

static struct perf_run *start(struct pmu_setup *setups, int nr_setups, const struct target *target,
			      bool per_thread, const struct request *request, struct error *err)
{
	struct perf_run *run = xcalloc(1, sizeof(*run));
	struct request allowed = *request;
	uint64_t began = clock_now();
	int result = 0;

	run->harvester = TICKER_INIT;
	run->kernel_hidden = per_thread && request->privilege == PRIVILEGE_ALL &&
			     !perf_counts_self(setups, PRIVILEGE_ALL) &&
			     perf_counts_self(setups, PRIVILEGE_USER);
	if (run->kernel_hidden)
		allowed.privilege = PRIVILEGE_USER;
	process_raise_file_limit();
	while (!result && run->nr_parts < nr_setups) {
		struct part *part = &run->parts[run->nr_parts];

		part->setup = &setups[run->nr_parts++];
		part->per_thread = per_thread;
		part->per_cpu = !target_follows_tasks(target);
		result = open_part(part, target, &allowed, err);
	}
	if (!result && target->pid && !per_thread)
		result = filter_process(run, target->pid, err);
	if (result || begin_counting(run, err)) {
		perf_stop(run);
		return NULL;
	}
	run->start_ns = clock_now() - began;
	return run;
}

struct perf_run *perf_start(struct pmu_setup *setups, int nr_setups, const struct target *target,
			    bool many_threads, const struct request *request, struct error *err)
{
	struct perf_run *run = NULL;

	if (many_threads && !perf_hides_cpus(setups))
		run = start(setups, nr_setups, target, false, request, IGNORE_ERROR);
	return run ?: start(setups, nr_setups, target, target->pid, request, err);
}

/* Closing takes about as long as opening. */
uint64_t perf_restart_ns(const struct perf_run *run)
{
	return run->parts->per_thread && run->parts->nr_evlists > MANY_THREADS ? 2 * run->start_ns :
										 0;
}

static void copy_part(const struct perf_run *run, const struct part *part, struct counts *counts)
{
	struct tsc_mark now = tsc_mark();

	counts_begin(counts, part->setup->host, part->setup->model);
	if (run->kernel_hidden)
		notes_add(&counts->notes,
			  "Only user mode is counted: kernel.perf_event_paranoid hides the "
			  "kernel from this user.");
	for (int i = 0; i < part->plans.nr; i++)
		counts_describe_plan(counts, &part->plans.plan[i]);
	counts->seconds = (double)(now.ns - run->started.ns) / 1e9;
	counts->start_time = run->start_time;
	counts->tsc_hz = tsc_hz_between(&run->started, &now);
	if (part->evlists && part->per_cpu)
		cpuset_for_each(cpu, &part->setup->cpus)
			counts_scope(counts, CPU_SCOPE(cpu));
	counts_add_scopes(counts, &part->totals);
	if (counts->nr_scopes && counts->scopes[0].of.kind == SCOPE_ALL)
		counts->scopes[0].seconds = counts->seconds;
	for (size_t i = 0; i < part->nr_evlists; i++)
		if (part->evlists[i].evicted)
			notes_add(&counts->notes,
				  "Someone else had the counters for part of the time.");
}

void perf_read(struct perf_run *run, struct reading *reading)
{
	int tries = 0;

	pthread_mutex_lock(&run->harvester.lock);
	while (!harvest(run, true) && ++tries < READ_TRIES)
		usleep(1000);
	reading->nr_parts = run->nr_parts;
	for (int i = 0; i < run->nr_parts; i++) {
		copy_part(run, &run->parts[i], &reading->part[i]);
		if (tries == READ_TRIES)
			notes_add(&reading->part[i].notes,
				  "The latest counts of some threads are missing.");
	}
	pthread_mutex_unlock(&run->harvester.lock);
}

static void close_part(struct part *part)
{
	AUTO_FREE int *fds = NULL;
	size_t nr_fds = 0;

	for (size_t i = part->nr_evlists; i-- && !is_interrupted(part);)
		evlist_disable(&part->evlists[i]);
	while (part->nr_evlists)
		evlist_detach(&part->evlists[--part->nr_evlists], &fds, &nr_fds);
	descriptors_close(fds, nr_fds);
	free(part->evlists);
	plans_free(&part->plans);
	counts_free(&part->totals);
}

void perf_stop(struct perf_run *run)
{
	if (!run)
		return;
	ticker_stop(&run->harvester);
	process_filter_close(run->filter);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		close_part(part);
	free(run);
}
