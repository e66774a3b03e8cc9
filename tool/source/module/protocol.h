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
};

struct module_status {
	uint64_t now;
	double epoch; /* seconds since the epoch at which the module's clock was 0 */
	double tsc_hz;
	char version[32];
	struct collection standing, lease;
};

/* The sum of what the CPUs of a collection say about themselves. */
struct cpus_status {
	struct cpuset offline, waiting;
	uint64_t slices, dropped, repairs;
	uint64_t swaps, swap_ns, swap_max_ns;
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

/* A prober, for pmu_setup_plan(); its context is the connection. */
int protocol_probe(void *conn, const struct cpuset *cpus, const struct probe *probe,
		   uint16_t *granted, struct error *err);

int protocol_start(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   uint32_t history_s, struct error *err);
int protocol_lease(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   struct error *err);
int protocol_lease_empty(struct nl_conn *conn, const struct cpuset *cpus, struct error *err);
/* Pause, resume, stop or release. */
int protocol_order(struct nl_conn *conn, enum tma_cmd command, struct error *err);

#endif
