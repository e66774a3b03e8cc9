// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the module's history with a cursor; that takes no lease. A reader that was held up gets
 * the intervals that it missed, as far as history has them.
 */
#include "source/module/follow.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "source/module/history.h"
#include "source/module/standing.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"

/* A slice that ended within a second is in the history this much later at most. */
#define RECORDING_LAG ((int64_t)(20 * NS_PER_MS))

/* The module keeps only running totals of its keys. What they gain goes to the next interval. */
struct key_history {
	uint32_t collection;
	struct counts totals; /* without a model until they have been read */
	int64_t since;	      /* the second in which that first was */
	struct counts growth; /* not yet passed on */
};

struct follow {
	struct source source;
	struct history *history;
	bool to_record;
	uint32_t collection; /* at the open */
	int64_t step, lag, boot;
	int64_t cursor, end; /* by the module's clock, which nobody can set */
	struct key_history keys;
	const struct sink *sink; /* of the drain at hand */
};

static void forget_keys(struct key_history *keys)
{
	counts_free(&keys->totals);
	counts_free(&keys->growth);
}

static bool is_key_that_ran(const struct scope_counts *scope, const void *unused)
{
	return scope->of.name && scope_was_active(scope, unused);
}

/* A read that fails is made up for by the next. */
static void read_keys(struct follow *follow, const struct history_span *span)
{
	struct key_history *keys = &follow->keys;
	struct counts now = { 0 };

	if (span->collection != keys->collection)
		forget_keys(keys);
	keys->collection = span->collection;
	if (span->keys && !history_read_keys(follow->history, &now, IGNORE_ERROR)) {
		int64_t time = follow->boot + (int64_t)span->now - follow->lag;
		bool first = !keys->totals.model;

		counts_advance(&now, &keys->totals);
		counts_filter(&now, is_key_that_ran, NULL);
		if (first)
			keys->since = time - time % follow->step;
		else
			counts_add_scopes(&keys->growth, &now);
	}
	counts_free(&now);
}

static int deliver(const struct interval *interval, void *context, struct error *err)
{
	struct follow *follow = context;
	struct key_history *keys = &follow->keys;
	struct interval both = { interval->span, .reading.nr_parts = 1 };
	int result;

	follow->cursor = interval->span.to - follow->boot;
	if (!keys->totals.model || interval->span.from < keys->since)
		return follow->sink->interval(interval, follow->sink->context, err);
	counts_add(both.reading.part, interval->reading.part);
	counts_add_scopes(both.reading.part, &keys->growth);
	both.reading.part->keys = keys->totals.keys;
	counts_free(&keys->growth);
	result = follow->sink->interval(&both, follow->sink->context, err);
	reading_free(&both.reading);
	return result;
}

/* The first start of an interval from @time on. */
static int64_t next_start(const struct follow *follow, int64_t time)
{
	int64_t origin = follow->to_record ? -follow->boot : follow->cursor;

	return origin + roundup(MAX(time, follow->cursor) - origin, follow->step);
}

static int no_history(struct error *err)
{
	fail(err, ENODATA, "the running collection keeps no history to follow");
	return remedy(err, "Run 'tmactl stop', and start it without '--history 0'.");
}

/* A recorder outlasts a collection that has no history, and goes on with the next. */
static int look(struct follow *follow, struct history_span *span, struct error *err)
{
	if (history_span(follow->history, span, err))
		return -1;
	when_follow_epoch(&follow->boot, CLOCK_BOOTTIME);
	follow->source.paused = !span->running;
	return span->kept || follow->to_record ? 0 : no_history(err);
}

/* When the module's clock, which read @now, will have passed @time. */
static void schedule(struct follow *follow, int64_t time, uint64_t now)
{
	follow->source.due = clock_now() + MAX(time + follow->lag - (int64_t)now, 0);
}

static int drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct follow *follow = (struct follow *)source;
	struct history_span span;
	int64_t steps, to;

	if (look(follow, &span, err))
		return -1;
	follow->cursor = next_start(follow, (int64_t)span.from);
	steps = MIN((int64_t)span.now - follow->lag, follow->end + follow->step - 1);
	steps = MAX(steps - follow->cursor, 0) / follow->step;
	to = follow->cursor + steps * follow->step;
	schedule(follow, to + follow->step, span.now);
	notes_free(&source->notes);
	history_note_state(follow->history, &source->notes);
	if (follow->to_record && (steps || !last))
		read_keys(follow, &span);
	follow->sink = sink;
	/* If the collection was just replaced, the next drain moves on to the new one. */
	if (history_walk(follow->history, follow->cursor, to, follow->step, follow->boot, deliver,
			 follow, err))
		return err->code == ESTALE ? 1 : -1;
	follow->cursor = to;
	return to < follow->end;
}

static void close_follow(struct source *source)
{
	struct follow *follow = (struct follow *)source;
	struct history_span span;

	if (source->started && follow->history &&
	    !history_span(follow->history, &span, IGNORE_ERROR) &&
	    span.collection == follow->collection)
		standing_order(TMA_CMD_STOP, IGNORE_ERROR);
	forget_keys(&follow->keys);
	history_close(follow->history);
	free(follow);
}

static int start_if_none(struct follow *follow, const struct source_spec *spec, struct error *err)
{
	struct standing standing;
	const struct collection *collection = &standing.status.standing;
	int result = standing_open(&standing, err);
	/* As elsewhere, the module is loaded only for what perf cannot do. */
	bool load = result && err->code == ENOPKG &&
		    (spec->collector == COLLECTOR_MODULE || spec->counts->by);

	if (!result && collection->exists && collection->state != TMA_STATE_STOPPED) {
		result = collection->history_s ? 0 : no_history(err);
	} else if (!result || load) {
		result = standing_start(&spec->target.cpus, spec->counts, TMA_DEFAULT_HISTORY_S,
					err);
		follow->source.started = !result;
	}
	standing_close(&standing);
	return result;
}

static int begin(struct follow *follow, const struct source_spec *spec, struct error *err)
{
	struct history_span span;
	int64_t first;

	if (spec->if_none == IF_NONE_START && start_if_none(follow, spec, err))
		return -1;
	follow->history = history_open(err);
	if (!follow->history || look(follow, &span, err))
		return -1;
	if (spec->if_none == IF_NONE_MEASURE && !span.running)
		return fail(err, ENOENT, "no collection is running");
	follow->collection = span.collection;
	follow->cursor = (int64_t)span.now;
	first = next_start(follow, 0);
	follow->end = spec->for_ns ? first + (int64_t)spec->for_ns : TIME_MAX;
	follow->cursor = first - (int64_t)spec->when.last_ns;
	if (spec->resume)
		follow->cursor = MIN(first, MAX(spec->resume - follow->boot, 0));
	/* A recorder needs the keys' totals as its first second begins. */
	schedule(follow, follow->to_record ? first : first + follow->step, span.now);
	return 0;
}

struct source *follow_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_follow };
	struct follow *follow = xcalloc(1, sizeof(*follow));

	follow->source = (struct source){ .ops = &ops, .standing = true };
	follow->to_record = spec->to_record;
	follow->step = (int64_t)spec->step_ns;
	follow->lag = spec->to_record ? RECORDING_LAG : 0;
	if (!begin(follow, spec, err))
		return &follow->source;
	source_close(&follow->source);
	return NULL;
}
