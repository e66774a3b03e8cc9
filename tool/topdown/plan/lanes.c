// SPDX-License-Identifier: GPL-2.0
/* Turns a grant into lanes, and packed sets into the encodings that go on them. */
#include "topdown/plan/lanes.h"

#include <sys/param.h>

#include "util/alloc.h"

#define EVENT_AND_UMASK 0xffffULL
#define EDGE_INVERT_AND_MASK (1ULL << 18 | 1ULL << 23 | COUNTER_MASK(0xff))
#define AMD_EVENT_CODE 0xf000000ffULL
#define AMD_FLOPS 0x003
#define INTEL_TOPDOWN 0xa4
#define INTEL_CYCLES 0x003c
#define INTEL_CRYSTAL_CYCLES 0x013c
#define INTEL_INSTRUCTIONS 0x00c0
#define INTEL_PRECISE_INSTRUCTIONS 0x01c0

uint32_t privilege_flags(enum privilege privilege)
{
	if (privilege == PRIVILEGE_ALL)
		return 0;
	return privilege == PRIVILEGE_USER ? TMA_EVENT_F_USER_ONLY : TMA_EVENT_F_KERNEL_ONLY;
}

static uint32_t event_flags(const struct planning *planning, const struct model_event *event)
{
	return privilege_flags(planning->request->privilege) |
	       (event->user_only ? TMA_EVENT_F_USER_ONLY : 0) |
	       (event->kernel_only ? TMA_EVENT_F_KERNEL_ONLY : 0);
}

static bool is_restricted(const struct classes *classes, const struct model_event *event)
{
	return (event->counters & classes->wide) != classes->wide;
}

/*
 * Only one of the low counters can count such an event, so a lane is claimed for it by name. Only
 * level 2's slots are worth that: Lion Cove has more such events than low counters to spare.
 */
static bool needs_own_lane(const struct classes *classes, const struct model_event *event)
{
	return event->kind == MODEL_EVENT_GENERAL && (event->config & 0xff) == INTEL_TOPDOWN &&
	       __builtin_popcount(event->counters) == 1 && event->counters & classes->low &&
	       event->counters != classes->low;
}

static int count_own_lanes(const struct planning *planning)
{
	int count = 0;

	for (int i = 0; i < planning->model->nr_events; i++)
		count += needs_own_lane(&planning->classes, &planning->model->events[i]);
	return count;
}

static bool takes_two_counters(const struct model *model, const struct model_event *event)
{
	return model->vendor == MODEL_VENDOR_AMD && (event->config & AMD_EVENT_CODE) == AMD_FLOPS;
}

/* Whether @config is one that perf would move from a lane to a fixed counter, given the chance. */
static bool drifts(const struct planning *planning, uint64_t config)
{
	uint64_t code = config & EVENT_AND_UMASK;

	if (planning->groups || planning->model->vendor != MODEL_VENDOR_INTEL ||
	    config & EDGE_INVERT_AND_MASK)
		return false;
	/* Before Ice Lake, no fixed counter has the crystal's cycles. */
	if (code == INTEL_CRYSTAL_CYCLES)
		return !planning->model->core_slots &&
		       !(planning->model->flags & MODEL_NO_ANY_THREAD);
	return code == INTEL_CYCLES || code == INTEL_INSTRUCTIONS ||
	       code == INTEL_PRECISE_INSTRUCTIONS;
}

/* Cycles come one at a time, so counting the cycles that have at least one changes nothing. */
static uint64_t lane_config(const struct planning *planning, uint64_t config)
{
	if (drifts(planning, config) && (config & EVENT_AND_UMASK) == INTEL_CYCLES)
		return config | COUNTER_MASK(1);
	return config;
}

static void give_up(struct room *room, int lanes)
{
	room->lanes = MAX(0, MIN(room->lanes, lanes));
	room->low = MIN(room->low, room->lanes);
}

