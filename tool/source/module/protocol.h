/* SPDX-License-Identifier: GPL-2.0 */
/* The module's commands as functions on plain structs. sums.h has the dump of counts. */
#ifndef SOURCE_MODULE_PROTOCOL_H
#define SOURCE_MODULE_PROTOCOL_H

#include "source/module/nl.h"
#include "topdown/plan/plans.h"

struct collection {
	bool exists;
	uint32_t id;
	enum tma_state state;
	uint64_t started, changed, running_ns;
	int nr_plans;
	uint32_t plan_id[TMA_MAX_PLANS];
	uint32_t history_s;
	uint64_t memory;
	uint32_t pid;
	uint32_t ttl_ms; /* of a lease; 0 if it never expires */
	bool shares;
	bool counts_keys; /* the module says: */
	uint64_t keys_used, keys_evicted, keys_refused;
};

static inline bool collection_is_running(const struct collection *collection)
{
	return collection->exists && collection->state == TMA_STATE_RUNNING;
}

struct module_status {
	uint64_t now;
	double epoch; /* seconds since the epoch at which the module's clock was 0 */
	double tsc_hz;
	char version[32];
	uint32_t revision;
	struct collection standing;
	struct collection lease;	/* the connection's own, or else the newest that runs */
	struct collection other_lease;	/* the newest of other connections' that run */
	struct collection lapsed_lease; /* and of those that have expired or were recalled */
};

/* Whether the module has all that uapi/tma.h marks [2]. */
static inline bool protocol_can_share(const struct module_status *status)
{
	return status->revision >= 2;
}

/* For how long after its end a window of history can still grow, if slices are divided; else 0. */
static inline uint64_t protocol_divided_ns(const struct module_status *status)
{
	return status->revision >= 3 ? TMA_DIVIDED_NS : 0;
}

/* The sum of what the CPUs of a collection say about themselves. */
struct cpus_status {
	struct cpuset offline, waiting;
	uint64_t slices, dropped, repairs;
	uint64_t swaps, swap_ns, swap_max_ns;
	uint64_t own_ns;       /* 0 from a module that does not say */
	uint64_t history_from; /* no CPU has lost history since this time; 0 if none has any */
};

int protocol_status(struct nl_conn *conn, struct module_status *status, struct error *err);
/* The time up to which the standing collection has counted. */
uint64_t protocol_end(const struct module_status *status);
/* For @cpus of the standing collection of @module. */
int protocol_cpus(struct nl_conn *conn, const struct module_status *module,
		  const struct cpuset *cpus, struct cpus_status *status, struct error *err);
/* @plan and @model are as for label_read(), with the CPUs and the slice as well. */
int protocol_plan(struct nl_conn *conn, uint32_t id, struct plan *plan, struct model **model,
		  struct error *err);

struct module_probing {
	struct nl_conn *conn;
	bool share; /* beside the module's always-on counters, which serve if they count in: */
	enum privilege privilege;
};

/* A prober, for pmu_setup_plan(); its context is one of those. */
int protocol_probe(void *context, const struct cpuset *cpus, const struct probe *probe,
		   uint16_t *granted, struct error *err);

int protocol_start(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   uint32_t history_s, struct error *err);
struct lease_terms {
	bool share;
	uint32_t ttl_ms;
};

int protocol_lease(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   struct lease_terms terms, struct error *err);
int protocol_lease_empty(struct nl_conn *conn, const struct cpuset *cpus, struct lease_terms terms,
			 struct error *err);
/* Pause, resume, stop, release or renew. */
int protocol_order(struct nl_conn *conn, enum tma_cmd command, struct error *err);
/* Pause or stop, and take every lease back. */
int protocol_recall(struct nl_conn *conn, enum tma_cmd command, struct error *err);

#endif
