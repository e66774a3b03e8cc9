/* SPDX-License-Identifier: GPL-2.0 */
/* Packs events into as few sets as their constraints allow, with related ones together. */
#ifndef TOPDOWN_PLAN_PACK_H
#define TOPDOWN_PLAN_PACK_H

#include "topdown/model/model.h"

/* What one set has room for. */
struct room {
	int lanes;
	int low;     /* of those, the lanes that restricted events can use */
	int offcore; /* different values of each kind of extra register */
	int frontend;
};

struct pack_item {
	const struct model_event *event;
	bool restricted; /* it needs a low lane */
	bool hot;	 /* it goes in the sets that are given more turns */
	bool bundled;	 /* all such share one set, which they must fit */
	int set;	 /* the result */
};

struct packing {
	struct room room;
	int nr_items;
	struct pack_item items[MODEL_MAX_EVENTS];
	/* By the events' indices, and symmetric: what it is worth to have two in one set. */
	uint16_t (*affinity)[MODEL_MAX_EVENTS];
	int nr_sets;
	int nr_hot_sets; /* they come first */
};

/* Whether all of @items can be in one set. */
bool pack_fits(const struct room *room, const struct pack_item *items, int nr_items);

/* Each item must fit in an empty set. */
void pack(struct packing *packing);

#endif
