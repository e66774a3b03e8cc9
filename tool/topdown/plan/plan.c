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
#define MAX_WEIGHT 64
#define MAX_GROUP_WEIGHT 4 /* there, each turn costs descriptors */
#define MAX_NAMED 3

struct atomic_file {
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
	if (grant->slots)
		add_always(plan, model, model->slots, TMA_EVENT_F_METRICS);
	plan->holds.slots = grant->slots;
}

static struct room find_room(const struct atomic_file *text_file)
{
	const struct model *model = text_file->planning->model;
	bool needed[MODEL_MAX_EVENTS] = { 0 };

	for (int i = 0; i < model->nr_values; i++)
		for (int j = 0; text_file->wants[i] && j < model->nodes[i].events.nr; j++)
			needed[model->nodes[i].events.at[j]] = true;
	return lanes_room(text_file->planning, text_file->grant, needed);
}

static bool is_packed(const struct packing *packing, int event)
{
	for (int i = 0; i < packing->nr_items; i++)
		if (packing->items[i].event->index == event)
			return true;
	return false;
}

static void lose(struct atomic_file *text_file, const struct model_node *node,
		 const struct model_event *event)
{
	if (text_file->nr_lost < MAX_NAMED)
		text_file->lost[text_file->nr_lost] = node;
	if (!text_file->nr_lost++)
		text_file->lacking = event;
}

/* Where the sibling's counts are denied, a simplified formula may do with the thread's own. */
static const struct model_list *events_for(const struct planning *planning,
					   const struct model_node *node)
{
	for (int i = 0; i < node->events.nr; i++)
		if (lanes_deny(planning, &planning->model->events[node->events.at[i]]))
			return node->inputs.nr > node->events.nr ? &node->inputs : &node->events;
	return &node->events;
}

/* All of a node's events, or none: half of them would only take turns from other nodes. */
static bool add_node(struct atomic_file *text_file, const struct model_node *node)
{
	struct packing *packing = &text_file->packing;
	const struct model_list *events = events_for(text_file->planning, node);
	int before = packing->nr_items;

	for (int i = 0; i < events->nr; i++) {
		const struct model_event *event =
			&text_file->planning->model->events[events->at[i]];
		struct pack_item *item = &packing->items[packing->nr_items];

		if (text_file->always[event->index] || is_packed(packing, event->index))
			continue;
		if (events == &node->inputs && lanes_deny(text_file->planning, event))
			continue;
		if (!lanes_take(text_file->planning, text_file->grant, &packing->room, event,
				item)) {
			lose(text_file, node, event);
			packing->nr_items = before;
			return false;
		}
		item->hot = text_file->wants[node->index] == WANT_FOCUS;
		packing->nr_items++;
	}
	if (!text_file->isolated || pack_fits(&packing->room, packing->items, packing->nr_items))
		return true;
	packing->nr_items = before;
	return false;
}

/* Focus nodes come first, then the tree from the top, then the info metrics. */
static int turn_of(const struct atomic_file *text_file, const struct model_node *node)
{
	if (text_file->wants[node->index] == WANT_FOCUS)
		return 0;
	return node->level ? node->level : MODEL_MAX_LEVEL + 1;
}

static int choose_nodes(struct atomic_file *text_file)
{
	const struct model *model = text_file->planning->model;
	int nr_measured = 0;

	for (int turn = 0; turn <= MODEL_MAX_LEVEL + 1; turn++) {
		for (int i = 0; i < model->nr_values; i++) {
			if (!text_file->wants[i] || turn_of(text_file, &model->nodes[i]) != turn)
				continue;
			if (add_node(text_file, &model->nodes[i]))
				nr_measured += i < model->nr_nodes;
			else
				text_file->wants[i] = WANT_NOT;
		}
	}
	return nr_measured;
}

static void relate(struct packing *packing, int a, int b, int worth)
{
	packing->affinity[a][b] = MIN(UINT16_MAX, packing->affinity[a][b] + worth);
	packing->affinity[b][a] = packing->affinity[a][b];
}

/* A split difference hurts most, and more so near the top, where every verdict passes. */
static void relate_events(struct atomic_file *text_file)
{
	const struct model *model = text_file->planning->model;

	for (int i = 0; i < model->nr_affinities; i++) {
		const struct model_affinity *pair = &model->affinities[i];
		int turn = turn_of(text_file, &model->nodes[pair->node]);

		if (text_file->wants[pair->node])
			relate(&text_file->packing, pair->a, pair->b,
			       (pair->subtracts ? 4 : 2) * (MODEL_MAX_LEVEL + 2 - turn));
	}
}

