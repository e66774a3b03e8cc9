// SPDX-License-Identifier: GPL-2.0
/* Divides the counts of the runs that were only timed. Nothing is made up or lost in that. */
#include "owners.h"

/* The cycles that the owner's samples lead one to expect. Idle gets those that the others leave. */
static void expect_cycles(struct tma_owners *owners)
{
	u64 left = owners->pool.count[0];
	struct tma_owner *idle = NULL;

	for_each_owner(owner, owners) {
		if (tma_owner_is_idle(owner) && owner->unread) {
			idle = owner;
			continue;
		}
		owner->unread =
			tma_scale(owner->unread, owner->sample.count[0], owner->sample_time);
		left -= min(left, owner->unread);
	}
	if (idle)
		idle->unread = left;
}

static u64 claim_on(const struct tma_owner *owner, int counter)
{
	if (counter <= 0)
		return owner->unread;
	return tma_scale(owner->unread, owner->sample.count[counter], owner->sample.count[0]);
}

static u64 all_claims(struct tma_owners *owners, int counter)
{
	u64 claims = 0;

	for_each_owner(owner, owners)
		claims += claim_on(owner, counter);
	return claims;
}

/* These are not scaled to the pool's, since they have to go on adding up to the owner's slots. */
static void give_metrics(struct tma_owner *owner, int slots, u64 given)
{
	for (unsigned int i = 0; i < TMA_METRICS; i++)
		owner->share.metrics[i] +=
			tma_scale(given, owner->sample.metrics[i], owner->sample.count[slots]);
}

/* An event that no sample had goes by cycles. */
static void divide_counter(struct tma_owners *owners, int counter)
{
	u64 left = owners->pool.count[counter], claims = all_claims(owners, counter);
	int by = claims ? counter : 0;

	claims = claims ?: all_claims(owners, 0);
	for_each_owner(owner, owners) {
		u64 claim = claim_on(owner, by), given = tma_scale(left, claim, claims);

		left -= given;
		claims -= claim;
		owner->share.count[counter] += given;
		owner->estimated += counter ? 0 : given;
		if (counter == owners->plan->slots)
			give_metrics(owner, counter, given);
	}
	owners->running->share.count[counter] += left;
}

void tma_pool_divide(struct tma_owners *owners)
{
	if (!memchr_inv(owners->pool.count, 0, sizeof(owners->pool.count)))
		return;
	expect_cycles(owners);
	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		if (owners->pool.count[i])
			divide_counter(owners, i);
}
