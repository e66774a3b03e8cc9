// SPDX-License-Identifier: GPL-2.0
/* Reading the module's history takes no lease, which leaves that to "why" and "lines". */
#include "cmd/top/feed.h"

#include <errno.h>
#include <stdlib.h>

#include "source/module/history.h"
#include "topdown/counts/sum.h"
#include "util/alloc.h"

struct feed {
	const struct feed_options *options;
	struct request request;

	struct history *history; /* either this */
	struct reading standing;

	struct measure *measure; /* or this */
	struct reading *recent;	 /* a ring of its intervals */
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

void feed_stop(struct feed *feed)
{
	for (size_t i = 0; i < feed->room; i++)
		reading_free(&feed->recent[i]);
	if (feed->measure)
		measure_close(feed->measure);
	if (feed->history)
		history_close(feed->history);
	feed->measure = NULL;
	feed->history = NULL;
	feed->nr_read = 0;
}

static void forget_standing(struct feed *feed)
{
	if (feed->standing.nr_parts)
		model_free(feed->standing.part->model);
	reading_free(&feed->standing);
}

void feed_free(struct feed *feed)
{
	feed_stop(feed);
	forget_standing(feed);
	sum_free(&feed->sum);
	free(feed->recent);
	free(feed);
}

static bool joins_standing(struct feed *feed)
{
	struct history_span span;
	struct error ignored;

	feed->history = history_open(&ignored);
	if (feed->history && !history_span(feed->history, &span, &ignored) && span.running)
		return true;
	feed_stop(feed);
	return false;
}

int feed_start(struct feed *feed, enum key_kind by, struct error *err)
{
	const struct feed_options *options = feed->options;

	feed_stop(feed);
	if (!options->own && !by && joins_standing(feed))
		return 0;
	feed->request = options->request;
	feed->request.by = by;
	feed->measure = measure_open(options->collector, &options->target, &feed->request, err);
	return feed->measure ? 0 : -1;
}

static int read_standing(struct feed *feed, struct error *err)
{
	struct history_span span;

	forget_standing(feed);
	if (history_span(feed->history, &span, err))
		return -1;
	if (!span.running)
		return fail(err, ENODATA, "the collection is paused or stopped");
	if (module_read(feed->options->window_ns, feed->standing.part, err))
		return -1;
	feed->standing.nr_parts = 1;
	return 0;
}

static int read_own(struct feed *feed, struct error *err)
{
	struct reading *oldest = &feed->recent[feed->nr_read++ % feed->room];

	reading_free(oldest);
	sum_clear(&feed->sum);
	if (measure_read(feed->measure, SINCE_READ, oldest, err))
		return -1;
	for (size_t i = 0; i < feed->room; i++) {
		const struct reading *reading = &feed->recent[(feed->nr_read + i) % feed->room];

		if (reading->nr_parts && sum_add(&feed->sum, reading, err))
			return -1;
	}
	return 0;
}

const struct reading *feed_read(struct feed *feed, struct error *err)
{
	if (feed->history)
		return read_standing(feed, err) ? NULL : &feed->standing;
	if (feed->measure)
		return read_own(feed, err) ? NULL : &feed->sum.reading;
	fail(err, ENODATA, "nothing is being counted");
	return NULL;
}
