// SPDX-License-Identifier: GPL-2.0
/* Chooses the nodes that a grant can serve, has their events packed, and weights the sets. */
#include "topdown/plan/plan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "topdown/plan/lanes.h"
#include "util/alloc.h"

#define US_PER_S 1000000
#define TICK_US 4000 /* at HZ=250, and a whole number of ticks at 1000 */
#define MIN_DEFAULT_SLICE_US 12000
#define FAVOURING_SLICE_US 16000
#define FEW_LANES 2
#define MAX_WEIGHT 64
#define MAX_GROUP_WEIGHT 4 /* there, each turn costs descriptors */
#define MAX_NAMED 3

struct draft {
	const struct planning *planning;
	const struct grant *grant;
	bool isolated;
	enum want *wants;
	bool always[MODEL_MAX_EVENTS];
	struct packing packing;
	/* Nodes that were asked for and cannot be had. */
	int nr_lost;
	const struct model_node *lost[MAX_NAMED];
	const struct model_event *lacking;
};

static void add_always(struct plan *plan, const struct model *model, int event, uint32_t flags)
{
	struct tma_event *raw = &plan->always_raw[plan->nr_always];

	plan->always[plan->nr_always++] = event;
	*raw = encode_event(&model->events[event], 0, 0);
	raw->flags = flags | privilege_flags(plan->privilege);
}

static void choose_always(struct plan *plan, const struct model *model, const struct grant *grant)
{
	add_always(plan, model, model->cycles, 0);
	if (grant->instructions)
		add_always(plan, model, model->instructions, 0);
	if (grant->ref_cycles)
		add_always(plan, model, model->ref_cycles, 0);
	plan->holds.slots = grant->slots && model->slots != MODEL_NONE;
	if (plan->holds.slots)
		add_always(plan, model, model->slots, TMA_EVENT_F_METRICS);
}

static struct room find_room(const struct draft *draft)
{
	const struct model *model = draft->planning->model;
	bool needed[MODEL_MAX_EVENTS] = { 0 };

	for (int i = 0; i < model->nr_values; i++)
		for (int j = 0; draft->wants[i] && j < model->nodes[i].events.nr; j++)
			needed[model->nodes[i].events.at[j]] = true;
	return lanes_room(draft->planning, draft->grant, needed);
}

static bool is_packed(const struct packing *packing, int event)
{
	for (int i = 0; i < packing->nr_items; i++)
		if (packing->items[i].event->index == event)
			return true;
	return false;
}

static void lose(struct draft *draft, const struct model_node *node,
		 const struct model_event *event)
{
	if (draft->nr_lost < MAX_NAMED)
		draft->lost[draft->nr_lost] = node;
	if (!draft->nr_lost++)
		draft->lacking = event;
}

/* All of a node's events, or none: half of them would only take turns from other nodes. */
static bool add_node(struct draft *draft, const struct model_node *node)
{
	struct packing *packing = &draft->packing;
	const struct model_list *events = &node->events;
	int before = packing->nr_items;

	for (int i = 0; i < events->nr; i++) {
		const struct model_event *event = &draft->planning->model->events[events->at[i]];
		struct pack_item *item = &packing->items[packing->nr_items];

		if (draft->always[event->index] || is_packed(packing, event->index))
			continue;
		if (!lanes_take(draft->planning, draft->grant, &packing->room, event, item)) {
			lose(draft, node, event);
			packing->nr_items = before;
			return false;
		}
		item->hot = draft->wants[node->index] == WANT_FOCUS;
		packing->nr_items++;
	}
	if (!draft->isolated || pack_fits(&packing->room, packing->items, packing->nr_items))
		return true;
	packing->nr_items = before;
	return false;
}

/* Focus nodes come first, then the tree from the top, then the info metrics. */
static int turn_of(const struct draft *draft, const struct model_node *node)
{
	if (draft->wants[node->index] == WANT_FOCUS)
		return 0;
	return node->level ? node->level : MODEL_MAX_LEVEL + 1;
}

