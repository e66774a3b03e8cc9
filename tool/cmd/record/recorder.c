// SPDX-License-Identifier: GPL-2.0
/* Drains the feed each second, gathers seconds into intervals, and syncs each to the disk. */
#include "cmd/record/recorder.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/record/trigger_job.h"
#include "os/workload.h"
#include "source/recording/description.h"
#include "source/recording/directory.h"
#include "source/recording/writer.h"
#include "topdown/counts/sum.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/when.h"

/* A storm in an older second than this, from the backlog, is over: there is nothing to look at. */
#define STILL_ON ((int64_t)(5 * NS_PER_S))

struct recorder {
	struct recorder_options *options;
	struct feed *feed;
	struct writer *writer; /* or else: */
	struct shelf *shelf;
	struct sum sum; /* the interval in the making */
	struct span span;
	bool unsynced;

	bool checked;		     /* the triggers, against the plan */
	const struct trigger *fired; /* in this drain */
	uint64_t quiet_until;
	pid_t inquiry;
	char *note; /* for the next interval */
};

static int store(struct recorder *recorder, struct error *err)
{
	struct interval interval = { .span = recorder->span };
	int result;

	if (!recorder->sum.nr_added)
		return 0;
	if (recorder->note)
		counts_note(&recorder->sum.reading.part[0], "%s", recorder->note);
	free(recorder->note);
	recorder->note = NULL;
	interval.reading = recorder->sum.reading;
	if (recorder->shelf)
		result = shelf_add(recorder->shelf, &interval, err);
	else
		result = writer_add(recorder->writer, &interval, err) ?:
				 writer_flush(recorder->writer, err);
	sum_clear(&recorder->sum);
	recorder->unsynced = true;
	return result;
}

static int sync_files(struct recorder *recorder, struct error *err)
{
	if (!recorder->unsynced)
		return 0;
	recorder->unsynced = false;
	return recorder->shelf ? shelf_sync(recorder->shelf, err) :
				 writer_sync(recorder->writer, err);
}

/* Intervals of a minute end on the minute, and none spans a gap. */
static int gather(struct recorder *recorder, const struct interval *second, struct error *err)
{
	int64_t length = (int64_t)recorder->options->interval_ns;

	if ((second->span.from != recorder->span.to ||
	     !sum_fits(&recorder->sum, &second->reading)) &&
	    store(recorder, err))
		return -1;
	if (!recorder->sum.nr_added)
		recorder->span.from = second->span.from;
	recorder->span.to = second->span.to;
	if (sum_add(&recorder->sum, &second->reading, err))
		return -1;
	return recorder->span.to / length != recorder->span.from / length ? store(recorder, err) :
									    0;
}

static int check_triggers(struct recorder *recorder, const struct reading *reading,
			  struct error *err)
{
	for (int i = 0; i < recorder->options->nr_triggers && !recorder->checked; i++)
		if (trigger_check(&recorder->options->triggers[i], reading, err))
			return -1;
	recorder->checked = true;
	return 0;
}

static void step_triggers(struct recorder *recorder, const struct interval *second)
{
	struct recorder_options *options = recorder->options;
	struct rows wholes[READING_MAX_PARTS];

	for (int i = 0; i < second->reading.nr_parts; i++)
		wholes[i] = tree_rows_of(&second->reading.part[i], SCOPE_ALL);
	for (int i = 0; i < options->nr_triggers; i++)
		if (trigger_step(&options->triggers[i], second, wholes) &&
		    second->span.to > when_now() - STILL_ON && !recorder->fired)
			recorder->fired = &options->triggers[i];
	for (int i = 0; i < second->reading.nr_parts; i++)
		rows_free(&wholes[i]);
}

static int take_second(const struct interval *second, void *context, struct error *err)
{
	struct recorder *recorder = context;

	if (check_triggers(recorder, &second->reading, err))
		return -1;
	if (recorder->options->nr_triggers)
		step_triggers(recorder, second);
	return gather(recorder, second, err);
}

