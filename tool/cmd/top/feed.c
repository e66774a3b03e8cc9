// SPDX-License-Identifier: GPL-2.0
/* Keeps a ring of the latest intervals, and adds them up. */
#include "cmd/top/feed.h"

#include <errno.h>
#include <stdlib.h>

#include "topdown/counts/arithmetic.h"
#include "topdown/counts/sum.h"
#include "util/alloc.h"

struct feed {
	const struct feed_options *options;
	struct source *source;
	struct reading *recent;
	size_t room, nr_read;
	struct sum sum;
};

struct feed *feed_new(const struct feed_options *options)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	feed->options = options;
	feed->room = (options->window_ns + options->interval_ns - 1) / options->interval_ns;
	feed->recent = xcalloc(feed->room, sizeof(*feed->recent));
	return feed;
}

static void forget(struct feed *feed)
{
	for (size_t i = 0; i < feed->room; i++)
		reading_free(&feed->recent[i]);
}

void feed_stop(struct feed *feed)
{
	forget(feed);
	source_close(feed->source);
	feed->source = NULL;
}

void feed_free(struct feed *feed)
{
	feed_stop(feed);
	sum_clear(&feed->sum);
	free(feed->recent);
	free(feed);
}

int feed_start(struct feed *feed, enum key_kind by, struct error *err)
{
	const struct feed_options *options = feed->options;
	struct request request = options->request;
	struct source_spec spec = { options->own ? SOURCE_MEASURE : SOURCE_FOLLOW,
				    .when.last_ns = (feed->room - 1) * options->interval_ns,
				    .keys = by,
				    .target = options->target,
				    .collector = options->collector,
				    .counts = &request,
				    .traffic = true,
				    .if_none = IF_NONE_MEASURE,
				    .step_ns = options->interval_ns };

	feed_stop(feed);
	request.by = by;
	feed->source = source_open(&spec, err);
	return feed->source ? 0 : -1;
}

static int keep(const struct interval *interval, void *context,
		struct error *err __attribute__((unused)))
{
	struct feed *feed = context;
	struct reading *oldest = &feed->recent[feed->nr_read++ % feed->room];

	reading_free(oldest);
	oldest->nr_parts = interval->reading.nr_parts;
	for (int i = 0; i < oldest->nr_parts; i++)
		counts_add(&oldest->part[i], &interval->reading.part[i]);
	return 0;
}

static int add_up(struct feed *feed, struct error *err)
{
	size_t before = feed->nr_read;

	sum_clear(&feed->sum);
	if (!feed->source)
		return fail(err, ENODATA, "nothing is being counted");
	if (source_drain(feed->source, false, &(struct sink){ keep, .context = feed }, err))
		return -1;
	/* Old intervals must not pass for the last seconds. */
	if (feed->source->paused || feed->nr_read == before) {
		forget(feed);
		return fail(err, ENODATA, "%s",
			    feed->source->paused ? "the collection is paused or stopped" :
						   "nothing was counted in the last interval");
	}
	for (size_t i = 0; i < feed->room; i++) {
		const struct reading *reading = &feed->recent[(feed->nr_read + i) % feed->room];

		if (reading->nr_parts && sum_add(&feed->sum, reading, err))
			return -1;
	}
	notes_add_all(&feed->sum.reading.part->notes, &feed->source->notes);
	return 0;
}

const struct reading *feed_read(struct feed *feed, struct error *err)
{
	return add_up(feed, err) ? NULL : &feed->sum.reading;
}
