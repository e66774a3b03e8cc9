// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the module's history with a cursor; that takes no lease. A reader that was held up gets
 * the intervals that it missed, as far as history has them.
 */
#include "source/module/follow.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common/gaps.h"
#include "source/module/changes.h"
#include "source/module/follow_traffic.h"
#include "source/module/key_growth.h"
#include "source/module/standing.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"

/* A slice that ended within a second is in the history this much later at most. */
#define RECORDING_LAG ((int64_t)(20 * NS_PER_MS))
/* Keys and traffic that are read this much after an interval's end are no longer that interval's.
 */
#define KEYS_LATE ((int64_t)(150 * NS_PER_MS))

struct follow {
	struct source source;
	struct history *history;  /* NULL while a recorder waits for the module */
	struct history_span span; /* at the last look */
	bool to_record;
	bool keys_alone; /* its intervals are the keys' growth from one drain to the next */
	struct standing_options own; /* of the collection that it started, */
	uint64_t own_collection;     /* which is this one */
	int64_t step, lag, boot;
	int64_t cursor, end; /* by the module's clock, which nobody can set */
	int64_t reached;     /* the end of the last interval; 0 before the first */
	struct key_growth keys;
	bool with_traffic;
	struct follow_traffic traffic;
	struct notes news; /* for the next interval */

	/* Of the drain at hand. */
	const struct sink *sink;
	bool sink_failed;
	struct interval growth; /* without a part once it has been passed on */
};

static int pass_on(struct follow *follow, struct interval *interval, struct error *err)
{
	interval->booted = follow->boot;
	notes_add_all(&interval->reading.part->notes, &follow->news);
	if (!interval->repeats)
		notes_free(&follow->news);
	follow->sink_failed = follow->sink->interval(interval, follow->sink->context, err);
	reading_free(&interval->reading);
	return -follow->sink_failed;
}

static bool is_key(const struct scope_counts *scope, const void *unused __attribute__((unused)))
{
	return scope->of.name;
}

/* A live view reads whenever it likes, and wants the latest. */
static struct traffic take_traffic(struct follow *follow, struct span span)
{
	return follow_traffic_take(&follow->traffic, span, follow->lag,
				   follow->to_record ? KEYS_LATE : follow->step);
}

static int deliver(const struct interval *interval, void *context, struct error *err)
{
	struct follow *follow = context;
	struct span span = { interval->span.from - follow->boot, interval->span.to - follow->boot };
	struct counts *growth = follow->growth.reading.part;
	bool has_keys = follow->growth.reading.nr_parts &&
			!memcmp(&span, &follow->growth.span, sizeof(span));
	struct interval copy = { interval->span, .reading.nr_parts = 1 };

	/* A recording shows its gaps by its times. */
	if (!follow->to_record && follow->reached && span.from > follow->reached)
		notes_add(&follow->news, "There is no data for the %.1f s before this interval.",
			  (double)(span.from - follow->reached) / 1e9);
	follow->reached = follow->cursor = span.to;
	if (!has_keys && !follow->news.nr) {
		copy.reading = interval->reading;
		copy.reading.part->traffic = take_traffic(follow, span);
		copy.booted = follow->boot;
		follow->sink_failed = follow->sink->interval(&copy, follow->sink->context, err);
		return -follow->sink_failed;
	}
	counts_add(copy.reading.part, interval->reading.part);
	copy.reading.part->traffic = take_traffic(follow, span);
	if (has_keys) {
		counts_filter(growth, is_key, NULL);
		counts_move_scopes(copy.reading.part, growth);
		copy.reading.part->keys = growth->keys;
		reading_free(&follow->growth.reading);
	}
	return pass_on(follow, &copy, err);
}

/* As an interval of its own, since it is not the growth of just one of history's. */
static int deliver_growth(struct follow *follow, struct error *err)
{
	struct interval *growth = &follow->growth;

	if (!growth->reading.nr_parts || !(counts_longest_held(growth->reading.part) > 0))
		return 0;
	if (follow->keys_alone)
		growth->reading.part->traffic = take_traffic(follow, growth->span);
	growth->span.from += follow->boot;
	growth->span.to += follow->boot;
	growth->repeats = !follow->keys_alone;
	if (follow->keys_alone)
		counts_note_keys(growth->reading.part);
	return pass_on(follow, growth, err);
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
	return remedy(err, "'tmactl start --replace --history 5m' gives it one.");
}

