// SPDX-License-Identifier: GPL-2.0
/*
 * Deals the events out, the most constrained first, over the fewest sets that take them all. Then
 * moves and exchanges them for as long as that brings related events together.
 */
#include "topdown/plan/pack.h"

#include <limits.h>
#include <stdlib.h>

#include "uapi/tma.h"
#include "util/alloc.h"

#define NO_ITEM (-1)

struct set {
	int nr;
	int item[TMA_MAX_LANES];
};

enum rank {
	RANK_OFFCORE,
	RANK_FRONTEND,
	RANK_RESTRICTED,
	RANK_FREE,
	NR_RANKS
};

static enum rank rank_of(const struct pack_item *item)
{
	if (item->event->extra_reg == MODEL_EXTRA_OFFCORE)
		return RANK_OFFCORE;
	if (item->event->extra_reg == MODEL_EXTRA_FRONTEND)
		return RANK_FRONTEND;
	return item->restricted ? RANK_RESTRICTED : RANK_FREE;
}

static bool brings_new_value(const struct pack_item *items, int at)
{
	const struct model_event *event = items[at].event;

	for (int i = 0; i < at; i++)
		if (items[i].event->extra_reg == event->extra_reg &&
		    items[i].event->config1 == event->config1)
			return false;
	return true;
}

bool pack_fits(const struct room *room, const struct pack_item *items, int nr_items)
{
	int low = 0, offcore = 0, frontend = 0;

	for (int i = 0; i < nr_items; i++) {
		low += items[i].restricted;
		offcore += rank_of(&items[i]) == RANK_OFFCORE && brings_new_value(items, i);
		frontend += rank_of(&items[i]) == RANK_FRONTEND && brings_new_value(items, i);
	}
	return nr_items <= room->lanes && low <= room->low && offcore <= room->offcore &&
	       frontend <= room->frontend;
}

/* Whether set @s can take item @in, once item @out, if any, has left it. */
static bool admits(const struct packing *packing, const struct set *sets, int s, int in, int out)
{
	struct pack_item members[TMA_MAX_LANES + 1] = { packing->items[in] };
	int nr = 1;

	if (packing->items[in].hot && s >= packing->nr_hot_sets)
		return false;
	for (int i = 0; i < sets[s].nr; i++)
		if (sets[s].item[i] != out)
			members[nr++] = packing->items[sets[s].item[i]];
	return pack_fits(&packing->room, members, nr);
}

static void put(struct packing *packing, struct set *sets, int s, int item)
{
	sets[s].item[sets[s].nr++] = item;
	packing->items[item].set = s;
}

static void take(const struct packing *packing, struct set *sets, int item)
{
	struct set *set = &sets[packing->items[item].set];

	for (int i = 0; i < set->nr; i++) {
		if (set->item[i] == item) {
			set->item[i] = set->item[--set->nr];
			return;
		}
	}
}

/* Low lanes are the scarcer, so an event that needs one goes where the fewest are in use. */
static int crowding(const struct packing *packing, const struct set *set,
		    const struct pack_item *item)
{
	int crowd = set->nr;

	for (int i = 0; item->restricted && i < set->nr; i++)
		crowd += packing->items[set->item[i]].restricted * TMA_MAX_LANES;
	return crowd;
}

static bool deal_one(struct packing *packing, struct set *sets, int item)
{
	const struct pack_item *it = &packing->items[item];
	int best = -1;

	for (int s = 0; s < packing->nr_sets; s++)
		if ((best < 0 ||
		     crowding(packing, &sets[s], it) < crowding(packing, &sets[best], it)) &&
		    admits(packing, sets, s, item, NO_ITEM))
			best = s;
	if (best >= 0)
		put(packing, sets, best, item);
	return best >= 0;
}

/* The bundle goes with the hot items if it has one, and then in the first set; else in the last. */
static bool deal_bundle(struct packing *packing, struct set *sets, bool hot)
{
	int s = hot ? 0 : packing->nr_sets - 1;
	bool has_hot = false;

	for (int i = 0; i < packing->nr_items; i++)
		has_hot |= packing->items[i].bundled && packing->items[i].hot;
	for (int i = 0; has_hot == hot && i < packing->nr_items; i++) {
		if (!packing->items[i].bundled)
			continue;
		if (!packing->nr_sets || !admits(packing, sets, s, i, NO_ITEM))
			return false;
		put(packing, sets, s, i);
	}
	return true;
}

