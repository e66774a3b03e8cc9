/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a plan from a model, a request and a grant. No system call is made in this folder. */
#ifndef TOPDOWN_PLAN_PLAN_H
#define TOPDOWN_PLAN_PLAN_H

#include "topdown/plan/grant.h"
#include "topdown/plan/request.h"
#include "util/cpuset.h"
#include "util/notes.h"

#define PLAN_MAX_ALWAYS 4
#define PLAN_DEFAULT_SLICE_US 24000

struct plan_set {
	int event[TMA_MAX_LANES]; /* by lane, in the model's events; MODEL_NONE if unknown to it */
	struct tma_event raw[TMA_MAX_LANES];
	bool used[TMA_MAX_LANES];
	int weight; /* 0 for the kept set, which is the last */
};

/* What a plan takes from each CPU's other users, and what it left them when it was made. */
struct holdings {
	int general, general_left;
	int offcore, offcore_left;
	bool frontend, slots;
};

struct plan {
	struct cpuset cpus;
	enum privilege privilege;
	enum key_kind by;
	int keys;
	bool reuses_keys;
	int asked_counters, asked_slice_us; /* as in the request */
	int level;
	int nr_focus;
	int focus[REQUEST_MAX_FOCUS]; /* nodes */
	uint32_t slice_us;	      /* 0 on isolated CPUs: one set, and no timer */

	int nr_always;
	int always[PLAN_MAX_ALWAYS]; /* cycles first, SLOTS last */
	struct tma_event always_raw[PLAN_MAX_ALWAYS];
	int nr_lanes;
	struct tma_event lanes[TMA_MAX_LANES];
	struct tma_event check;
	int padded_lanes; /* as a perf group, each set is filled up to this many with @check */
	int nr_sets;
	struct plan_set *sets;

	struct holdings holds;
	int nr_measured;    /* nodes of the tree that have all their events */
	struct notes notes; /* sentences on what it cannot measure */
};

/* All that a plan depends on, but the grant. */
struct planning {
	const struct model *model;
	const struct request *request;
	struct classes classes;
	bool groups; /* for perf to rotate: each set then also needs a counter for its cycles */
};

/* @grant must include cycles. With @isolated, the plan has the first nodes that fit in one set. */
void plan_make(struct plan *plan, const struct planning *planning, const struct grant *grant,
	       bool isolated);
void plan_free(struct plan *plan);

/* Where instructions take turns on a lane, adds a kept set for them: see uapi/tma.h. */
void plan_keep_instructions(struct plan *plan, const struct model *model);
/* The number of sets but for that one. */
int plan_turning_sets(const struct plan *plan);

/* The slices in a round. */
int plan_round(const struct plan *plan);
/* Lists the model's events for the lanes that @set uses, in order, and returns how many. */
int plan_set_events(const struct plan *plan, int set, int events[TMA_MAX_LANES]);
/* Sets @planned[event] for each of the model's events that the plan counts. */
void plan_mark_events(const struct plan *plan, const struct model *model, bool *planned);

#endif
