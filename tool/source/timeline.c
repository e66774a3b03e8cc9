// SPDX-License-Identifier: GPL-2.0
/* Joins recordings and the module's history into one walk. */
#include "source/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/module/history.h"
#include "source/recording/description.h"
#include "source/recording/directory.h"
#include "source/recording/reader.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/escape.h"

#define SECOND ((int64_t)NS_PER_S)
#define MAX_COMPLAINTS 4
#define NUMBER_DIGITS 6

struct timeline {
	struct source source;
	const char *path;
	enum key_kind keys;
	bool whole; /* no time was asked for */
	struct paths files;
	struct reader *reader;
	struct history *history; /* NULL if the module has none to give */
	int64_t boot;		 /* when its clock read 0 */
	struct span held;	 /* by the history */
	struct span known;	 /* around that and the files */
	struct error refusal;	 /* the last, of a file or of the module */
	json_t *host;		 /* a description of the one host whose intervals are wanted */

	/* Of the walk: */
	const struct sink *sink;
	bool delivered;
	json_t *other_host; /* the last that was left out */
	struct span seen;
	double unsplit;	 /* nanoseconds that are there, but not by the keys that are wanted */
	int64_t reached; /* 0 before the first interval */
	int result;	 /* the sink's last */
};

static void complain(struct timeline *timeline, const char *text)
{
	char *safe = escape_ascii(text);

	if (timeline->source.notes.nr < MAX_COMPLAINTS)
		notes_add(&timeline->source.notes, "%s", safe);
	else
		notes_add(&timeline->source.notes, "More could not be read.");
	free(safe);
}

/* One bad file must not hide the others. One that was rotated away meanwhile is no loss. */
static void leave_out(struct timeline *timeline, const struct error *why)
{
	char *text = xasprintf("Left out: %s.", why->message);

	if (why->code != ENOENT) {
		complain(timeline, text);
		timeline->refusal = *why;
	}
	free(text);
}

static void widen(struct span *span, struct span more)
{
	span->from = MIN(span->from, more.from);
	span->to = MAX(span->to, more.to);
}

static void scan_files(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->files.nr; i++) {
		struct error why;
		struct span span;

		if (!reader_span(timeline->reader, timeline->files.at[i], &span, &why))
			widen(&timeline->known, span);
		else
			leave_out(timeline, &why);
	}
}

/* The recorder numbers its files, since a later one can have earlier times. */
static bool is_numbered(const char *path)
{
	return strspn(basename(path), "0123456789") >= NUMBER_DIGITS;
}

static int open_files(struct timeline *timeline, const struct when *when, struct error *err)
{
	const struct paths *files = &timeline->files;
	struct tail tail;

	if (recording_dir_list(timeline->path, &timeline->files, err))
		return -1;
	tail = reader_tail(timeline->reader, files->at, files->nr);
	timeline->host = json_incref(reader_description(timeline->reader));
	reader_use_clock(timeline->reader, &tail.boot);
	scan_files(timeline);
	if (!tail.end || when->at || !is_numbered(files->at[files->nr - 1]))
		tail.end = timeline->known.to;
	if (tail.end)
		return when_window(when, tail.end, &timeline->source.window, err);
	if (timeline->refusal.status) {
		*err = timeline->refusal;
		return -1;
	}
	if (timeline->files.nr)
		return fail(err, ENODATA, "%.300s is cut off before its first complete interval",
			    timeline->path);
	fail(err, ENODATA, "there is no recording in %.300s", timeline->path);
	return remedy(err, "'tmactl record --dir DIR' makes them; their names end in .tma.");
}

static void open_history(struct timeline *timeline)
{
	struct history_span span;
	struct error why;

	timeline->history = history_open(&why);
	if (timeline->history && !history_span(timeline->history, &span, &why)) {
		timeline->boot = when_booted();
		timeline->held = (struct span){ timeline->boot + (int64_t)span.from,
						timeline->boot + (int64_t)span.now };
		widen(&timeline->known, timeline->held);
		return;
	}
	history_close(timeline->history);
	timeline->history = NULL;
	if (why.code != ENOPKG)
		leave_out(timeline, &why);
	timeline->refusal = why;
}

