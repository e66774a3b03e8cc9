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

#include "os/process.h"
#include "os/ticker.h"
#include "os/tsc.h"
#include "source/common/describe.h"
#include "source/common/perf_cgroup.h"
#include "source/perf/evlist.h"
#include "source/perf/probe.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/clock.h"

#define HARVEST_NS (100 * NS_PER_MS)
#define REST_PER_WORK 10 /* on a large machine, harvests come less often instead */
#define READ_TRIES 20

struct part {
	struct pmu_setup *setup;
	struct plans plans;
	size_t nr_evlists;
	struct evlist *evlists;
	struct counts totals; /* only its scopes */
};

struct perf_run {
	int nr_parts;
	struct part parts[READING_MAX_PARTS];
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

	if (!code)
		*APPEND(part->evlists, part->nr_evlists) = evlist;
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

static struct scope scope_of(const struct perf_target *where)
{
	return where->cpu < 0 || where->in_cgroup ? TOTAL_SCOPE : CPU_SCOPE(where->cpu);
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
	}
	free(threads.at);
	if (result || part->nr_evlists)
		return result;
	return fail(err, ESRCH, "process %d has ended, or never was", target->pid);
}

static int open_part(struct part *part, const struct target *target, const struct request *request,
		     struct error *err)
{
	struct perf_probing probing = { part->setup, target->pid, request->privilege };
	struct prober prober = { perf_probe, &probing, .groups = true, .per_task = target->pid };

	if (pmu_setup_plan(part->setup, request, &prober, &part->plans, err))
		return -1;
	return target->pid ? open_threads(part, target, err) : open_cpus(part, target->cgroup, err);
}

/* Returns whether all that it wanted could be read. */
static bool harvest(struct perf_run *run, bool isolated_too)
{
	bool whole = true;

	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		for (size_t i = 0; i < part->nr_evlists; i++) {
			struct evlist *evlist = &part->evlists[i];

			if (isolated_too || !evlist->isolated)
				whole &= evlist_harvest(
					evlist,
					counts_scope(&part->totals, scope_of(&evlist->where)));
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

static void begin_counting(struct perf_run *run)
{
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		for (size_t i = 0; i < part->nr_evlists; i++)
			evlist_enable(&part->evlists[i]);
	/* Enabling takes a while, in which the first groups would have had more than their share.
	 */
	harvest(run, true);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++)
		counts_free(&part->totals);
	run->started = tsc_mark();
	run->start_time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
	ticker_start(&run->harvester, HARVEST_NS, harvest_and_rest, run);
}

struct perf_run *perf_start(struct pmu_setup *setups, int nr_setups, const struct target *target,
			    const struct request *request, struct error *err)
{
	struct perf_run *run = xcalloc(1, sizeof(*run));
	struct request allowed = *request;

	run->harvester = TICKER_INIT;
	run->kernel_hidden = target->pid && request->privilege == PRIVILEGE_ALL &&
			     !perf_counts_self(setups, PRIVILEGE_ALL) &&
			     perf_counts_self(setups, PRIVILEGE_USER);
	if (run->kernel_hidden)
		allowed.privilege = PRIVILEGE_USER;
	process_raise_file_limit();
	while (run->nr_parts < nr_setups) {
		struct part *part = &run->parts[run->nr_parts];

		part->setup = &setups[run->nr_parts++];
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
	if (part->evlists && scope_of(&part->evlists->where).kind == SCOPE_CPU)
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

void perf_stop(struct perf_run *run)
{
	if (!run)
		return;
	ticker_stop(&run->harvester);
	for (struct part *part = run->parts; part < run->parts + run->nr_parts; part++) {
		while (part->nr_evlists)
			evlist_close(&part->evlists[--part->nr_evlists]);
		free(part->evlists);
		plans_free(&part->plans);
		counts_free(&part->totals);
	}
	free(run);
}
