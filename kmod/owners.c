// SPDX-License-Identifier: GPL-2.0
/*
 * A context switch adds to a small table of the CPU's own. The shared table is written once a
 * slice for each key, so that a container on many CPUs does not make its sums a contended line.
 */
#include "owners.h"

void tma_owners_hand_over(struct tma_owners *owners, struct tma_identity identity,
			  struct task_struct *task)
{
	owners->identity = identity;
	owners->key = tma_keys_find(owners->keys, identity, task);
}

void tma_share_add(struct tma_share *share, const struct tma_slice *part, unsigned int counters,
		   int slots)
{
	for (unsigned int i = 0; i < counters; i++)
		share->count[i] += part->count[i];
	if (slots >= 0)
		tma_metrics_add(share->metrics, part->count[slots], part->metrics);
}

void tma_share_take(struct tma_share *share, struct tma_slice *slice, int slots)
{
	u64 all = slots >= 0 ? share->count[slots] : 0;

	memcpy(slice->count, share->count, sizeof(slice->count));
	slice->metrics = 0;
	for (unsigned int i = 0; all && i < TMA_METRICS; i++)
		slice->metrics |= DIV_ROUND_CLOSEST(share->metrics[i] * U8_MAX, all) << 8 * i;
	memset(share, 0, sizeof(*share));
}

static void settle(struct tma_owners *owners, unsigned int i, u8 set)
{
	struct tma_slice slice = { .set = set };

	tma_share_take(&owners->owner[i].share, &slice, owners->plan->slots);
	tma_keys_add(owners->keys, owners->owner[i].key, &slice);
}

void tma_owners_charge(struct tma_owners *owners, const struct tma_slice *part)
{
	const struct tma_plan *plan = owners->plan;
	unsigned int i = owners->key.place % TMA_OWNERS;

	if ((owners->present & BIT(i)) &&
	    memcmp(&owners->owner[i].key, &owners->key, sizeof(owners->key)))
		settle(owners, i, part->set);
	owners->present |= BIT(i);
	owners->owner[i].key = owners->key;
	tma_share_add(&owners->owner[i].share, part, plan->nr_always + plan->nr_lanes, plan->slots);
	tma_keys_rename(owners->keys, owners->key, current);
}

void tma_owners_close(struct tma_owners *owners, u8 set)
{
	for (; owners->present; owners->present &= owners->present - 1)
		settle(owners, __ffs(owners->present), set);
	tma_keys_tend(owners->keys);
}

void tma_owners_discard(struct tma_owners *owners)
{
	owners->present = 0;
	memset(owners->owner, 0, sizeof(owners->owner));
}