static int open_host(struct timeline *timeline, const struct when *when, struct error *err)
{
	int64_t now = when_now() / SECOND * SECOND;
	bool bounded = when->at || when->last_ns;
	struct boot boot = boot_now();
	struct error why;

	if (when_window(when, now, &timeline->source.window, err))
		return -1;
	if (timeline->source.window.from >= now) {
		char text[2 * WHEN_SIZE];

		return fail(err, ENODATA, "%s has not passed yet",
			    when_span(timeline->source.window, text));
	}
	timeline->source.window.to = MIN(timeline->source.window.to, now);
	if (!timeline->keys)
		open_history(timeline);
	if (timeline->history && (!bounded || timeline->held.from <= timeline->source.window.from))
		return 0;
	if (recording_dir_list(RECORDING_DIR_DEFAULT, &timeline->files, &why))
		leave_out(timeline, &why);
	timeline->host = description_origin(NULL);
	reader_use_clock(timeline->reader, &boot);
	scan_files(timeline);
	return 0;
}

/* A host can be given another name, but two never share a boot. */
static bool is_same_host(const json_t *one, const json_t *other)
{
	const char *name = description_text(one, "host"),
		   *other_name = description_text(other, "host");
	struct boot boot, other_boot;

	if (!name || !other_name || !strcmp(name, other_name))
		return true;
	boot = boot_of(one);
	other_boot = boot_of(other);
	return boot_is(&boot, &other_boot);
}

static int pass_interval(const struct interval *interval, void *context, struct error *err)
{
	struct timeline *timeline = context;
	double length = (double)(interval->span.to - interval->span.from);

	if (interval->repeats && !timeline->keys)
		return 0;
	if (!interval->run && !is_same_host(interval->description, timeline->host)) {
		json_decref(timeline->other_host);
		timeline->other_host = json_incref(interval->description);
		return 0;
	}
	widen(&timeline->seen, interval->span);
	timeline->reached = MAX(timeline->reached, MAX(interval->span.to, 1));
	if (timeline->keys && interval->reading.part->keys != timeline->keys) {
		timeline->unsplit += interval->repeats ? 0 : length;
		return 0;
	}
	timeline->unsplit -= interval->repeats ? length : 0;
	timeline->delivered = true;
	return timeline->result = timeline->sink->interval(interval, timeline->sink->context, err);
}

static void mention_damage(struct timeline *timeline, const char *path)
{
	struct damage damage = reader_damage(timeline->reader);
	const char *name = basename(path);
	char *text;

	if (!damage.bytes)
		return;
	if (damage.only_at_end)
		text = xasprintf("%s is cut short or damaged in its last %" PRIu64
				 " bytes. All before them is used.",
				 name, damage.bytes);
	else
		text = xasprintf("%s is damaged from byte %" PRIu64 ": %" PRIu64
				 " bytes are left out, and the rest is used.",
				 name, damage.first, damage.bytes);
	complain(timeline, text);
	free(text);
	fail(&timeline->refusal, EBADMSG,
	     "%.300s is damaged, and no interval of that time is whole", path);
}

static bool summary_serves(struct span span, void *source)
{
	return span.to - span.from <= ((const struct source *)source)->grain;
}

static int walk_files(struct timeline *timeline, struct error *err)
{
	for (size_t i = 0; i < timeline->files.nr && !timeline->result; i++) {
		const char *path = timeline->files.at[i];

		if (!reader_walk(timeline->reader, path, timeline->source.window, pass_interval,
				 timeline, err))
			mention_damage(timeline, path);
		else if (!timeline->result)
			leave_out(timeline, err);
	}
	return timeline->result;
}

static int walk_history(struct timeline *timeline, struct error *err)
{
	int64_t from =
		MAX(MAX(timeline->source.window.from, timeline->held.from), timeline->reached);
	int64_t to = MIN(timeline->source.window.to, timeline->held.to);

	from = roundup(from, SECOND);
	if (!timeline->history || from >= to)
		return 0;
	return history_walk(timeline->history, from - timeline->boot, to - timeline->boot, SECOND,
			    timeline->boot, pass_interval, timeline, err);
}