static char *inquiry_stem(const struct recorder *recorder, int64_t time)
{
	char *stamp, *stem;

	if (recorder->shelf)
		return shelf_stem(recorder->shelf, time);
	stamp = shelf_stamp(time);
	stem = xasprintf("%s-%s", recorder->options->file, stamp);
	free(stamp);
	return stem;
}

static void inquire(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	char clock[WHEN_SIZE], zone[WHEN_SIZE], *stem, *heading;
	int64_t time = recorder->span.to;

	stem = inquiry_stem(recorder, time);
	heading = xasprintf("'%s' fired at %s %s", recorder->fired->text,
			    when_clock(time, 0, clock), when_zone(time, zone));
	notice("%s", heading);
	free(recorder->note);
	recorder->note = xasprintf("%s: see %s" INQUIRY_TEXT ".", heading, basename(stem));
	feed_yield(recorder->feed);
	recorder->inquiry =
		inquiry_start(stem, heading, options->feed.collector, &options->feed.cpus);
	recorder->quiet_until = watch_now() + options->cooldown_ns;
	free(heading);
	free(stem);
}

static int tend_inquiry(struct recorder *recorder, struct error *err)
{
	if (recorder->inquiry && inquiry_has_ended(recorder->inquiry, false)) {
		recorder->inquiry = 0;
		if (recorder->shelf && shelf_tidy(recorder->shelf, err))
			return -1;
	} else if (recorder->fired && !recorder->inquiry && watch_now() >= recorder->quiet_until) {
		inquire(recorder);
	}
	recorder->fired = NULL;
	return recorder->inquiry ? 0 : feed_reclaim(recorder->feed, err);
}

/* One that is cut short still saves what it has found. */
static void end_inquiry(struct recorder *recorder, bool at_once)
{
	struct error ignored;

	if (!recorder->inquiry)
		return;
	if (at_once)
		kill(recorder->inquiry, SIGTERM);
	inquiry_has_ended(recorder->inquiry, true);
	if (recorder->shelf)
		shelf_tidy(recorder->shelf, &ignored);
}

static int loop(struct recorder *recorder, struct watch *watch, struct error *err)
{
	for (bool last = false; !last;) {
		last = watch_wait(watch, watch_now() + feed_patience(recorder->feed)) != WATCH_TIME;
		if (feed_drain(recorder->feed, last, take_second, recorder, err))
			return -1;
		last |= feed_is_over(recorder->feed);
		if ((last && store(recorder, err)) || sync_files(recorder, err) ||
		    (!last && tend_inquiry(recorder, err)))
			return -1;
	}
	return 0;
}

static int open_files(struct recorder *recorder, struct error *err)
{
	struct recorder_options *options = recorder->options;
	json_t *origin = description_origin(NULL);

	if (options->file)
		recorder->writer = writer_open(options->file, WRITER_NEW, origin, err);
	else
		recorder->shelf = shelf_open(options->directory, options->max_size, origin, err);
	json_decref(origin);
	if (recorder->shelf) {
		options->feed.backlog = true;
		options->feed.resume = shelf_end(options->directory);
	}
	return recorder->writer || recorder->shelf ? 0 : -1;
}

int recorder_run(struct recorder_options *options, struct error *err)
{
	struct watch *watch = watch_open(&(struct target_options){ 0 }, 0, err);
	struct recorder recorder = { .options = options };
	int result = -1;

	alloc_keep_freed();
	if (watch && !open_files(&recorder, err))
		recorder.feed = feed_open(&options->feed, err);
	if (recorder.feed) {
		notice("recording to %s%s", options->file ?: options->directory,
		       options->feed.for_ns ? "" : " until interrupted");
		result = loop(&recorder, watch, err);
		end_inquiry(&recorder, !feed_is_over(recorder.feed));
	}
	/* After a full disk, the module's history waits for the next recorder. */
	feed_close(recorder.feed, !result || !recorder.checked);
	writer_close(recorder.writer);
	shelf_close(recorder.shelf);
	sum_free(&recorder.sum);
	free(recorder.note);
	watch_close(watch);
	return result;
}
