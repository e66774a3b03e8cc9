/* SPDX-License-Identifier: GPL-2.0 */
/* A collection: its plans, and the memory in which each of its CPUs keeps count. */
#ifndef TMA_COLLECTION_H
#define TMA_COLLECTION_H

#include "history.h"
#include "owners.h"

struct tma_costs {
	u64 swaps;
	u64 swap_tsc;
	u64 swap_max_tsc;
	u64 own_tsc; /* in the timer and in context switches */
	u64 repairs; /* the module's lock guards this one */
};

/* One CPU's part in a collection. While a runner has it, only that CPU writes it. */
struct tma_cpu_data {
	const struct tma_plan *plan;
	struct tma_history *history; /* or NULL */
	struct tma_owners *owners;   /* NULL unless the plan has keys */
	struct tma_costs costs;
	struct tma_sums *sums;
	unsigned int turn;	/* the next place in @round */
	u8 turns[TMA_MAX_SETS]; /* that each set has had before that place */
	u8 round[];		/* each set, as often as its weight */
};

/* On which a socket holds a lease. */
struct tma_terms {
	u32 port;
	u32 ttl_ms;	       /* 0: it never expires, and is the only lease */
	bool shares;	       /* the collections before it keep their always-on events */
	u64 since;	       /* the socket has had a lease */
	unsigned long renewed; /* jiffies */
};

/* The module's lock guards all fields. */
struct tma_collection {
	u32 id;
	enum tma_state state;
	u64 started, changed;
	u64 running_ns; /* until @changed */
	u32 history_s;
	size_t memory;
	struct pid *maker;
	struct tma_terms terms; /* of a lease */
	unsigned int nr_plans;
	struct tma_plan *plan[TMA_MAX_PLANS];
	struct tma_keys *keys[TMA_MAX_PLANS]; /* of each plan, or NULL */
	struct tma_cpu_data *cpu_data[];      /* by CPU; NULL for one that is not part of it */
};

/* From the TMA_A_PLAN attributes of @request. Under the module's lock. */
struct tma_collection *tma_collection_parse(const struct nlmsghdr *request, u32 history_s,
					    struct netlink_ext_ack *extack);
void tma_collection_free(struct tma_collection *collection);

void tma_collection_enter(struct tma_collection *collection, enum tma_state state);
/* Whether @collection, which may be NULL, has keys. */
bool tma_collection_has_keys(const struct tma_collection *collection);
/* Once it has stopped on every CPU: see tma_keys_let_go(). */
void tma_collection_let_go(struct tma_collection *collection);
u64 tma_collection_running_ns(const struct tma_collection *collection, u64 now);

static inline bool tma_is_running(const struct tma_collection *collection)
{
	return collection && collection->state == TMA_STATE_RUNNING;
}

static inline struct tma_cpu_data *tma_cpu_data_of(const struct tma_collection *collection, int cpu)
{
	return collection ? collection->cpu_data[cpu] : NULL;
}

#endif