static int choose_nodes(struct draft *draft)
{
	const struct model *model = draft->planning->model;
	int nr_measured = 0;

	for (int turn = 0; turn <= MODEL_MAX_LEVEL + 1; turn++) {
		for (int i = 0; i < model->nr_values; i++) {
			if (!draft->wants[i] || turn_of(draft, &model->nodes[i]) != turn)
				continue;
			if (add_node(draft, &model->nodes[i]))
				nr_measured += i < model->nr_nodes;
			else
				draft->wants[i] = WANT_NOT;
		}
	}
	return nr_measured;
}

static void relate(struct packing *packing, int a, int b, int worth)
{
	packing->affinity[a][b] = MIN(UINT16_MAX, packing->affinity[a][b] + worth);
	packing->affinity[b][a] = packing->affinity[a][b];
}

/*
 * A split difference hurts more than a ratio, and more so near the top, where every verdict passes.
 * But contention comes in storms, between which the terms of its ratios differ tenfold.
 */
static void relate_events(struct draft *draft)
{
	const struct model *model = draft->planning->model;

	for (int i = 0; i < model->nr_affinities; i++) {
		const struct model_affinity *pair = &model->affinities[i];
		const struct model_node *node = &model->nodes[pair->node];
		int worth = pair->subtracts ? 4 : node->contention ? 6 : 2;

		if (draft->wants[pair->node])
			relate(&draft->packing, pair->a, pair->b,
			       worth * (MODEL_MAX_LEVEL + 2 - turn_of(draft, node)));
	}
}

static bool serves_level_1(const struct model *model, const struct model_event *event)
{
	for (int r = 0; r < model->roots.nr; r++) {
		const struct model_list *events = &model->nodes[model->roots.at[r]].events;

		for (int i = 0; i < events->nr; i++)
			if (events->at[i] == event->index)
				return true;
	}
	return false;
}

/*
 * In place of PERF_METRICS, bad speculation is what the other three leave of the slots. Counted at
 * different times, every change in the load would show up as that.
 */
static void bundle_level_1(struct packing *packing, const struct model *model)
{
	struct pack_item bundle[MODEL_MAX_EVENTS];
	int nr = 0;

	if (!(model->flags & MODEL_NO_METRICS))
		return;
	for (int i = 0; i < packing->nr_items; i++)
		if (serves_level_1(model, packing->items[i].event))
			bundle[nr++] = packing->items[i];
	if (!nr || !pack_fits(&packing->room, bundle, nr))
		return;
	for (int i = 0; i < packing->nr_items; i++)
		packing->items[i].bundled = serves_level_1(model, packing->items[i].event);
}

/*
 * Rounds are shuffled, so a set may come first in one and last in the next. For every busy second
 * of the default plan to have all its nodes, two rounds must fit in a second.
 */
static int fitting_slice(int round)
{
	return US_PER_S / (2 * round - 1) / TICK_US * TICK_US;
}

static bool is_default(const struct request *request)
{
	return !request->level && !request->nr_focus;
}

/*
 * On two lanes, as on Skylake beside the NMI watchdog, a round lasts half a second, and a short
 * storm falls between a set's turns. So the contention nodes get two, if the slices stay long
 * enough.
 */
static void favour_contention(struct draft *draft)
{
	const struct model *model = draft->planning->model;
	struct packing *packing = &draft->packing;
	bool hot[MODEL_MAX_EVENTS] = { 0 };
	int turns = packing->nr_items;

	if (!is_default(draft->planning->request) || draft->planning->groups || draft->isolated ||
	    packing->room.lanes != FEW_LANES)
		return;
	for (int i = 0; i < model->nr_nodes; i++)
		for (int j = 0; model->nodes[i].contention && j < model->nodes[i].events.nr; j++)
			hot[model->nodes[i].events.at[j]] = true;
	for (int i = 0; i < packing->nr_items; i++)
		turns += hot[packing->items[i].event->index];
	if (fitting_slice(howmany(turns, FEW_LANES)) != FAVOURING_SLICE_US)
		return;
	for (int i = 0; i < packing->nr_items; i++)
		packing->items[i].hot = hot[packing->items[i].event->index];
}

