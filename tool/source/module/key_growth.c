// SPDX-License-Identifier: GPL-2.0
/* Subtracts one reading of a collection's keys from the next. */
#include "source/module/key_growth.h"

#include "topdown/counts/arithmetic.h"

static bool is_cpu_or_ran(const struct scope_counts *scope, const void *unused)
{
	return !scope->of.name || scope_was_active(scope, unused);
}

void key_growth_forget(struct key_growth *keys)
{
	counts_free(&keys->totals);
}

bool key_growth_read(struct key_growth *keys, struct history *history,
		     const struct history_span *span, int64_t time, struct interval *growth)
{
	struct counts *counts = growth->reading.part;
	bool grew = false;

	*growth = (struct interval){ { keys->since, time }, .reading.nr_parts = 1 };
	if (span->collection != keys->collection)
		key_growth_forget(keys);
	keys->collection = span->collection;
	if (span->keys && !history_read_keys(history, counts, IGNORE_ERROR)) {
		grew = keys->totals.model;
		counts_advance(counts, &keys->totals);
		counts_filter(counts, is_cpu_or_ran, NULL);
		keys->since = time;
	}
	if (!grew)
		reading_free(&growth->reading);
	return grew;
}