static void limit_counters(struct room *room, const struct planning *planning,
			   const struct grant *grant)
{
	int counters = planning->request->counters;
	int allowed =
		counters > 0 ? counters - grant->always_general - planning->groups : room->lanes;

	/* Groups take turns with other users' events anyway, so they leave nothing spare. */
	if (planning->groups) {
		give_up(room, room->lanes - 1);
	} else if (!counters || allowed < room->lanes) {
		/* The counter to leave is a low one, unless it is our last and we were told how
		 * many. */
		if (room->low > (counters ? 1 : 0))
			room->low--;
		give_up(room, room->lanes - 1);
	}
	give_up(room, MIN(allowed, MIN(TMA_MAX_LANES, TMA_MAX_COUNTERS - PLAN_MAX_ALWAYS)));
}

/* A lane holds one extra register at most, and is then of the class of the events that use it. */
static void limit_registers(struct room *room, const struct planning *planning,
			    const struct model_event *offcore, const struct model_event *frontend)
{
	int own = MIN(count_own_lanes(planning), room->low);
	int spare = room->lanes - own, spare_low = room->low - own;

	if (planning->groups)
		return;
	room->offcore = MIN(room->offcore, spare);
	if (offcore && is_restricted(&planning->classes, offcore))
		room->offcore = MIN(room->offcore, spare_low);
	if (frontend && room->frontend && room->offcore == spare && spare > 1)
		room->offcore--;
	spare -= room->offcore;
	spare_low -= room->offcore;
	if (!frontend || !spare || (is_restricted(&planning->classes, frontend) && spare_low <= 0))
		room->frontend = 0;
	/* With no wide lane to hold it, one of the low lanes has to become one. */
	if (room->frontend && planning->classes.low != planning->classes.wide &&
	    !is_restricted(&planning->classes, frontend) && room->low == room->lanes) {
		if (room->low > 1)
			room->low--;
		else
			room->frontend = 0;
	}
}

struct room lanes_room(const struct planning *planning, const struct grant *grant,
		       const bool *needed)
{
	const struct model_event *offcore = NULL, *frontend = NULL;
	bool both = planning->groups || planning->request->counters == REQUEST_ALL_COUNTERS;
	struct room room = {
		.lanes = grant->low + grant->wide,
		.low = grant->low,
		.frontend = grant->frontend,
	};

	for (int i = 0; i < planning->model->nr_events; i++) {
		const struct model_event *event = &planning->model->events[i];

		if (needed[i] && planning->groups && takes_two_counters(planning->model, event)) {
			give_up(&room, room.lanes - 1);
		} else if (needed[i] && event->extra_reg == MODEL_EXTRA_OFFCORE) {
			offcore = event;
			both &= event->config_alt != 0;
		} else if (needed[i] && event->extra_reg == MODEL_EXTRA_FRONTEND) {
			frontend = event;
		}
	}
	if (offcore)
		room.offcore = MIN(grant->offcore[0] + grant->offcore[1], both ? MAX_OFFCORE : 1);
	limit_counters(&room, planning, grant);
	limit_registers(&room, planning, offcore, frontend);
	return room;
}

bool lanes_take(const struct planning *planning, const struct grant *grant, const struct room *room,
		const struct model_event *event, struct pack_item *item)
{
	const uint32_t neither_mode = TMA_EVENT_F_USER_ONLY | TMA_EVENT_F_KERNEL_ONLY;
	uint32_t low = planning->classes.low;

	*item = (struct pack_item){ .event = event,
				    .restricted = is_restricted(&planning->classes, event) };
	if (event->kind != MODEL_EVENT_GENERAL && event->kind != MODEL_EVENT_INSTRUCTIONS)
		return false;
	if (needs_own_lane(&planning->classes, event) ? room->low < count_own_lanes(planning) :
							(event->counters & low) != low)
		return false;
	if (event_flags(planning, event) == neither_mode ||
	    drifts(planning, lane_config(planning, event->config)))
		return false;
	/* The module takes neither the second unit mask nor the equality flag of Lion Cove. */
	if (!planning->groups && planning->model->vendor == MODEL_VENDOR_INTEL &&
	    event->config >> 32)
		return false;
	if (!planning->groups && takes_two_counters(planning->model, event))
		return false;
	if (event->extra_reg == MODEL_EXTRA_OFFCORE && !grant->offcore[0] && !event->config_alt)
		return false;
	return event->extra_reg != MODEL_EXTRA_LOAD_LATENCY && pack_fits(room, item, 1);
}

