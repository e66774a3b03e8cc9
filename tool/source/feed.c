// SPDX-License-Identifier: GPL-2.0
/* Follows the module's history with a cursor, or reads perf's counters once a second. */
#include "source/feed.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "source/common/fallback.h"
#include "source/module/history.h"
#include "source/module/standing.h"
#include "source/split.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/when.h"

#define SECOND ((int64_t)NS_PER_S)
/* A slice that ended within a second is in the history this much later at most. */
#define LAG ((int64_t)(20 * NS_PER_MS))
/* A smaller change in when_booted() is the error of reading it, and no step of the clock. */
#define CLOCK_STEP ((int64_t)(50 * NS_PER_MS))

struct feed {
	const struct feed_request *request;
	struct history *history; /* or else: */
	struct measure *measure; /* NULL while it yields */
	struct split_feed split;
	uint32_t started; /* the collection, if it is ours */
	int64_t boot;
	/* By the module's clock, which nobody can set: */
	int64_t begin, cursor, end;
};

struct delivery {
	struct split_feed *split;
	struct span span;
	interval_visitor *visit;
	void *context;
};

static int64_t uptime(void)
{
	return when_now() - when_booted();
}

/* So that intervals begin on the seconds by which people ask for them. */
static int64_t next_whole_second(const struct feed *feed, int64_t time)
{
	return roundup(feed->boot + time, SECOND) - feed->boot;
}

static int use_standing(const struct feed *feed, const struct collection *collection,
			struct error *err)
{
	if (!collection->history_s) {
		fail(err, ENODATA, "the running collection keeps no history to record");
		return remedy(err, "Run 'tmactl stop', and start it without '--history 0'.");
	}
	if (feed->request->planned)
		notice("recording the collection that is already running, whatever the options "
		       "ask for; 'tmactl status' shows it");
	if (collection->state == TMA_STATE_PAUSED)
		notice("the collection is paused: there is nothing to record until 'tmactl resume'");
	return 0;
}

static int ensure_collection(struct feed *feed, struct error *err)
{
	const struct feed_request *request = feed->request;
	struct standing standing = { 0 };
	const struct collection *collection = &standing.status.standing;
	int result = standing_open(&standing, err);
	/* As elsewhere, the module is loaded only for what perf cannot do. */
	bool load = result && err->code == ENOPKG &&
		    (request->collector == COLLECTOR_MODULE || request->request.by);

	if (!result && collection->exists && collection->state != TMA_STATE_STOPPED) {
		result = use_standing(feed, collection, err);
	} else if (!result || load) {
		result = standing_start(&request->cpus, &request->request, TMA_DEFAULT_HISTORY_S,
					err);
		feed->started = !result;
	}
	standing_close(&standing);
	return result;
}

static int open_module(struct feed *feed, struct error *err)
{
	const struct feed_request *request = feed->request;
	struct history_span span;

	if (ensure_collection(feed, err))
		return -1;
	feed->history = history_open(err);
	if (!feed->history || history_span(feed->history, &span, err))
		return -1;
	if (feed->started)
		feed->started = span.collection;
	feed->cursor = next_whole_second(feed, (int64_t)span.now);
	feed->begin = feed->end = feed->cursor;
	if (request->backlog)
		feed->cursor = MIN(feed->cursor,
				   next_whole_second(feed, MAX(request->resume - feed->boot, 0)));
	return 0;
}

static int open_perf(struct feed *feed, struct error *err)
{
	const struct feed_request *request = feed->request;

	feed->measure = measure_open(COLLECTOR_PERF, &(struct target){ .cpus = request->cpus },
				     &request->request, err);
	feed->cursor = uptime();
	feed->end = feed->end ?: feed->cursor;
	return feed->measure ? 0 : -1;
}

static int open_either(struct feed *feed, struct error *err)
{
	enum collector collector = feed->request->collector;
	struct error cause;

	if (collector == COLLECTOR_PERF)
		return open_perf(feed, err);
	if (!open_module(feed, err))
		return 0;
	cause = *err;
	if (collector == COLLECTOR_MODULE || feed->history || feed->request->request.by ||
	    !perf_may_serve(cause.code) || open_perf(feed, err))
		return -1;
	notice("measuring through perf, since %s", cause.message);
	return 0;
}