/* The focus gets three quarters of the slices, or half of them beside a level. */
static void weigh_sets(struct plan *plan, const struct planning *planning, int nr_hot)
{
	int nr_cold = plan->nr_sets - nr_hot, weight = 1;

	if (nr_hot && nr_cold && is_default(planning->request)) {
		weight = 2;
	} else if (nr_hot && nr_cold) {
		weight = MAX(2, howmany((planning->request->level ? 1 : 3) * nr_cold, nr_hot));
		weight = MIN(weight, planning->groups ? MAX_GROUP_WEIGHT : MAX_WEIGHT);
		weight = MIN(weight, (TMA_MAX_ROUND - nr_cold) / nr_hot);
	}
	for (int s = 0; s < plan->nr_sets; s++)
		plan->sets[s].weight = s < nr_hot ? weight : 1;
}

static uint32_t choose_slice(const struct plan *plan, const struct request *request)
{
	int fitting;

	if (request->slice_ns)
		return howmany(request->slice_ns, 1000);
	if (!is_default(request) || !plan->nr_sets)
		return PLAN_DEFAULT_SLICE_US;
	fitting = fitting_slice(plan_round(plan));
	return fitting < MIN_DEFAULT_SLICE_US ? PLAN_DEFAULT_SLICE_US :
						MIN(fitting, PLAN_DEFAULT_SLICE_US);
}

static const char *why_lacking(const struct draft *draft)
{
	const struct model_event *event = draft->lacking;
	const struct room *room = &draft->packing.room;
	const struct room ample = { TMA_MAX_LANES, TMA_MAX_LANES, .offcore = 1, .frontend = 1 };
	struct pack_item item;

	if (event->kind != MODEL_EVENT_GENERAL)
		return "its counter is unavailable";
	if (!lanes_take(draft->planning, draft->grant, &ample, event, &item))
		return "this plan cannot count it";
	if (!room->lanes || (item.restricted && !room->low))
		return "no counter is left for it";
	if (!event->extra_reg)
		return "the one counter that can count it is unavailable";
	if (draft->planning->model->flags &
	    (event->extra_reg == MODEL_EXTRA_OFFCORE ? MODEL_NO_OFFCORE : MODEL_NO_FRONTEND))
		return "its extra register is missing or taken";
	return "no extra register is left for it";
}

static void note_losses(struct plan *plan, const struct draft *draft)
{
	char names[256] = "";
	size_t used = 0;

	if (!draft->nr_lost)
		return;
	for (int i = 0; i < MIN(draft->nr_lost, MAX_NAMED); i++)
		used += snprintf(names + used, sizeof(names) - used, "%s%.60s", i ? ", " : "",
				 draft->lost[i]->name);
	if (draft->nr_lost > MAX_NAMED)
		snprintf(names + used, sizeof(names) - used, " and %d more",
			 draft->nr_lost - MAX_NAMED);
	notes_add(&plan->notes, "Not measured in full: %s. %s needs %s, and %s.", names,
		  draft->nr_lost > 1 ? "The first" : "It", draft->lacking->name,
		  why_lacking(draft));
}

static void note_fallbacks(struct plan *plan, const struct model *model)
{
	if (model->flags & MODEL_NO_METRICS)
		notes_add(&plan->notes,
			  "SLOTS and PERF_METRICS were missing or taken, so the top of the tree "
			  "comes from general counters.");
	if (model->flags & MODEL_NO_ANY_THREAD)
		notes_add(
			&plan->notes,
			"Counting for both threads of a core (AnyThread) was refused, so a thread "
			"is given half its core's slots while its sibling runs, and all otherwise.");
	if (model->flags & MODEL_NO_OFFCORE)
		notes_add(
			&plan->notes,
			"The offcore registers were missing or taken, so each line that another "
			"core forwards counts as modified, and stores that take a line are not seen.");
}

