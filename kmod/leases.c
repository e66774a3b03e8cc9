// SPDX-License-Identifier: GPL-2.0
/* Keeps the leases in the order of their coming, which is that of their claims to the lanes. */
#include "leases.h"

#include "refuse.h"

static struct tma_collection *leases[TMA_MAX_LEASES + 1];
static u32 ports[TMA_MAX_LEASES]; /* theirs, or 0; none moves, so that a reader needs no lock */

struct tma_collection **tma_leases(void)
{
	return leases;
}

struct tma_collection **tma_lease_slot(u32 port)
{
	struct tma_collection **slot = leases;

	while (*slot && (*slot)->terms.port != port)
		slot++;
	return slot;
}

const struct tma_collection *tma_lease_seen_by(u32 port)
{
	const struct tma_collection *newest = NULL;

	tma_for_each_lease(slot)
		if (tma_is_running(*slot))
			newest = *slot;
	return *tma_lease_slot(port) ?: newest;
}

static bool meets(const struct tma_collection *collection, const struct tma_plan *plan)
{
	for (unsigned int i = 0; i < collection->nr_plans; i++)
		if (cpumask_intersects(collection->plan[i]->cpus, plan->cpus))
			return true;
	return false;
}

/* A plan without events stands for its client's own use of perf, which we cannot interrupt. */
static bool is_in_the_way(const struct tma_collection *other, const struct tma_collection *lease,
			  bool has_turn)
{
	for (unsigned int i = 0; i < other->nr_plans; i++)
		if (meets(lease, other->plan[i]) && (has_turn || !other->plan[i]->nr_always))
			return true;
	return false;
}

int tma_lease_admit(const struct tma_collection *lease, struct netlink_ext_ack *extack)
{
	struct tma_collection **own = tma_lease_slot(lease->terms.port);
	u64 now = ktime_get_boottime_ns();

	tma_for_each_lease(slot) {
		const struct tma_collection *other = *slot;
		bool has_turn = slot > own || now - other->terms.since < TMA_TURN_S * NSEC_PER_SEC;

		if (slot == own || !tma_is_running(other))
			continue;
		if (!lease->terms.ttl_ms || !other->terms.ttl_ms ||
		    is_in_the_way(other, lease, has_turn))
			return refuse(extack, EAGAIN, "another process has leased the counters");
	}
	return 0;
}

bool tma_lease_overlaps(const struct tma_collection *collection)
{
	tma_for_each_lease(slot)
		if (*slot != collection && tma_is_running(*slot) &&
		    is_in_the_way(*slot, collection, true))
			return true;
	return false;
}

static u32 *find_port(u32 port)
{
	for (unsigned int i = 0; i < TMA_MAX_LEASES; i++)
		if (READ_ONCE(ports[i]) == port)
			return &ports[i];
	return NULL;
}

static void replace_port(u32 old, u32 new)
{
	u32 *place = find_port(old);

	if (place)
		WRITE_ONCE(*place, new);
}

void tma_lease_added(u32 port)
{
	replace_port(0, port);
}

struct tma_collection *tma_lease_take_out(struct tma_collection **slot)
{
	struct tma_collection *lease = *slot;

	replace_port(lease->terms.port, 0);
	for (; *slot; slot++)
		slot[0] = slot[1];
	return lease;
}

bool tma_socket_has_lease(u32 port)
{
	return port && find_port(port);
}
