// SPDX-License-Identifier: GPL-2.0
/* Holds the controllers' counters while the collection runs, on the sockets of its CPUs. */
#include "source/module/follow_traffic.h"

#include "util/clock.h"

/* By so much, a reading may begin before its interval. */
#define EARLY ((int64_t)(150 * NS_PER_MS))

void follow_traffic_read(struct follow_traffic *traffic, const struct history_span *now)
{
	if (!now->running || now->collection != traffic->collection)
		follow_traffic_stop(traffic);
	if (traffic->meter)
		traffic->latest = traffic_meter_advance(traffic->meter);
	else if (now->running)
		traffic->meter = traffic_meter_open(&now->cpus, NULL);
	traffic->collection = now->collection;
	traffic->span = (struct span){ traffic->span.to, (int64_t)now->now };
}

struct traffic follow_traffic_take(struct follow_traffic *traffic, struct span span, int64_t lag,
				   int64_t late)
{
	struct traffic taken = { 0 };

	if (traffic->span.from < span.from - EARLY || traffic->span.from >= span.to + lag ||
	    traffic->span.to > span.to + lag + late)
		return taken;
	taken = traffic->latest;
	traffic->latest = (struct traffic){ 0 };
	return taken;
}

void follow_traffic_stop(struct follow_traffic *traffic)
{
	traffic_meter_close(traffic->meter);
	*traffic = (struct follow_traffic){ 0 };
}
