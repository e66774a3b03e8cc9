// SPDX-License-Identifier: GPL-2.0
/* Opens a plan's groups, and turns their running counts into slices. */
#include "source/perf/evlist.h"

#include <stdlib.h>

#include "util/alloc.h"

/* perf reads PERF_METRICS as events that follow SLOTS, which must lead them. */
static int open_metrics(struct station *station, const struct plan *plan, const struct model *model)
{
	struct tma_event raw = plan->always_raw[plan->nr_always - 1];
	int code = group_add(&station->always, &station->site, &raw, model->slots);

	for (int i = 0; !code && i < model->nr_events; i++) {
		raw.config = model->events[i].config;
		if (model->events[i].kind == MODEL_EVENT_METRIC)
			code = group_add(&station->always, &station->site, &raw, i);
	}
	return code;
}

static int open_always(struct station *station, const struct plan *plan, const struct model *model)
{
	int code;

	station->always.pinned = true;
	code = plan->holds.slots ? open_metrics(station, plan, model) : 0;
	station->cycles_at = station->always.nr;
	for (int i = 0; !code && i < plan->nr_always - plan->holds.slots; i++)
		code = group_add(&station->always, &station->site, &plan->always_raw[i],
				 plan->always[i]);
	return code;
}

static int open_set(struct station *station, const struct plan *plan, const struct plan_set *set)
{
	struct group *group = &station->sets[station->nr_sets++];
	struct tma_event padding = plan->check;
	int code = group_add(group, &station->site, &plan->always_raw[0], plan->always[0]);

	for (int lane = 0; !code && lane < plan->nr_lanes; lane++)
		if (set->used[lane])
			code = group_add(group, &station->site, &set->raw[lane], set->event[lane]);
	padding.flags = plan->always_raw[0].flags;
	while (!code && group->nr <= plan->padded_lanes)
		code = group_add(group, &station->site, &padding, MODEL_NONE);
	return code;
}

int station_open(struct station *station, const struct site *site, const struct plan *plan,
		 const struct model *model)
{
	int round = plan_round(plan), code;

	*station = (struct station){ .site = *site,
				     .isolated = !plan->slice_us,
				     .sets = xcalloc(round, sizeof(*station->sets)) };
	code = open_always(station, plan, model);
	for (int turn = 0; !code && station->nr_sets < round; turn++)
		for (int s = 0; !code && s < plan->nr_sets; s++)
			if (turn < plan->sets[s].weight)
				code = open_set(station, plan, &plan->sets[s]);
	if (code)
		station_close(station);
	return code;
}

void station_enable(const struct station *station)
{
	if (station->site.at_exec)
		return;
	group_enable(&station->always);
	for (int i = 0; i < station->nr_sets; i++)
		group_enable(&station->sets[i]);
}

void station_close(struct station *station)
{
	while (station->nr_sets)
		group_close(&station->sets[--station->nr_sets]);
	group_close(&station->always);
	free(station->sets);
	station->sets = NULL;
}

static void advance(struct group *group, const struct group_reading *now, double *deltas)
{
	for (int i = 0; i < group->nr; i++)
		deltas[i] = (double)(int64_t)(now->value[i] - group->last.value[i]);
	group->last = *now;
}

static void harvest_set(struct group *group, struct source *source, bool trusted)
{
	double deltas[TALLY_MAX_EVENTS] = { 0 };
	struct group_reading now;

	if (group_read(group, &now) != GROUP_READ)
		return;
	advance(group, &now, deltas);
	if (deltas[0] > 0 && trusted)
		source_add_slice(source, group->nr - 1, group->event + 1, deltas + 1, deltas[0]);
	else if (deltas[0] > 0)
		source->dropped++;
}

static enum group_state harvest_always(struct station *station, struct source *source)
{
	struct group *group = &station->always;
	struct tally tally = { .nr_events = group->nr, .slices = 1 };
	struct group_reading now;
	enum group_state state = group_read(group, &now);

	if (state != GROUP_READ)
		return state;
	if (station->site.cpu >= 0)
		source->seconds += (double)(now.enabled_ns - group->last.enabled_ns) / 1e9;
	advance(group, &now, tally.sum);
	for (int i = 0; i < group->nr; i++)
		tally.event[i] = group->event[i];
	tally.weight = tally.sum[station->cycles_at];
	source->weight += tally.weight;
	source_add_tally(source, &tally);
	return state;
}

bool station_harvest(struct station *station, struct source *source)
{
	enum group_state state = harvest_always(station, source);

	if (state == GROUP_UNREADABLE)
		return false;
	for (int i = 0; i < station->nr_sets; i++)
		harvest_set(&station->sets[i], source, state == GROUP_READ);
	if (state == GROUP_EVICTED) {
		station->evicted = true;
		group_enable(&station->always);
	}
	return true;
}