/* If only another host has anything of that time, that is the one. */
static int walk(struct timeline *timeline, struct error *err)
{
	if (walk_files(timeline, err) || walk_history(timeline, err))
		return -1;
	if (timeline->reached || !timeline->other_host)
		return 0;
	json_decref(timeline->host);
	timeline->host = timeline->other_host;
	timeline->other_host = NULL;
	return walk_files(timeline, err);
}

static void mention_host_and_clock(struct timeline *timeline)
{
	int64_t step = reader_step(timeline->reader);

	if (timeline->other_host) {
		AUTO_FREE char *text = xasprintf(
			"Only the host %.64s is shown. The recordings of %.64s are left out: name "
			"one of its files, or give each host a directory.",
			description_text(timeline->host, "host"),
			description_text(timeline->other_host, "host"));

		complain(timeline, text);
		if (timeline->whole)
			timeline->source.window = timeline->seen;
	}
	if (step)
		notes_add(
			&timeline->source.notes,
			"The clock has been set %s by %.1f s since some of this was recorded. All "
			"times are by the later clock.",
			step > 0 ? "forward" : "back", (double)llabs(step) / 1e9);
}

static int found_nothing(const struct timeline *timeline, struct error *err)
{
	static const char *const keep = "'tmactl record' keeps history for longer.";
	char asked[2 * WHEN_SIZE], known[2 * WHEN_SIZE];

	if (timeline->refusal.status && (timeline->path || !timeline->known.to)) {
		*err = timeline->refusal;
		return -1;
	}
	if (!timeline->known.to) {
		fail(err, ENODATA, "the module keeps no history of cgroups and processes");
		return remedy(err, "Leave out --at and --last, or have 'tmactl record' keep one.");
	}
	fail(err, ENODATA, "nothing was recorded from %s",
	     when_span(timeline->source.window, asked));
	return remedy(err, "What there is lies within %s.%s%s", when_span(timeline->known, known),
		      timeline->files.nr ? "" : " ", timeline->files.nr ? "" : keep);
}

static int drain(struct source *source, bool last __attribute__((unused)), const struct sink *sink,
		 struct error *err)
{
	struct timeline *timeline = (struct timeline *)source;
	const char *kind = key_kind_names[timeline->keys];

	timeline->sink = sink;
	if (source->grain)
		reader_use_summaries(timeline->reader, summary_serves, source);
	if (!timeline->keys)
		reader_skip_names(timeline->reader);
	if (walk(timeline, err))
		return -1;
	mention_host_and_clock(timeline);
	if (timeline->unsplit >= SECOND)
		notes_add(
			&source->notes,
			"%.0f s were recorded for CPUs alone: the recorder was not running then, or the collection did not count for each %s.",
			timeline->unsplit / SECOND, kind);
	if (timeline->delivered)
		return 0;
	if (!timeline->reached)
		return found_nothing(timeline, err);
	fail(err, ENOKEY, "what was recorded is not split by %s", kind);
	return remedy(err, "'tmactl record --by %s' splits it so.", kind);
}

static void close_timeline(struct source *source)
{
	struct timeline *timeline = (struct timeline *)source;

	paths_free(&timeline->files);
	json_decref(timeline->host);
	json_decref(timeline->other_host);
	reader_free(timeline->reader);
	history_close(timeline->history);
	free(timeline);
}

struct source *timeline_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_timeline };
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	const struct when *when = &spec->when;

	timeline->source.ops = &ops;
	timeline->source.recorded = true;
	timeline->path = spec->path;
	timeline->keys = spec->keys;
	timeline->reader = reader_new();
	timeline->whole = !when->at && !when->last_ns;
	timeline->known = timeline->seen = (struct span){ TIME_MAX, 0 };
	if (spec->path ? open_files(timeline, when, err) : open_host(timeline, when, err)) {
		source_close(&timeline->source);
		return NULL;
	}
	if (timeline->whole && timeline->known.to)
		timeline->source.window = timeline->known;
	return &timeline->source;
}
