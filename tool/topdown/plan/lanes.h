/* SPDX-License-Identifier: GPL-2.0 */
/* Decides how many of the granted counters and extra registers a plan takes, and as which lanes. */
#ifndef TOPDOWN_PLAN_LANES_H
#define TOPDOWN_PLAN_LANES_H

#include "topdown/plan/pack.h"
#include "topdown/plan/plan.h"

/* The most that a plan may take, after what is left for others, if it wants the @needed events. */
struct room lanes_room(const struct planning *planning, const struct grant *grant,
		       const bool *needed);

/* Whether some lane of @room can count @event, and then as which @item. */
bool lanes_take(const struct planning *planning, const struct grant *grant, const struct room *room,
		const struct model_event *event, struct pack_item *item);

/* Claims the lanes that the packed sets need, and puts each event on one. */
void lanes_fill(struct plan *plan, const struct planning *planning, const struct grant *grant,
		const struct packing *packing);

/* The flags that make an event count in the modes of @privilege only. */
uint32_t privilege_flags(enum privilege privilege);

#endif