static bool deal_kind(struct packing *packing, struct set *sets, bool hot)
{
	if (!deal_bundle(packing, sets, hot))
		return false;
	for (enum rank rank = 0; rank < NR_RANKS; rank++)
		for (int i = 0; i < packing->nr_items; i++)
			if (packing->items[i].hot == hot && rank_of(&packing->items[i]) == rank &&
			    !packing->items[i].bundled && !deal_one(packing, sets, i))
				return false;
	return true;
}

static void empty(struct set *sets, int nr_sets)
{
	for (int s = 0; s < nr_sets; s++)
		sets[s].nr = 0;
}

static void deal(struct packing *packing, struct set *sets)
{
	packing->nr_sets = packing->nr_hot_sets = 0;
	while (!deal_kind(packing, sets, true)) {
		packing->nr_hot_sets = ++packing->nr_sets;
		empty(sets, packing->nr_sets);
	}
	while (!deal_kind(packing, sets, false)) {
		empty(sets, ++packing->nr_sets);
		deal_kind(packing, sets, true);
	}
}

/* What @item is worth among the members of @set, but for @without. */
static int worth(const struct packing *packing, const struct set *set, int item, int without)
{
	const uint16_t *row = packing->affinity[packing->items[item].event->index];
	int sum = 0;

	for (int i = 0; i < set->nr; i++)
		if (set->item[i] != item && set->item[i] != without)
			sum += row[packing->items[set->item[i]].event->index];
	return sum;
}

/* Of moving item @a to set @to, in exchange for item @b if there is one. */
static int gain_of(const struct packing *packing, const struct set *sets, int a, int to, int b)
{
	int from = packing->items[a].set;
	int gain = worth(packing, &sets[to], a, b) - worth(packing, &sets[from], a, NO_ITEM);

	if (b != NO_ITEM)
		gain += worth(packing, &sets[from], b, a) - worth(packing, &sets[to], b, NO_ITEM);
	return gain;
}

static void move(struct packing *packing, struct set *sets, int a, int to, int b)
{
	int from = packing->items[a].set;

	take(packing, sets, a);
	if (b != NO_ITEM) {
		take(packing, sets, b);
		put(packing, sets, from, b);
	}
	put(packing, sets, to, a);
}

/* Makes that move if it can be made, and gains more than @least. */
static bool try_move(struct packing *packing, struct set *sets, int a, int to, int b, int least)
{
	int from = packing->items[a].set;

	if (packing->items[a].bundled || (b != NO_ITEM && packing->items[b].bundled))
		return false;
	if (gain_of(packing, sets, a, to, b) <= least || !admits(packing, sets, to, a, b))
		return false;
	if (b == NO_ITEM ? sets[from].nr == 1 : !admits(packing, sets, from, b, a))
		return false;
	move(packing, sets, a, to, b);
	return true;
}

/* Has items @a and @b take the place of both in set @to. Either alone might gain nothing. */
static bool try_pair(struct packing *packing, struct set *sets, int a, int b, int to)
{
	int from = packing->items[a].set, first = sets[to].item[0], second = sets[to].item[1];
	int gain = gain_of(packing, sets, a, to, first);

	if (!try_move(packing, sets, a, to, first, INT_MIN))
		return false;
	if (try_move(packing, sets, b, to, second, -gain))
		return true;
	move(packing, sets, a, from, first);
	return false;
}

/* With two lanes, related events are easily stuck beside others that cannot share a set. */
static bool unite(struct packing *packing, struct set *sets, int a)
{
	const struct pack_item *items = packing->items;

	for (int b = 0; packing->room.lanes == 2 && b < a; b++) {
		if (items[a].set == items[b].set ||
		    !packing->affinity[items[a].event->index][items[b].event->index])
			continue;
		for (int s = 0; s < packing->nr_sets; s++)
			if (s != items[a].set && s != items[b].set && sets[s].nr == 2 &&
			    try_pair(packing, sets, a, b, s))
				return true;
	}
	return false;
}

static bool improve(struct packing *packing, struct set *sets, int item)
{
	for (int s = 0; s < packing->nr_sets; s++) {
		if (s == packing->items[item].set)
			continue;
		if (try_move(packing, sets, item, s, NO_ITEM, 0))
			return true;
		for (int i = 0; i < sets[s].nr; i++)
			if (try_move(packing, sets, item, s, sets[s].item[i], 0))
				return true;
	}
	return false;
}

void pack(struct packing *packing)
{
	struct set *sets = xcalloc(packing->nr_items + 1, sizeof(*sets));
	bool improved = true;

	deal(packing, sets);
	while (improved) {
		improved = false;
		for (int i = 0; i < packing->nr_items; i++)
			improved |= improve(packing, sets, i) || unite(packing, sets, i);
	}
	free(sets);
}