/* A recorder outlasts a collection that has no history, and goes on with the next. */
static int look(struct follow *follow, struct error *err)
{
	struct history_span before = follow->span;

	if (history_span(follow->history, &follow->span, err))
		return -1;
	when_follow_epoch(&follow->boot, CLOCK_BOOTTIME);
	if (follow->with_traffic)
		follow_traffic_read(&follow->traffic, &follow->span);
	follow->source.paused = !follow->span.running;
	follow->lag = follow->keys_alone ?
			      0 :
			      MAX((int64_t)follow->span.lag, follow->to_record ? RECORDING_LAG : 0);
	follow->source.lent = follow->span.lent;
	if (before.collection && follow->to_record)
		changes_tell(&before, &follow->span, &follow->news);
	follow->source.replans += before.collection && before.collection != follow->span.collection;
	if (follow->keys_alone && before.collection && before.keys != follow->span.keys)
		return fail(err, ENOKEY, "the collection no longer counts for each %s",
			    key_kind_names[before.keys]);
	return follow->span.kept || follow->to_record || follow->keys_alone ? 0 : no_history(err);
}

/* When the module's clock will have passed @time. */
static void schedule(struct follow *follow, int64_t time)
{
	follow->source.due = clock_now() + MAX(time + follow->lag - (int64_t)follow->span.now, 0);
}

/* After the clock was set, the first interval is longer, so as to end on a whole second again. */
static int walk(struct follow *follow, int64_t to, struct error *err)
{
	int64_t from = follow->cursor, first_end = next_start(follow, 0) + follow->step;

	if (to < first_end)
		return 0;
	if (first_end - from != follow->step) {
		if (history_walk(follow->history, from, first_end, first_end - from, follow->boot,
				 deliver, follow, err))
			return -1;
		from = first_end;
	}
	if (history_walk(follow->history, from, to, follow->step, follow->boot, deliver, follow,
			 err))
		return -1;
	follow->cursor = to;
	return 0;
}

static int drain_history(struct follow *follow, bool last, struct error *err)
{
	int64_t now = (int64_t)follow->span.now, from, steps, to;

	if ((int64_t)follow->span.from > follow->cursor)
		follow->cursor = next_start(follow, (int64_t)follow->span.from);
	from = next_start(follow, 0);
	steps = MIN(now - follow->lag, follow->end + follow->step - 1);
	steps = MAX(steps - from, 0) / follow->step;
	to = from + steps * follow->step;
	schedule(follow, to + follow->step);
	if (follow->to_record && follow->span.has_room && (steps || !last))
		key_growth_read(&follow->keys, &follow->span,
				now >= to && now - to < KEYS_LATE ? to : now, &follow->growth);
	return walk(follow, to, err) ?: deliver_growth(follow, err) ?: to < follow->end;
}

static int drain_keys(struct follow *follow, struct error *err)
{
	int64_t now = (int64_t)follow->span.now;

	schedule(follow, now + follow->step);
	key_growth_read(&follow->keys, &follow->span, now, &follow->growth);
	return deliver_growth(follow, err) ?: 1;
}

static int start_own(struct follow *follow, struct error *err)
{
	follow->source.started = !standing_start(&follow->own, err);
	follow->own_collection = 0;
	return follow->source.started ? 0 : -1;
}

static int attach(struct follow *follow, struct error *err)
{
	follow->history = history_open(err);
	if (!follow->history || look(follow, err))
		return -1;
	follow->own_collection = follow->own_collection ?: follow->span.collection;
	return 0;
}

/* Once the module is back, a collection of the recorder's own is started again, but no other. */
static int reattach(struct follow *follow, struct error *err)
{
	if (!attach(follow, err))
		return 0;
	if (follow->history || err->code != ENOENT || !follow->source.started)
		return -1;
	if (!start_own(follow, err))
		return attach(follow, err);
	notice("%s", err->message);
	return -1;
}

