// SPDX-License-Identifier: GPL-2.0
/* Fetches plans from the module, each once. */
#include "source/module/plan_cache.h"

#include <errno.h>
#include <stdlib.h>

#include "source/common/describe.h"
#include "util/alloc.h"

#define DUMP_SECONDS 0.1 /* and the start of a collection on all its CPUs */

static void forget_from(struct plan_cache *cache, size_t first)
{
	while (cache->nr > first)
		plan_free(&cache->entries[--cache->nr].plan);
}

void plan_cache_clear(struct plan_cache *cache)
{
	forget_from(cache, 0);
	free(cache->entries);
	nl_conn_close(cache->side_conn);
	cache->entries = NULL;
	cache->side_conn = NULL;
	cache->nr_own = 0;
	cache->cpus = (struct cpuset){ 0 };
}

int plan_cache_load(struct plan_cache *cache, struct nl_conn *conn,
		    const struct collection *collection, struct error *err)
{
	plan_cache_clear(cache);
	if (!collection->nr_plans)
		return fail(err, EPROTO, "the module's collection has no plan");
	for (int i = 0; i < collection->nr_plans; i++) {
		struct cached_plan *entry = APPEND(cache->entries, cache->nr);

		*entry = (struct cached_plan){ .id = collection->plan_id[i], .usable = true };
		if (protocol_plan(conn, entry->id, &entry->plan, &cache->model, err)) {
			plan_cache_clear(cache);
			if (err->code == ENOENT)
				fail(err, ESTALE, "the collection was replaced while it was read");
			return -1;
		}
		cache->cpus = cpuset_or(&cache->cpus, &entry->plan.cpus);
	}
	cache->nr_own = cache->nr;
	return 0;
}

static const struct cached_plan *fetch(struct plan_cache *cache, uint32_t id)
{
	struct cached_plan *entry;

	/* A recorder outlives more leases than the module remembers. */
	if (cache->nr > cache->nr_own + 2 * TMA_MAX_RETIRED)
		forget_from(cache, cache->nr_own);
	if (!cache->side_conn)
		cache->side_conn = nl_conn_open(IGNORE_ERROR);
	entry = APPEND(cache->entries, cache->nr);
	*entry = (struct cached_plan){ .id = id };
	if (cache->side_conn &&
	    !protocol_plan(cache->side_conn, id, &entry->plan, &cache->model, IGNORE_ERROR))
		entry->usable = entry->plan.privilege == cache->entries[0].plan.privilege;
	return entry;
}

const struct plan *plan_cache_find(struct plan_cache *cache, uint32_t id)
{
	const struct cached_plan *entry = NULL;

	for (size_t i = 0; !entry && i < cache->nr; i++)
		if (cache->entries[i].id == id)
			entry = &cache->entries[i];
	if (!entry)
		entry = fetch(cache, id);
	return entry->usable ? &entry->plan : NULL;
}

/* The module counts the time of a slice that has been open for longer than four. */
double plan_cache_slack(const struct plan_cache *cache)
{
	uint32_t longest_us = 0;

	for (size_t i = 0; i < cache->nr_own; i++)
		if (cache->entries[i].plan.slice_us > longest_us)
			longest_us = cache->entries[i].plan.slice_us;
	return 4 * longest_us / 1e6 + DUMP_SECONDS;
}

void plan_cache_begin_counts(struct counts *counts, const struct plan_cache *cache,
			     const struct host *host, const struct module_status *status,
			     uint64_t from)
{
	counts_begin(counts, host, cache->model);
	for (size_t i = 0; i < cache->nr_own; i++)
		counts_describe_plan(counts, &cache->entries[i].plan);
	counts->tsc_hz = status->tsc_hz;
	counts->start_time = status->epoch + (double)from / 1e9;
}
