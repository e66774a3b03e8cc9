// SPDX-License-Identifier: GPL-2.0
/* Decides which changes of owner are read, and gives each reading to its owner or to the pool. */
#include "owners.h"

#include <asm/tsc.h>

#define EXACT_CHANGES 64 /* in a slice: so many are all read, unless the last slice had more */
#define SAMPLED_RUNS 2	 /* in a row: after a long run, one alone would always be the short one */
#define LONG_RUN_US 500
#define LEAST_GAP 2 /* between samples, in long runs; it is up to twice as much, at random */

void tma_owners_init(struct tma_owners *owners, struct tma_keys *keys, const struct tma_plan *plan)
{
	owners->keys = keys;
	owners->plan = plan;
	owners->long_run = (u64)tsc_khz * LONG_RUN_US / USEC_PER_MSEC;
	prandom_seed_state(&owners->random, get_random_u64());
}

static void take_exact(struct tma_owners *owners, const struct tma_share *piece, u64 ran)
{
	struct tma_owner *owner = owners->running;

	tma_share_merge(&owner->share, piece);
	/* The pool has no long runs, and they may be unlike the short ones. */
	if (owners->reads > SAMPLED_RUNS || (ran >= owners->long_run && !tma_owner_is_idle(owner)))
		return;
	tma_share_merge(&owner->sample, piece);
	owner->sample_time += ran;
	owner->samples++;
}

/* A long run gets what the short ones before it leave, if those were like the rest of the pool. */
static void take_long_run(struct tma_owners *owners, struct tma_share *piece, u64 ran)
{
	if (owners->pool_time)
		tma_share_move(&owners->pool, piece, &owners->pool, owners->window,
			       owners->pool_time);
	else
		tma_share_move(&owners->pool, piece, piece, owners->window, owners->window + ran);
	tma_share_merge(&owners->running->share, piece);
	owners->running->estimated += piece->count[0];
}

static void take_mixed(struct tma_owners *owners, struct tma_share *piece, u64 ran)
{
	bool idle = tma_owner_is_idle(owners->running);

	if (ran >= owners->long_run && !idle) {
		take_long_run(owners, piece, ran);
	} else {
		tma_share_merge(&owners->pool, piece);
		owners->running->unread += ran;
		owners->window += idle ? 0 : ran;
	}
	owners->pool_time += owners->window;
	owners->window = 0;
	owners->mixed = false;
}

void tma_owners_charge(struct tma_owners *owners, const struct tma_slice *part, u64 now)
{
	const struct tma_plan *plan = owners->plan;
	u64 ran = now - min(now, owners->since);
	struct tma_share piece = {};

	tma_share_add(&piece, part, plan->nr_always + plan->nr_lanes, plan->slots);
	if (owners->mixed)
		take_mixed(owners, &piece, ran);
	else
		take_exact(owners, &piece, ran);
	owners->since = now;
	tma_keys_rename(owners->keys, owners->running->key, current);
}

static void forget(struct tma_owners *owners)
{
	memset(owners->place, 0, sizeof(owners->place));
	memset(&owners->pool, 0, sizeof(owners->pool));
	owners->pool_time = owners->window = 0;
	owners->mixed = false;
	owners->nr = 0;
}

static void settle(struct tma_owners *owners, u8 set)
{
	tma_pool_divide(owners);
	for_each_owner(owner, owners) {
		struct tma_key_slice own = { owner->key, .estimated = owner->estimated,
					     .samples = owner->estimated ? owner->samples : 0,
					     .slice.set = set };

		tma_share_take(&owner->share, &own.slice, owners->plan->slots);
		tma_keys_add(owners->keys, &own);
	}
	forget(owners);
}

static void begin_run(struct tma_owners *owners, struct task_struct *task)
{
	enum tma_by by = owners->plan->by;
	struct tma_identity tag = tma_owner_tag(by, task);
	u8 *place = tma_owners_place(owners, tag);

	if (!*place) {
		owners->owner[owners->nr] = (struct tma_owner){
			tag, .key = tma_keys_find(owners->keys,
						  tag.id ? tag : tma_identify(by, task), task)
		};
		*place = ++owners->nr;
	}
	owners->running = &owners->owner[*place - 1];
	if (!owners->running->samples)
		owners->reads = max(owners->reads, 1U);
}

static void plan_samples(struct tma_owners *owners)
{
	u32 gap = LEAST_GAP * owners->long_run;

	owners->reads = max_t(unsigned int, owners->reads, SAMPLED_RUNS);
	owners->due =
		owners->since + gap + reciprocal_scale(prandom_u32_state(&owners->random), gap);
}

void tma_owners_hand_over(struct tma_owners *owners, struct task_struct *task, u8 set)
{
	if (owners->nr == TMA_OWNERS)
		settle(owners, set);
	owners->changes++;
	owners->reads -= !!owners->reads;
	if (owners->since >= owners->due)
		plan_samples(owners);
	begin_run(owners, task);
}

void tma_owners_close(struct tma_owners *owners, u8 set)
{
	settle(owners, set);
	tma_keys_tend(owners->keys);
}

/* A task can change its cgroup without a context switch, so this looks it up anew. */
void tma_owners_open(struct tma_owners *owners, u64 now)
{
	forget(owners);
	owners->reads = owners->changes <= EXACT_CHANGES ? EXACT_CHANGES : 0;
	owners->changes = 0;
	owners->since = now;
	plan_samples(owners);
	begin_run(owners, current);
}
