// SPDX-License-Identifier: GPL-2.0
/* Subtracts one reading of a collection's keys from the next. */
#include "source/module/key_growth.h"

#include <string.h>

#include "source/common/gaps.h"
#include "source/module/sums.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"

static bool is_cpu_or_ran(const struct scope_counts *scope, const void *unused)
{
	return !scope->of.name || scope_was_active(scope, unused);
}

static void disconnect(struct key_growth *keys)
{
	standing_close(&keys->standing);
	host_free(&keys->host);
	memset(&keys->standing, 0, sizeof(keys->standing));
	memset(&keys->host, 0, sizeof(keys->host));
}

void key_growth_forget(struct key_growth *keys)
{
	counts_free(&keys->totals);
	disconnect(keys);
}

static bool refresh(struct key_growth *keys)
{
	struct standing *standing = &keys->standing;
	struct error err = { 0 };

	if (standing->conn ? standing_refresh(standing, &err) :
			     standing_open(standing, &err) || host_read(&keys->host, &err))
		return false;
	return standing->status.standing.exists &&
	       standing->status.standing.started == keys->collection;
}

/* Most keys of a full table have not run in the last second, and are not even taken apart. */
static bool read_changed(struct key_growth *keys, struct counts *counts, bool *unchanged)
{
	struct standing *standing = &keys->standing;
	const struct collection *collection = &standing->status.standing;
	struct sums_query query = { &standing->cache, .counts = counts, .nr_counts = 1 };

	plan_cache_begin_counts(counts, &standing->cache, &keys->host, &standing->status,
				collection->started);
	counts->seconds = (double)collection->running_ns / 1e9;
	if (sums_read(standing->conn, &query, IGNORE_ERROR))
		return false;
	counts_shorten_to_held(counts, plan_cache_slack(&standing->cache));
	query.keys = true;
	query.known = &keys->totals;
	query.unchanged = unchanged;
	return !sums_read(standing->conn, &query, IGNORE_ERROR);
}

/* Returns whether there were earlier totals. */
static bool advance(struct key_growth *keys, struct counts *counts, int64_t time)
{
	AUTO_FREE bool *unchanged = xcalloc(keys->totals.nr_scopes, sizeof(*unchanged));
	bool had_totals = keys->totals.model;

	if (!refresh(keys) || !read_changed(keys, counts, unchanged)) {
		disconnect(keys);
		return false;
	}
	counts_advance_changed(counts, &keys->totals, unchanged);
	counts_filter(counts, is_cpu_or_ran, NULL);
	keys->since = time;
	return had_totals;
}

bool key_growth_read(struct key_growth *keys, const struct history_span *span, int64_t time,
		     struct interval *growth)
{
	*growth = (struct interval){ { keys->since, time }, .reading.nr_parts = 1 };
	if (span->collection != keys->collection)
		key_growth_forget(keys);
	keys->collection = span->collection;
	if (span->keys && advance(keys, growth->reading.part, time))
		return true;
	reading_free(&growth->reading);
	return false;
}