/* The plan's offcore values, in the order in which they come. */
struct values {
	int nr;
	const struct pack_item *first[MODEL_MAX_EVENTS];
};

static int value_index(struct values *values, const struct pack_item *item)
{
	for (int i = 0; i < values->nr; i++)
		if (values->first[i]->event->config1 == item->event->config1)
			return i;
	values->first[values->nr] = item;
	return values->nr++;
}

/* What the fullest sets need, which may be less than there was room for. */
struct needs {
	int lanes, low;
	int offcore;
	struct values values;
	const struct pack_item *frontend;
	int nr_own; /* the first lanes are these events' own */
	const struct pack_item *own[TMA_MAX_LANES];
};

/* Lanes are claimed in the order of their counters. */
static void add_own(struct needs *needs, const struct pack_item *item)
{
	int at = needs->nr_own++;

	for (; at && needs->own[at - 1]->event->counters > item->event->counters; at--)
		needs->own[at] = needs->own[at - 1];
	needs->own[at] = item;
}

static void find_needs(struct needs *needs, const struct planning *planning,
		       const struct packing *packing)
{
	int size[MODEL_MAX_EVENTS] = { 0 }, low[MODEL_MAX_EVENTS] = { 0 };

	for (int i = 0; i < packing->nr_items; i++) {
		const struct pack_item *item = &packing->items[i];

		size[item->set]++;
		low[item->set] += item->restricted;
		needs->lanes = MAX(needs->lanes, size[item->set]);
		needs->low = MAX(needs->low, low[item->set]);
		if (item->event->extra_reg == MODEL_EXTRA_OFFCORE)
			value_index(&needs->values, item);
		else if (item->event->extra_reg == MODEL_EXTRA_FRONTEND)
			needs->frontend = item;
		else if (needs_own_lane(&planning->classes, item->event))
			add_own(needs, item);
	}
	needs->offcore = MIN(needs->values.nr, packing->room.offcore);
}

/* Plain lanes come first within a class, since perf may think a holder less restricted. */
static void claim_class(struct plan *plan, const struct planning *planning, bool low, int count,
			const struct tma_event *holders, int nr_holders)
{
	for (int i = nr_holders; i < count; i++)
		plan->lanes[plan->nr_lanes++] =
			class_event(planning->model, &planning->classes, low);
	for (int i = 0; i < nr_holders; i++) {
		plan->lanes[plan->nr_lanes] = holders[i];
		plan->lanes[plan->nr_lanes++].counters =
			low ? planning->classes.low : planning->classes.wide;
	}
}

static void claim(struct plan *plan, const struct planning *planning, const struct room *room,
		  const struct needs *needs, int first_reg)
{
	struct tma_event holders[2][MAX_OFFCORE + 1];
	int nr_holders[2] = { 0 }, low, wide;

	for (int i = 0; !planning->groups && i < needs->offcore + !!needs->frontend; i++) {
		const struct pack_item *item =
			i < needs->offcore ? needs->values.first[i] : needs->frontend;
		int reg = i < needs->offcore ? first_reg + i : 0;

		holders[item->restricted][nr_holders[item->restricted]++] =
			encode_event(item->event, reg, 0);
	}
	/* Wide lanes are taken before low ones, which others may need more. */
	low = MAX(needs->low, needs->nr_own + nr_holders[true]);
	low = MAX(low, needs->lanes - (room->lanes - room->low));
	if (planning->classes.low == planning->classes.wide)
		low = needs->nr_own;
	wide = MAX(needs->lanes - low, nr_holders[false]);
	for (int i = 0; i < needs->nr_own; i++)
		plan->lanes[plan->nr_lanes++] =
			encode_event(needs->own[i]->event, 0, planning->classes.wide);
	claim_class(plan, planning, true, low - needs->nr_own, holders[true], nr_holders[true]);
	claim_class(plan, planning, false, wide, holders[false], nr_holders[false]);
}