/* The focus gets three quarters of the slices, or half of them beside a level. */
static void weigh_sets(struct plan *plan, const struct planning *planning, int nr_hot)
{
	int nr_cold = plan->nr_sets - nr_hot, weight = 1;

	if (nr_hot && nr_cold) {
		weight = MAX(2, howmany((planning->request->level ? 1 : 3) * nr_cold, nr_hot));
		weight = MIN(weight, planning->groups ? MAX_GROUP_WEIGHT : MAX_WEIGHT);
		weight = MIN(weight, (TMA_MAX_ROUND - nr_cold) / nr_hot);
	}
	for (int s = 0; s < plan->nr_sets; s++)
		plan->sets[s].weight = s < nr_hot ? weight : 1;
}

/*
 * Rounds are shuffled, so a set may come first in one and last in the next. For every busy second
 * of the default plan to have all its nodes, two rounds must fit in a second.
 */
static uint32_t choose_slice(const struct plan *plan, const struct request *request)
{
	int fitting;

	if (request->slice_ns)
		return howmany(request->slice_ns, 1000);
	if (request->level || request->nr_focus || !plan->nr_sets)
		return PLAN_DEFAULT_SLICE_US;
	fitting = US_PER_S / (2 * plan_round(plan) - 1) / TICK_US * TICK_US;
	return fitting < MIN_DEFAULT_SLICE_US ? PLAN_DEFAULT_SLICE_US :
						MIN(fitting, PLAN_DEFAULT_SLICE_US);
}

static const char *why_lacking(const struct atomic_file *text_file)
{
	const struct model_event *event = text_file->lacking;
	const struct room *room = &text_file->packing.room;
	const struct room ample = { .lanes = 1, .low = 1, .offcore = 1, .frontend = 1 };
	struct pack_item item;

	if (lanes_deny(text_file->planning, event))
		return "only root may count for both threads of a core";
	if (event->kind != MODEL_EVENT_GENERAL)
		return "its counter is not to be had";
	if (!lanes_take(text_file->planning, text_file->grant, &ample, event, &item))
		return "this plan cannot count it";
	if (!room->lanes || (item.restricted && !room->low))
		return "no counter is left for it";
	return "no extra register is left for it";
}

static void note_losses(struct plan *plan, const struct atomic_file *text_file)
{
	char names[256] = "";
	size_t used = 0;

	if (!text_file->nr_lost)
		return;
	for (int i = 0; i < MIN(text_file->nr_lost, MAX_NAMED); i++)
		used += snprintf(names + used, sizeof(names) - used, "%s%.60s", i ? ", " : "",
				 text_file->lost[i]->name);
	if (text_file->nr_lost > MAX_NAMED)
		snprintf(names + used, sizeof(names) - used, " and %d more",
			 text_file->nr_lost - MAX_NAMED);
	notes_add(&plan->notes, "Not measured in full: %s. %s needs %s, and %s.", names,
		  text_file->nr_lost > 1 ? "The first" : "It", text_file->lacking->name,
		  why_lacking(text_file));
}

static void record_request(struct plan *plan, const struct planning *planning)
{
	const struct request *request = planning->request;

	plan->privilege = request->privilege;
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
	struct atomic_file text_file = { .planning = planning,
					 .grant = grant,
					 .isolated = isolated };

	memset(plan, 0, sizeof(*plan));
	record_request(plan, planning);
	choose_always(plan, planning->model, grant);
	plan_mark_events(plan, planning->model, text_file.always);

	text_file.wants = request_nodes(planning->request, planning->model);
	text_file.packing.room = find_room(&text_file);
	plan->nr_measured = choose_nodes(&text_file);
	note_losses(plan, &text_file);

	text_file.packing.affinity = xcalloc(MODEL_MAX_EVENTS, sizeof(*text_file.packing.affinity));
	relate_events(&text_file);
	pack(&text_file.packing);
	lanes_fill(plan, planning, grant, &text_file.packing);
	weigh_sets(plan, planning, text_file.packing.nr_hot_sets);
	plan->slice_us = isolated ? 0 : choose_slice(plan, planning->request);
	free(text_file.packing.affinity);
	free(text_file.wants);
}

void plan_free(struct plan *plan)
{
	notes_free(&plan->notes);
	free(plan->sets);
	memset(plan, 0, sizeof(*plan));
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
