/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory controllers' traffic beside a collection that is followed. It has no history, so it is
 * read at each drain, and goes only to an interval that has just ended.
 */
#ifndef SOURCE_MODULE_FOLLOW_TRAFFIC_H
#define SOURCE_MODULE_FOLLOW_TRAFFIC_H

#include "source/common/traffic_meter.h"
#include "source/module/history.h"

/* Starts zeroed. Times are by the module's clock. */
struct follow_traffic {
	struct traffic_meter *meter; /* NULL unless a collection is running */
	uint64_t collection;
	struct traffic latest;
	struct span span; /* of that */
};

/* At each look at the collection. */
void follow_traffic_read(struct follow_traffic *traffic, const struct history_span *now);
/*
 * Hands the latest over, once, if it is of the time of @span and ends at most @late after it.
 * History has a span only @lag after its end, so a look within that time gets it at the next.
 */
struct traffic follow_traffic_take(struct follow_traffic *traffic, struct span span, int64_t lag,
				   int64_t late);
/* Gives the counters back, until the next read. */
void follow_traffic_stop(struct follow_traffic *traffic);

#endif
