// SPDX-License-Identifier: GPL-2.0
/* Opens a plan's groups, and turns their running counts into slices. */
#include "source/perf/evlist.h"

#include <stdlib.h>

#include "util/alloc.h"

/* perf reads PERF_METRICS as events that follow SLOTS, which must lead them. */
static int open_metrics(struct evlist *evlist, const struct plan *plan, const struct model *model)
{
	struct tma_event raw = plan->always_raw[plan->nr_always - 1];
	int code = group_add(&evlist->always, &evlist->where, &raw, model->slots);

	for (int i = 0; !code && i < model->nr_events; i++) {
		raw.config = model->events[i].config;
		if (model->events[i].kind == MODEL_EVENT_METRIC)
			code = group_add(&evlist->always, &evlist->where, &raw, i);
	}
	return code;
}

static int open_always(struct evlist *evlist, const struct plan *plan, const struct model *model)
{
	int code;

	evlist->always.pinned = true;
	code = plan->holds.slots ? open_metrics(evlist, plan, model) : 0;
	evlist->cycles_at = evlist->always.nr;
	for (int i = 0; !code && i < plan->nr_always - plan->holds.slots; i++)
		code = group_add(&evlist->always, &evlist->where, &plan->always_raw[i],
				 plan->always[i]);
	return code;
}

static int open_set(struct evlist *evlist, const struct plan *plan, const struct plan_set *set)
{
	struct group *group = &evlist->sets[evlist->nr_sets++];
	struct tma_event padding = plan->check;
	int code = group_add(group, &evlist->where, &plan->always_raw[0], plan->always[0]);

	for (int lane = 0; !code && lane < plan->nr_lanes; lane++)
		if (set->used[lane])
			code = group_add(group, &evlist->where, &set->raw[lane], set->event[lane]);
	padding.flags = plan->always_raw[0].flags;
	while (!code && group->nr <= plan->padded_lanes)
		code = group_add(group, &evlist->where, &padding, MODEL_NONE);
	return code;
}

int evlist_open(struct evlist *evlist, const struct perf_target *where, const struct plan *plan,
		const struct model *model)
{
	int round = plan_round(plan), code;

	*evlist = (struct evlist){ .where = *where,
				   .plan = plan,
				   .model = model,
				   .isolated = !plan->slice_us,
				   .sets = xcalloc(round, sizeof(*evlist->sets)) };
	code = open_always(evlist, plan, model);
	for (int turn = 0; !code && evlist->nr_sets < round; turn++)
		for (int s = 0; !code && s < plan->nr_sets; s++)
			if (turn < plan->sets[s].weight)
				code = open_set(evlist, plan, &plan->sets[s]);
	if (code)
		evlist_close(evlist);
	return code;
}

void evlist_enable(const struct evlist *evlist)
{
	if (evlist->where.at_exec)
		return;
	group_enable(&evlist->always);
	for (int i = 0; i < evlist->nr_sets; i++)
		group_enable(&evlist->sets[i]);
}

void evlist_disable(const struct evlist *evlist)
{
	for (int i = evlist->nr_sets; i--;)
		group_disable(&evlist->sets[i]);
	group_disable(&evlist->always);
}

size_t evlist_nr_events(const struct evlist *evlist)
{
	size_t nr = evlist->always.nr;

	for (int i = 0; i < evlist->nr_sets; i++)
		nr += evlist->sets[i].nr;
	return nr;
}

void evlist_detach(struct evlist *evlist, int **fds, size_t *nr_fds)
{
	while (evlist->nr_sets)
		group_detach(&evlist->sets[--evlist->nr_sets], fds, nr_fds);
	group_detach(&evlist->always, fds, nr_fds);
	evlist_close(evlist);
}

void evlist_close(struct evlist *evlist)
{
	while (evlist->nr_sets)
		group_close(&evlist->sets[--evlist->nr_sets]);
	group_close(&evlist->always);
	free(evlist->sets);
	evlist->sets = NULL;
}

static void advance(struct group *group, const struct group_reading *now, double *deltas)
{
	for (int i = 0; i < group->nr; i++)
		deltas[i] = (double)(int64_t)(now->value[i] - group->last.value[i]);
	group->last = *now;
}

static void harvest_set(struct group *group, struct scope_counts *scope, bool trusted)
{
	double deltas[TALLY_MAX_EVENTS] = { 0 };
	struct group_reading now;

	if (group_read(group, &now) != GROUP_READ)
		return;
	advance(group, &now, deltas);
	if (deltas[0] > 0 && trusted)
		scope_add_slice(scope, group->nr - 1, group->event + 1, deltas + 1, deltas[0]);
	else if (deltas[0] > 0)
		scope->dropped++;
}

static enum group_state harvest_always(struct evlist *evlist, struct scope_counts *scope)
{
	struct group *group = &evlist->always;
	struct tally tally = { .nr_events = group->nr, .slices = 1 };
	struct group_reading now;
	enum group_state state = group_read(group, &now);

	if (state != GROUP_READ) {
		evlist->detached = state == GROUP_UNREADABLE && scope->of.kind == SCOPE_CPU;
		return state;
	}
	if (scope->of.kind == SCOPE_CPU) {
		evlist->detached = now.enabled_ns == group->last.enabled_ns;
		scope->seconds += (double)(now.enabled_ns - group->last.enabled_ns) / 1e9;
	}
	advance(group, &now, tally.sum);
	for (int i = 0; i < group->nr; i++)
		tally.event[i] = group->event[i];
	tally.weight = tally.sum[evlist->cycles_at];
	scope->weight += tally.weight;
	scope_add_tally(scope, &tally);
	return state;
}

/* That fails for as long as the CPU is offline. */
static void reopen(struct evlist *evlist)
{
	struct evlist fresh;

	if (evlist_open(&fresh, &evlist->where, evlist->plan, evlist->model))
		return;
	evlist_close(evlist);
	evlist_enable(&fresh);
	*evlist = fresh;
}

bool evlist_harvest(struct evlist *evlist, struct scope_counts *scope)
{
	enum group_state state = harvest_always(evlist, scope);

	if (evlist->detached) {
		reopen(evlist);
		return true;
	}
	if (state == GROUP_UNREADABLE)
		return false;
	for (int i = 0; i < evlist->nr_sets; i++)
		harvest_set(&evlist->sets[i], scope, state == GROUP_READ);
	if (state == GROUP_EVICTED) {
		evlist->evicted = true;
		group_enable(&evlist->always);
	}
	return true;
}
