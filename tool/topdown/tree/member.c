// SPDX-License-Identifier: GPL-2.0
/* Decides which scopes were idle, and which thread speaks for its core. */
#include "topdown/tree/member.h"

#include <math.h>
#include <stdlib.h>

#include "topdown/tree/tree.h"
#include "util/alloc.h"

/* Intel's SMT formulas halve AnyThread counts, expecting to be given both threads' copies. */
#define THREADS_PER_CORE 2

/* Not reference cycles: perf's saved output often lacks them, and sometimes has only slots. */
static double cycles_of(const struct model *model, const struct member *member)
{
	double rate = member->estimates[model->cycles].rate;

	if (!(member->scope->weight > 0))
		return 0;
	if (isnan(rate) && model->slots != MODEL_NONE)
		rate = member->estimates[model->slots].rate / model->width;
	return rate * member->scope->weight;
}

static struct member member_of(const struct counts *counts, const struct scope_counts *scope)
{
	struct member member = { .scope = scope, .place = { -1, -1 }, .any_thread = 1 };

	member.estimates = xcalloc(counts->model->nr_events, sizeof(*member.estimates));
	estimate_scope(scope, counts->model->nr_events, member.estimates);
	member.cycles = cycles_of(counts->model, &member);
	if (scope_cpu(&scope->of) >= 0 && scope_cpu(&scope->of) < counts->nr_places)
		member.place = counts->places[scope_cpu(&scope->of)];
	return member;
}

static void mark_idle(const struct counts *counts, struct member *members)
{
	double busiest = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		if (scope_cpu(&members[i].scope->of) >= 0)
			busiest = fmax(busiest, members[i].cycles);
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		struct member *member = &members[i];
		/* Without a clock, the busiest CPU stands in for one that never slept. */
		double full =
			counts->tsc_hz > 0 ? counts->tsc_hz * member->scope->seconds : busiest;

		/* Without a topology, an idle thread is all that holds its core's other half. */
		if (counts->model->core_slots && !counts->nr_places && member->scope->weight > 0)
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

void members_free(struct member *members, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		free(members[i].estimates);
	free(members);
}
