/* SPDX-License-Identifier: GPL-2.0 */
/* The module keeps only running totals of its keys. This turns them into intervals. */
#ifndef SOURCE_MODULE_KEY_GROWTH_H
#define SOURCE_MODULE_KEY_GROWTH_H

#include "source/module/history.h"
#include "source/module/standing.h"

/* Starts zeroed. */
struct key_growth {
	uint64_t collection;
	struct standing standing; /* without a connection until it is first needed */
	struct host host;
	struct counts totals; /* without a model until they have been read */
	int64_t since;	      /* then: by the module's clock */
};

/*
 * Reads the totals, and takes that to be at @time. If there are earlier ones, it returns true with
 * what the CPUs, and the keys that ran, have gained since; the span is by the module's clock. A
 * read that fails is made up for by the next.
 */
bool key_growth_read(struct key_growth *keys, const struct history_span *span, int64_t time,
		     struct interval *growth);

void key_growth_forget(struct key_growth *keys);

#endif
