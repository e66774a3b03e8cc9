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

static void add_part(struct tma_share *share, const struct tma_plan *plan,
		     const struct tma_slice *part)
{
	for (unsigned int i = 0; i < plan->nr_always + plan->nr_lanes; i++)
		share->count[i] += part->count[i];
	if (plan->slots >= 0)
		tma_metrics_add(share->metrics, part->count[plan->slots], part->metrics);
}

/* Empties @share into @slice, as if it had been read in one go. */
static void take(struct tma_share *share, const struct tma_plan *plan, struct tma_slice *slice)
{
	u64 slots = plan->slots >= 0 ? share->count[plan->slots] : 0;

	memcpy(slice->count, share->count, sizeof(slice->count));
	slice->metrics = 0;
	for (unsigned int i = 0; slots && i < TMA_METRICS; i++)
		slice->metrics |= DIV_ROUND_CLOSEST(share->metrics[i] * U8_MAX, slots) << 8 * i;
	memset(share, 0, sizeof(*share));
}

static void settle(struct tma_owners *owners, unsigned int i, u8 set)
{
	struct tma_slice slice = { .set = set };

	take(&owners->owner[i].share, owners->plan, &slice);
	tma_keys_add(owners->keys, owners->owner[i].key, &slice);
}

void tma_owners_charge(struct tma_owners *owners, const struct tma_slice *part)
{
	unsigned int i = owners->key % TMA_OWNERS;

	if ((owners->present & BIT(i)) && owners->owner[i].key != owners->key)
		settle(owners, i, part->set);
	owners->present |= BIT(i);
	owners->owner[i].key = owners->key;
	add_part(&owners->owner[i].share, owners->plan, part);
	add_part(&owners->whole, owners->plan, part);
	tma_keys_rename(owners->keys, owners->key, current);
}

void tma_owners_close(struct tma_owners *owners, struct tma_slice *slice)
{
	for (; owners->present; owners->present &= owners->present - 1)
		settle(owners, __ffs(owners->present), slice->set);
	take(&owners->whole, owners->plan, slice);
	tma_keys_name_soon(owners->keys);
}

void tma_owners_discard(struct tma_owners *owners)
{
	owners->present = 0;
	memset(&owners->whole, 0, sizeof(owners->whole));
	memset(owners->owner, 0, sizeof(owners->owner));
}
