/* SPDX-License-Identifier: GPL-2.0 */
/* The plans that the module's sums refer to by id, read back from their labels. */
#ifndef SOURCE_MODULE_PLAN_CACHE_H
#define SOURCE_MODULE_PLAN_CACHE_H

#include "os/host.h"
#include "source/module/protocol.h"

struct cached_plan {
	uint32_t id;
	bool usable; /* its counts can be added to the collection's own */
	struct plan plan;
};

struct plan_cache {
	struct model *model;
	struct cpuset cpus;
	size_t nr_own; /* the collection's own plans come first; then those of past leases */
	size_t nr;
	struct cached_plan *entries;
	struct nl_conn *side_conn; /* for asking in the middle of a dump */
};

/* Reads the plans of @collection. Loads cache->model if that is NULL; the caller frees it. */
int plan_cache_load(struct plan_cache *cache, struct nl_conn *conn,
		    const struct collection *collection, struct error *err);
/* Frees all but the model. */
void plan_cache_clear(struct plan_cache *cache);

/* NULL for a plan that is gone, or that counted with another model or in other modes. */
const struct plan *plan_cache_find(struct plan_cache *cache, uint32_t id);

/* By how many seconds the sums of a CPU may lag, since they lack its open slice. */
double plan_cache_slack(const struct plan_cache *cache);

/* Starts @counts afresh, with no scope, for the collection's time from @from on. */
void plan_cache_begin_counts(struct counts *counts, const struct plan_cache *cache,
			     const struct host *host, const struct module_status *status,
			     uint64_t from);

#endif