static void record_request(struct plan *plan, const struct planning *planning)
{
	const struct request *request = planning->request;

	plan->privilege = request->privilege;
	plan->asked_counters = request->counters;
	plan->asked_slice_us = (int)howmany(request->slice_ns, 1000);
	plan->by = request->by;
	if (plan->by)
		plan->keys = request->keys ? request->keys : TMA_DEFAULT_KEYS;
	plan->level = request_level(request, planning->model);
	for (int i = 0; i < request->nr_focus; i++) {
		const struct model_node *node = model_find_node(planning->model, request->focus[i]);

		if (node)
			plan->focus[plan->nr_focus++] = node->index;
	}
}

void plan_make(struct plan *plan, const struct planning *planning, const struct grant *grant,
	       bool isolated)
{
	struct draft draft = { .planning = planning, .grant = grant, .isolated = isolated };

	memset(plan, 0, sizeof(*plan));
	record_request(plan, planning);
	choose_always(plan, planning->model, grant);
	plan_mark_events(plan, planning->model, draft.always);

	draft.wants = request_nodes(planning->request, planning->model);
	draft.packing.room = find_room(&draft);
	plan->nr_measured = choose_nodes(&draft);
	note_losses(plan, &draft);
	note_fallbacks(plan, planning->model);

	draft.packing.affinity = xcalloc(MODEL_MAX_EVENTS, sizeof(*draft.packing.affinity));
	relate_events(&draft);
	favour_contention(&draft);
	bundle_level_1(&draft.packing, planning->model);
	pack(&draft.packing);
	lanes_fill(plan, planning, grant, &draft.packing);
	weigh_sets(plan, planning, draft.packing.nr_hot_sets);
	plan->slice_us = isolated ? 0 : choose_slice(plan, planning->request);
	free(draft.packing.affinity);
	free(draft.wants);
}

void plan_free(struct plan *plan)
{
	notes_free(&plan->notes);
	free(plan->sets);
	memset(plan, 0, sizeof(*plan));
}

void plan_keep_instructions(struct plan *plan, const struct model *model)
{
	struct plan_set kept = { 0 };
	int found = -1;

	for (int s = 0; found < 0 && s < plan->nr_sets; s++)
		for (int lane = 0; found < 0 && lane < plan->nr_lanes; lane++)
			if (plan->sets[s].used[lane] &&
			    plan->sets[s].event[lane] == model->instructions) {
				found = lane;
				kept.raw[lane] = plan->sets[s].raw[lane];
			}
	if (found < 0 || !plan->slice_us || plan->nr_sets == TMA_MAX_SETS)
		return;
	kept.used[found] = true;
	kept.event[found] = model->instructions;
	plan->sets = xreallocarray(plan->sets, plan->nr_sets + 1, sizeof(*plan->sets));
	plan->sets[plan->nr_sets++] = kept;
}

int plan_turning_sets(const struct plan *plan)
{
	return plan->nr_sets - (plan->nr_sets && !plan->sets[plan->nr_sets - 1].weight);
}

int plan_round(const struct plan *plan)
{
	int slices = 0;

	for (int s = 0; s < plan->nr_sets; s++)
		slices += plan->sets[s].weight;
	return slices;
}

int plan_set_events(const struct plan *plan, int set, int events[TMA_MAX_LANES])
{
	int nr = 0;

	for (int lane = 0; lane < plan->nr_lanes; lane++)
		if (plan->sets[set].used[lane])
			events[nr++] = plan->sets[set].event[lane];
	return nr;
}

void plan_mark_events(const struct plan *plan, const struct model *model, bool *planned)
{
	int events[TMA_MAX_LANES];

	for (int i = 0; i < plan->nr_always; i++)
		if (plan->always[i] != MODEL_NONE)
			planned[plan->always[i]] = true;
	for (int i = 0; plan->holds.slots && i < model->nr_events; i++)
		planned[i] |= model->events[i].kind == MODEL_EVENT_METRIC;
	for (int s = 0; s < plan->nr_sets; s++)
		for (int i = plan_set_events(plan, s, events); i--;)
			if (events[i] != MODEL_NONE)
				planned[events[i]] = true;
}
