/* SPDX-License-Identifier: GPL-2.0 */
/* The last few seconds' counts, again and again: the standing collection's, or else our own. */
#ifndef CMD_TOP_FEED_H
#define CMD_TOP_FEED_H

#include "source/source.h"

struct feed_options {
	uint64_t interval_ns, window_ns;
	bool own; /* measure even beside a standing collection, which may count other things */
	enum collector collector;
	struct target target;
	struct request request;
	const char
		*which; /* as --cgroup gave it, if target.cgroup is set; the loop selects by it */
};

struct feed;

/* @options must outlive it. It counts nothing until feed_start(). */
struct feed *feed_new(const struct feed_options *options);
void feed_free(struct feed *feed);

/* Starts afresh, and also counts for each of @by. After a failure, it is stopped. */
int feed_start(struct feed *feed, enum key_kind by, struct error *err);
/* Hands back any counters of its own. The last reading stays. */
void feed_stop(struct feed *feed);

/* Call it once an interval. The reading lasts until the next call, whether that fails or not. */
const struct reading *feed_read(struct feed *feed, struct error *err);

#endif
