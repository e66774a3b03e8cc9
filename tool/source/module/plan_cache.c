// SPDX-License-Identifier: GPL-2.0
/* Fetches plans from the module, each once. */
#include "source/module/plan_cache.h"

#include <errno.h>
#include <stdlib.h>

#include "source/common/describe.h"
#include "util/alloc.h"

static void forget_from(struct catalog *catalog, size_t first)
{
	while (catalog->nr > first)
		plan_free(&catalog->entries[--catalog->nr].plan);
}

void catalog_clear(struct catalog *catalog)
{
	forget_from(catalog, 0);
	free(catalog->entries);
	link_close(catalog->side_link);
	catalog->entries = NULL;
	catalog->side_link = NULL;
	catalog->nr_own = 0;
	catalog->cpus = (struct cpuset){ 0 };
}

int catalog_load(struct catalog *catalog, struct link *link, const struct collection *collection,
		 struct error *err)
{
	catalog_clear(catalog);
	if (!collection->nr_plans)
		return fail(err, EPROTO, "the module's collection has no plan");
	for (int i = 0; i < collection->nr_plans; i++) {
		struct catalog_entry *entry = APPEND(catalog->entries, catalog->nr);

		*entry = (struct catalog_entry){ .id = collection->plan_id[i], .usable = true };
		if (protocol_plan(link, entry->id, &entry->plan, &catalog->model, err)) {
			catalog_clear(catalog);
			if (err->code == ENOENT)
				fail(err, ESTALE, "the collection was replaced while it was read");
			return -1;
		}
		catalog->cpus = cpuset_or(&catalog->cpus, &entry->plan.cpus);
	}
	catalog->nr_own = catalog->nr;
	return 0;
}

static const struct catalog_entry *fetch(struct catalog *catalog, uint32_t id)
{
	struct catalog_entry *entry;
	struct error ignored;

	/* A recorder outlives more leases than the module remembers. */
	if (catalog->nr > catalog->nr_own + 2 * TMA_MAX_RETIRED)
		forget_from(catalog, catalog->nr_own);
	if (!catalog->side_link)
		catalog->side_link = link_open(&ignored);
	entry = APPEND(catalog->entries, catalog->nr);
	*entry = (struct catalog_entry){ .id = id };
	if (catalog->side_link &&
	    !protocol_plan(catalog->side_link, id, &entry->plan, &catalog->model, &ignored))
		entry->usable = entry->plan.privilege == catalog->entries[0].plan.privilege;
	return entry;
}

const struct plan *catalog_find(struct catalog *catalog, uint32_t id)
{
	const struct catalog_entry *entry = NULL;

	for (size_t i = 0; !entry && i < catalog->nr; i++)
		if (catalog->entries[i].id == id)
			entry = &catalog->entries[i];
	if (!entry)
		entry = fetch(catalog, id);
	return entry->usable ? &entry->plan : NULL;
}

void catalog_begin_counts(struct counts *counts, const struct catalog *catalog,
			  const struct host *host, const struct module_status *status,
			  uint64_t from)
{
	counts_begin(counts, host, catalog->model);
	for (size_t i = 0; i < catalog->nr_own; i++)
		counts_describe_plan(counts, &catalog->entries[i].plan);
	counts->tsc_hz = status->tsc_hz;
	counts->start_time = status->epoch + (double)from / 1e9;
}
