/* SPDX-License-Identifier: GPL-2.0 */
/* The plans that the module's sums refer to by id, read back from their labels. */
#ifndef SOURCE_MODULE_PLAN_CACHE_H
#define SOURCE_MODULE_PLAN_CACHE_H

#include "os/host.h"
#include "source/module/protocol.h"

struct catalog_entry {
	uint32_t id;
	bool usable; /* its counts can be added to the collection's own */
	struct plan plan;
};

struct catalog {
	struct model *model;
	struct cpuset cpus;
	size_t nr_own; /* the collection's own plans come first; then those of past leases */
	size_t nr;
	struct catalog_entry *entries;
	struct link *side_link; /* for asking in the middle of a dump */
};

/* Reads the plans of @collection. Loads catalog->model if that is NULL; the caller frees it. */
int catalog_load(struct catalog *catalog, struct link *link, const struct collection *collection,
		 struct error *err);
/* Frees all but the model. */
void catalog_clear(struct catalog *catalog);

/* NULL for a plan that is gone, or that counted with another model or in other modes. */
const struct plan *catalog_find(struct catalog *catalog, uint32_t id);

/* Starts @counts afresh, with no source, for the collection's time from @from on. */
void catalog_begin_counts(struct counts *counts, const struct catalog *catalog,
			  const struct host *host, const struct module_status *status,
			  uint64_t from);

#endif