struct feed *feed_open(const struct feed_request *request, struct error *err)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	feed->request = request;
	feed->boot = when_booted();
	if (open_either(feed, err)) {
		feed_close(feed, true);
		return NULL;
	}
	feed->end =
		request->for_ns ? feed->end + roundup((int64_t)request->for_ns, SECOND) : TIME_MAX;
	return feed;
}

void feed_close(struct feed *feed, bool tidy)
{
	struct history_span span;
	struct error ignored;

	if (!feed)
		return;
	if (tidy && feed->started && feed->history &&
	    !history_span(feed->history, &span, &ignored) && span.collection == feed->started)
		standing_order(TMA_CMD_STOP, &ignored);
	split_feed_free(&feed->split);
	history_close(feed->history);
	measure_close(feed->measure);
	free(feed);
}

static int deliver(const struct counts *counts, void *context, struct error *err)
{
	const struct delivery *delivery = context;
	struct interval interval = { .span = delivery->span, .reading = { 1, { *counts } } };

	return split_feed_pass(delivery->split, &interval, delivery->visit, delivery->context, err);
}

static int drain_history(struct feed *feed, bool last, struct delivery *delivery, struct error *err)
{
	struct history_span span;

	if (history_span(feed->history, &span, err))
		return -1;
	feed->cursor = next_whole_second(feed, MAX(feed->cursor, (int64_t)span.from));
	if (last && feed->cursor + SECOND + LAG > (int64_t)span.now)
		return 0;
	split_feed_read(&feed->split, span.collection, feed->boot + (int64_t)span.now - LAG);
	while (!feed_is_over(feed) && feed->cursor + SECOND + LAG <= (int64_t)span.now) {
		int64_t from = feed->cursor;

		delivery->span = (struct span){ feed->boot + from, feed->boot + from + SECOND };
		/* If the collection was just replaced, the next drain moves on to the new one. */
		if (history_walk(feed->history, from, from + SECOND, SECOND, deliver, delivery,
				 err))
			return err->code == ESTALE ? 0 : -1;
		feed->cursor += SECOND;
	}
	return 0;
}

static int drain_perf(struct feed *feed, bool last, const struct delivery *delivery,
		      struct error *err)
{
	int64_t now = uptime(), from = feed->cursor;
	struct interval interval = { 0 };
	int result;

	if (feed_is_over(feed) || now - from < (last ? LAG : SECOND))
		return 0;
	/* Waking late must not push every later second back. */
	feed->cursor = last ? now : now - (now - from) % SECOND;
	if (!feed->measure)
		return 0;
	if (measure_read(feed->measure, SINCE_READ, &interval.reading, err))
		return -1;
	interval.span = (struct span){ feed->boot + from, feed->boot + feed->cursor };
	result = delivery->visit(&interval, delivery->context, err);
	reading_free(&interval.reading);
	return result;
}

int feed_drain(struct feed *feed, bool last, interval_visitor *visit, void *context,
	       struct error *err)
{
	struct delivery delivery = { .split = &feed->split, .visit = visit, .context = context };
	int64_t boot = when_booted();

	if (llabs(boot - feed->boot) > CLOCK_STEP)
		feed->boot = boot;
	return feed->history ? drain_history(feed, last, &delivery, err) :
			       drain_perf(feed, last, &delivery, err);
}

/* The first drain comes as the first whole second begins, for the keys' totals at that time. */
uint64_t feed_patience(const struct feed *feed)
{
	int64_t due = feed->cursor + SECOND;

	if (feed->history)
		due = (feed->split.collection ? due : feed->begin) + LAG;
	return MAX(due - uptime(), (int64_t)NS_PER_MS);
}

bool feed_is_over(const struct feed *feed)
{
	return feed->cursor >= feed->end;
}

void feed_yield(struct feed *feed)
{
	measure_close(feed->measure);
	feed->measure = NULL;
}

int feed_reclaim(struct feed *feed, struct error *err)
{
	return feed->history || feed->measure ? 0 : open_perf(feed, err);
}
