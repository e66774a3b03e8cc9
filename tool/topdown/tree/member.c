// SPDX-License-Identifier: GPL-2.0
/* Decides which scopes were idle, and which thread speaks for its core. */
#include "topdown/tree/member.h"

#include <math.h>
#include <stdlib.h>

#include "topdown/tree/estimate.h"
#include "topdown/tree/sense.h"
#include "util/alloc.h"

/* Intel's SMT formulas halve AnyThread counts, expecting to be given both threads' copies. */
#define THREADS_PER_CORE 2
/* A whole machine is called idle only if it would be so even at the lowest frequency. */
#define SLOWEST_HZ 400e6
/* A total may hide one busy CPU among idle ones, unless it is under this share of one's time. */
#define IDLE_TOTAL_SHARE 0.25

/* Not reference cycles: perf's saved output often lacks them, and sometimes has only slots. */
static double cycles_of(const struct model *model, const struct member *member)
{
	double rate = member->cycles_rate;

	if (!(member->scope->weight > 0))
		return 0;
	if (isnan(rate) && model->slots != MODEL_NONE)
		rate = estimate_rate(member->scope, model->slots) / model->width;
	return rate * member->scope->weight;
}

static struct member member_of(const struct counts *counts, const struct scope_counts *scope)
{
	struct member member = { .scope = scope, .place = { -1, -1 }, .any_thread = 1 };

	member.cycles_rate = estimate_rate(scope, counts->model->cycles);
	member.cycles = cycles_of(counts->model, &member);
	member.flaw = sense_of_cycles(counts, scope, member.cycles);
	if (scope_cpu(&scope->of) >= 0 && scope_cpu(&scope->of) < counts->nr_places)
		member.place = counts->places[scope_cpu(&scope->of)];
	return member;
}

double members_most_busy(const struct counts *counts, const struct member *members)
{
	double cycles = 0;

	if (!counts->whole_cpus || !(counts->cpu_seconds > 0))
		return NAN;
	for (size_t i = 0; i < counts->nr_scopes; i++)
		cycles += members[i].cycles;
	return cycles / SLOWEST_HZ / counts->cpu_seconds;
}

/* Whether saved counts show that no CPU was busy. @busiest is 0 unless they are split by CPU. */
static bool machine_is_idle(const struct counts *counts, const struct member *members,
			    double busiest)
{
	double share = members_most_busy(counts, members);

	if (!(share < TREE_IDLE_SHARE))
		return false;
	if (busiest > 0)
		return busiest < TREE_IDLE_SHARE * SLOWEST_HZ * counts->seconds;
	return share * counts->cpu_seconds < IDLE_TOTAL_SHARE * counts->seconds;
}

static void mark_idle(const struct counts *counts, struct member *members)
{
	double busiest = 0;
	bool all_idle;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		if (scope_cpu(&members[i].scope->of) >= 0 && !members[i].flaw.kind)
			busiest = fmax(busiest, members[i].cycles);
	all_idle = machine_is_idle(counts, members, busiest);
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		struct member *member = &members[i];
		/* Without a clock, the busiest CPU stands in for one that never slept. */
		double full =
			counts->tsc_hz > 0 ? counts->tsc_hz * member->scope->seconds : busiest;

		if (member->flaw.kind)
			continue;
		member->idle =
			all_idle || (scope_cpu(&member->scope->of) >= 0 &&
				     cpuset_has(&counts->polling, scope_cpu(&member->scope->of)));
		/* Without a topology, an idle thread is all that holds its core's other half. */
		if (member->idle ||
		    (counts->model->core_slots && !counts->nr_places && member->scope->weight > 0))
			continue;
		/* A command or a cgroup is worth a breakdown however briefly it ran. */
		member->idle = member->cycles == 0 || (scope_cpu(&member->scope->of) >= 0 &&
						       member->cycles < TREE_IDLE_SHARE * full);
	}
}

/*
 * AnyThread events count the same on both threads of a core, but an idle thread hardly rotates,
 * and its few cycles cannot scale them. So the busiest thread's copy stands for both.
 */
static void join_siblings(const struct counts *counts, struct member *members)
{
	struct member **busiest;
	int nr_cores = 1;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		if (members[i].place.core >= nr_cores)
			nr_cores = members[i].place.core + 1;
	busiest = xcalloc(nr_cores, sizeof(*busiest));
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		struct member *member = &members[i], **lead;

		if (member->idle || member->place.core < 0)
			continue;
		lead = &busiest[member->place.core];
		member->any_thread = 0;
		if (*lead) {
			member->sibling = (*lead)->sibling;
			(*lead)->sibling = member;
		}
		if (!*lead || member->cycles > (*lead)->cycles)
			*lead = member;
	}
	for (int core = 0; core < nr_cores; core++)
		if (busiest[core])
			busiest[core]->any_thread = THREADS_PER_CORE;
	free(busiest);
}

struct member *members_new(const struct counts *counts)
{
	struct member *members = xcalloc(counts->nr_scopes, sizeof(*members));

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		members[i] = member_of(counts, &counts->scopes[i]);
		members[i].sibling = &members[i];
	}
	mark_idle(counts, members);
	if (counts->model->core_slots)
		join_siblings(counts, members);
	return members;
}