static int await_module(struct follow *follow, bool was_there, const struct error *why)
{
	if (was_there)
		changes_tell_loss(module_is_loaded() && why->code != ENOENT ?
					  why->message :
					  "the module was unloaded",
				  &follow->news);
	history_close(follow->history);
	follow->history = NULL;
	follow_traffic_stop(&follow->traffic);
	follow->source.due = clock_now() + NS_PER_S;
	return (int64_t)clock_ns(CLOCK_BOOTTIME) < follow->end;
}

static int drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct follow *follow = (struct follow *)source;
	bool was_there = follow->history;
	int more = was_there ? look(follow, err) : reattach(follow, err);

	follow->sink = sink;
	follow->sink_failed = false;
	if (!more) {
		notes_free(&source->notes);
		history_note_state(follow->history, &source->notes);
		more = follow->keys_alone ? drain_keys(follow, err) :
					    drain_history(follow, last, err);
		reading_free(&follow->growth.reading);
	}
	if (more >= 0 || follow->sink_failed)
		return more;
	/* The collection was just replaced, and the next drain moves on to the new one. */
	if (err->code == ESTALE) {
		source->due = clock_now() + RECORDING_LAG;
		return 1;
	}
	return follow->to_record ? await_module(follow, was_there, err) : -1;
}

static void close_follow(struct source *source)
{
	struct follow *follow = (struct follow *)source;
	struct history_span span;

	if (source->started && follow->history &&
	    !history_span(follow->history, &span, IGNORE_ERROR) &&
	    span.collection == follow->own_collection)
		standing_order(TMA_CMD_STOP, false, IGNORE_ERROR);
	key_growth_forget(&follow->keys);
	follow_traffic_stop(&follow->traffic);
	notes_free(&follow->news);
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
		follow->own = (struct standing_options){ spec->target.cpus, *spec->counts,
							 .history_s = TMA_DEFAULT_HISTORY_S };
		result = start_own(follow, err);
	}
	standing_close(&standing);
	return result;
}

/* Keys are not kept for each CPU, so they serve only if no CPUs are to be left out. */
static int begin_keys(struct follow *follow, const struct source_spec *spec, struct error *err)
{
	struct cpuset unwanted = cpuset_minus(&follow->span.cpus, &spec->target.cpus);

	if (follow->span.keys != spec->keys ||
	    (cpuset_count(&spec->target.cpus) && cpuset_count(&unwanted)))
		return fail(err, ENOKEY, "the collection does not count those for each %s",
			    key_kind_names[spec->keys]);
	return drain_keys(follow, err) < 0 ? -1 : 0;
}

static int begin(struct follow *follow, const struct source_spec *spec, struct error *err)
{
	int64_t first;

	if ((spec->if_none == IF_NONE_START && start_if_none(follow, spec, err)) ||
	    attach(follow, err))
		return -1;
	if (spec->if_none == IF_NONE_MEASURE && !follow->span.running)
		return fail(err, ENOENT, "no collection is running");
	if (follow->keys_alone)
		return begin_keys(follow, spec, err);
	follow->cursor = (int64_t)follow->span.now;
	first = next_start(follow, 0);
	follow->end = spec->for_ns ? first + (int64_t)spec->for_ns : TIME_MAX;
	follow->cursor = first - (int64_t)spec->when.last_ns;
	if (spec->resume)
		follow->cursor =
			MIN(first, MAX(spec->resume - (spec->resume_booted ?: follow->boot), 0));
	/* A recorder needs the keys' totals as its first second begins. */
	schedule(follow, follow->to_record ? first : first + follow->step);
	return 0;
}

struct source *follow_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_follow };
	struct follow *follow = xcalloc(1, sizeof(*follow));

	follow->source = (struct source){ .ops = &ops, .standing = true };
	follow->to_record = spec->to_record;
	follow->keys_alone = spec->keys;
	follow->with_traffic = spec->traffic;
	follow->boot = spec->resume_booted;
	follow->step = (int64_t)spec->step_ns;
	if (!begin(follow, spec, err))
		return &follow->source;
	source_close(&follow->source);
	return NULL;
}
