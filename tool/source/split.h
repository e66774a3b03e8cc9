/* SPDX-License-Identifier: GPL-2.0 */
/* Makes history of the module's running totals for each cgroup or process, if it keeps them. */
#ifndef SOURCE_SPLIT_H
#define SOURCE_SPLIT_H

#include "topdown/counts/interval.h"

/* Starts zeroed. */
struct split_feed {
	uint32_t collection; /* 0 before the first read */
	bool has_none;
	struct counts totals; /* without a model until they have been read */
	int64_t since;	      /* the second in which that first was */
	struct counts growth; /* not yet passed on */
};

/* Reads the totals, at @time, which is best just after a second has ended. */
void split_feed_read(struct split_feed *split, uint32_t collection, int64_t time);

/* Visits @second, with the keys' growth added if that is known for its time. */
int split_feed_pass(struct split_feed *split, const struct interval *second,
		    interval_visitor *visit, void *context, struct error *err);

void split_feed_free(struct split_feed *split);

#endif
