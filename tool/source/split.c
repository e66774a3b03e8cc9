// SPDX-License-Identifier: GPL-2.0
/* What the keys gained between two reads goes to the next second: after a stall, several's worth.
 */
#include "source/split.h"

#include <errno.h>
#include <stdlib.h>

#include "source/common/describe.h"
#include "source/module/history.h"
#include "topdown/counts/growth.h"
#include "util/alloc.h"
#include "util/clock.h"

void split_feed_free(struct split_feed *split)
{
	model_free(split->totals.model);
	counts_free(&split->totals);
	counts_free(&split->growth);
	*split = (struct split_feed){ 0 };
}

static void grow(struct split_feed *split, const struct counts *totals)
{
	struct counts growth = { 0 };

	counts_growth(&growth, totals, &split->totals);
	if (split->growth.nr_scopes) {
		counts_add_scopes(&split->growth, &growth, 1);
		counts_free(&growth);
	} else {
		counts_free(&split->growth);
		split->growth = growth;
	}
}

/* A read that fails is made up for by the next. */
void split_feed_read(struct split_feed *split, uint32_t collection, int64_t time)
{
	struct counts totals;
	struct error why;

	if (collection != split->collection)
		split_feed_free(split);
	split->collection = collection;
	if (split->has_none)
		return;
	if (module_read_keys(KEYS_NONE, &(struct key_filter){ 0 }, &totals, &why)) {
		split->has_none = why.code == ENOKEY;
		return;
	}
	if (split->totals.model)
		grow(split, &totals);
	else
		split->since = time - time % (int64_t)NS_PER_S;
	model_free(split->totals.model);
	counts_free(&split->totals);
	split->totals = totals;
}

int split_feed_pass(struct split_feed *split, const struct interval *second,
		    interval_visitor *visit, void *context, struct error *err)
{
	const struct counts *cpus = second->reading.part;
	struct interval both = *second;
	struct counts *counts = both.reading.part;
	int result;

	counts->keys = KEYS_NONE;
	if (!split->totals.model || second->span.from < split->since)
		return visit(&both, context, err);
	counts->keys = split->totals.keys;
	counts->scopes = xcalloc(cpus->nr_scopes + split->growth.nr_scopes, sizeof(*cpus->scopes));
	for (size_t i = 0; i < cpus->nr_scopes; i++)
		counts->scopes[i] = cpus->scopes[i];
	for (size_t i = 0; i < split->growth.nr_scopes; i++)
		if (split->growth.scopes[i].name)
			counts->scopes[counts->nr_scopes++] = split->growth.scopes[i];
	result = visit(&both, context, err);
	free(counts->scopes);
	counts_free(&split->growth);
	return result;
}