/*
 * A value keeps to one register as far as it can, so that with no more values than registers none
 * is ever rewritten. @held has the index, plus 1, of the value in each of the set's registers.
 */
static int choose_register(struct needs *needs, int held[MAX_OFFCORE], const struct pack_item *item)
{
	int value = value_index(&needs->values, item) + 1;
	int reg = needs->offcore > 1 ? (value - 1) % MAX_OFFCORE : 0;

	if (needs->offcore > 1 && held[reg] != value && (held[reg] || held[!reg] == value))
		reg = !reg;
	held[reg] = value;
	return reg;
}

static void put_on_lane(struct plan_set *set, int lane, const struct planning *planning,
			const struct model_event *event, int reg)
{
	set->used[lane] = true;
	set->event[lane] = event->index;
	set->raw[lane] = encode_event(event, reg, planning->classes.wide);
	set->raw[lane].config = lane_config(planning, set->raw[lane].config);
	set->raw[lane].flags = event_flags(planning, event);
}

/* Restricted events fill the lanes from the low end, and the others from the wide end. */
static int free_lane(const struct plan *plan, const struct plan_set *set, bool restricted)
{
	int lane = restricted ? 0 : plan->nr_lanes - 1;

	while (set->used[lane])
		lane += restricted ? 1 : -1;
	return lane;
}

static void fill_set(struct plan *plan, int s, const struct planning *planning,
		     const struct packing *packing, struct needs *needs, int first_reg)
{
	struct plan_set *set = &plan->sets[s];
	int held[MAX_OFFCORE] = { 0 };

	for (int lane = 0; lane < needs->nr_own; lane++)
		if (needs->own[lane]->set == s)
			put_on_lane(set, lane, planning, needs->own[lane]->event, 0);
	for (int i = 0; i < packing->nr_items; i++) {
		const struct pack_item *item = &packing->items[i];
		int reg = 0;

		if (item->set != s || needs_own_lane(&planning->classes, item->event))
			continue;
		if (item->event->extra_reg == MODEL_EXTRA_OFFCORE && !planning->groups)
			reg = first_reg + choose_register(needs, held, item);
		put_on_lane(set, free_lane(plan, set, item->restricted), planning, item->event,
			    reg);
	}
}

void lanes_fill(struct plan *plan, const struct planning *planning, const struct grant *grant,
		const struct packing *packing)
{
	int first_reg = !grant->offcore[0];
	struct needs needs = { 0 };

	find_needs(&needs, planning, packing);
	claim(plan, planning, &packing->room, &needs, first_reg);
	plan->check = class_event(planning->model, &planning->classes, false);
	plan->nr_sets = packing->nr_sets;
	plan->sets = xcalloc(plan->nr_sets, sizeof(*plan->sets));
	for (int s = 0; s < plan->nr_sets; s++)
		fill_set(plan, s, planning, packing, &needs, first_reg);

	/*
	 * On Skylake, perf knows fewer restrictions than Intel lists, and deals out counters in
	 * order. A set's restricted events come first, so all is well as long as no second set runs
	 * beside it.
	 */
	if (planning->groups && plan->nr_sets > 1 && !planning->model->perf_metrics &&
	    !(planning->model->flags & MODEL_NO_METRICS) &&
	    planning->classes.low != planning->classes.wide)
		plan->padded_lanes = grant->low + grant->wide - 1;

	plan->holds.general = grant->always_general + plan->nr_lanes;
	plan->holds.general_left = grant->low + grant->wide - plan->nr_lanes;
	plan->holds.offcore = needs.offcore;
	plan->holds.offcore_left = grant->offcore[0] + grant->offcore[1] - needs.offcore;
	plan->holds.frontend = needs.frontend;
}
