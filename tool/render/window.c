// SPDX-License-Identifier: GPL-2.0
/* The lines above a report of the past, and their counterpart in JSON. */
#include "render/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/words.h"
#include "source/recording/description.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/file.h"
#include "util/noise.h"

#define STRIP 60
#define FEW_GAPS 3
#define MAX_COMMAND 56

#define say(screen, label, ...) screen_text(screen, RANK_ALWAYS, INK_PLAIN, label, __VA_ARGS__)

char *words_count(double count)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T", " P", " E" };
	size_t step = 0;

	for (; count >= 999.95 && step + 1 < ARRAY_SIZE(prefixes); step++)
		count /= 1000;
	return xasprintf("%.4g%s", count, prefixes[step]);
}

char *words_elapsed(double seconds)
{
	if (seconds >= 9999.5)
		return xasprintf("%.0f s", seconds);
	return seconds < 0.99995 ? xasprintf("%.4g ms", seconds * 1000) :
				   xasprintf("%#.4g s", seconds);
}

static char *command_line(const struct window_sum *window)
{
	json_t *words = json_object_get(window->description, "command"), *word;
	struct atomic_file text_file;
	char *line;
	size_t i;

	atomic_file_begin(&text_file);
	json_array_foreach(words, i, word)
		fprintf(text_file.out, "%s%s", i ? " " : "", json_string_value(word) ?: "");
	fclose(text_file.out);
	line = escape_ascii(text_file.size ? text_file.text : "a command");
	if (strlen(line) > MAX_COMMAND)
		memcpy(line + MAX_COMMAND - strlen("..."), "...", sizeof("..."));
	free(text_file.text);
	return line;
}

char *window_title(const struct window_sum *window)
{
	char times[2 * WHEN_SIZE], *command, *title;

	if (!window->nr_runs)
		return xstrdup(when_span(window->span, times));
	command = command_line(window);
	title = xasprintf("%s, %zu run%s", command, window->nr_runs,
			  window->nr_runs == 1 ? "" : "s");
	free(command);
	return title;
}

static void say_times(struct screen *screen, const struct window_sum *window)
{
	struct spread elapsed = { 0 }, user = { 0 }, system = { 0 };
	char *texts[3], error[32] = "";

	for (size_t i = 0; i < window->nr_runs; i++) {
		spread_add(&elapsed, (double)window->runs[i].elapsed_ns / 1e9);
		spread_add(&user, (double)window->runs[i].user_ns / 1e9);
		spread_add(&system, (double)window->runs[i].system_ns / 1e9);
	}
	if (window->nr_runs > 1 && elapsed.mean > 0)
		snprintf(error, sizeof(error), " +-%.1f%% a run",
			 100 * spread_error(&elapsed) / elapsed.mean);
	texts[0] = words_elapsed(elapsed.mean);
	texts[1] = words_elapsed(user.mean);
	texts[2] = words_elapsed(system.mean);
	say(screen, "Time", "%s%s (user %s, system %s)", texts[0], error, texts[1], texts[2]);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
}

static void say_runs(struct screen *screen, const struct window_sum *window)
{
	int status = window->runs[window->nr_runs - 1].status;
	char *title = window_title(window);

	if (status)
		say(screen, "Command", "%s; it failed with status %d", title, status);
	else
		say(screen, "Command", "%s", title);
	say_times(screen, window);
	free(title);
}

static void say_when(struct screen *screen, const struct window_sum *window)
{
	const char *offset = description_text(window->description, "utc_offset");
	const char *host = description_text(window->description, "host");
	char times[2 * WHEN_SIZE], here[WHEN_SIZE], *name, *zone;

	when_span(window->span, times);
	if (!host || !offset) {
		say(screen, "When", "%s", times);
		return;
	}
	name = escape_ascii(host);
	zone = escape_ascii(offset);
	if (strcmp(offset, when_offset(window->span.to, here)) != 0)
		say(screen, "When", "%s, on %.64s, whose own zone was UTC%.6s", times, name, zone);
	else
		say(screen, "When", "%s, on %.64s", times, name);
	free(name);
	free(zone);
}

static int column_of(const struct window_sum *window, int64_t time)
{
	double share =
		(double)(time - window->span.from) / (double)(window->span.to - window->span.from);

	return (int)fmin(fmax(round(share * STRIP), 0), STRIP);
}

/* The shortest gap gets a column. */
static void draw_strip(struct screen *screen, const struct window_sum *window)
{
	char strip[STRIP + 1] = "";
	double missing = 0;
	char *time;

	memset(strip, '#', STRIP);
	for (size_t i = 0; i < window->gaps.nr; i++) {
		struct span gap = window->gaps.at[i];
		int from = (int)fmin(column_of(window, gap.from), STRIP - 1);

		memset(strip + from, '.', (int)fmax(column_of(window, gap.to) - from, 1));
		missing += span_seconds(gap);
	}
	time = words_duration(missing);
	say(screen, "Gaps", "%zu, with no data for %s (%.0f%% of the time):", window->gaps.nr, time,
	    100 * missing / span_seconds(window->span));
	screen_text(screen, RANK_NOTE, INK_PLAIN, "Gaps", "[%s]", strip);
	free(time);
}

static void say_gaps(struct screen *screen, const struct window_sum *window, bool all)
{
	size_t shown = all || window->gaps.nr <= FEW_GAPS ? window->gaps.nr : FEW_GAPS - 1;
	char from[WHEN_SIZE], to[WHEN_SIZE];

	draw_strip(screen, window);
	for (size_t i = 0; i < shown; i++) {
		struct span gap = window->gaps.at[i];

		say(screen, "Gaps", "%s to %s", when_clock(gap.from, window->span.from, from),
		    when_clock(gap.to, gap.from, to));
	}
	if (shown < window->gaps.nr)
		say(screen, "Gaps", "and %zu more, which --all lists", window->gaps.nr - shown);
}

void section_window(struct screen *screen, const struct window_sum *window, bool all)
{
	if (window->nr_runs)
		say_runs(screen, window);
	else
		say_when(screen, window);
	if (window->gaps.nr)
		say_gaps(screen, window, all);
}

static json_t *span_json(struct span span)
{
	char from[WHEN_SIZE], to[WHEN_SIZE];

	return json_pack("{s:s, s:s, s:f}", "from", when_iso(span.from, from), "to",
			 when_iso(span.to, to), "seconds", span_seconds(span));
}

static json_t *runs_json(const struct window_sum *window)
{
	json_t *runs = window->nr_runs ? json_array() : NULL;

	for (size_t i = 0; i < window->nr_runs; i++) {
		const struct run *run = &window->runs[i];

		json_array_append_new(runs, json_pack("{s:f, s:f, s:f, s:i}", "seconds",
						      (double)run->elapsed_ns / 1e9, "user_seconds",
						      (double)run->user_ns / 1e9, "system_seconds",
						      (double)run->system_ns / 1e9, "status",
						      run->status));
	}
	return runs;
}

json_t *window_json(const struct window_sum *window)
{
	json_t *times = span_json(window->span), *gaps = json_array();
	char zone[WHEN_SIZE];

	for (size_t i = 0; i < window->gaps.nr; i++)
		json_array_append_new(gaps, span_json(window->gaps.at[i]));
	json_object_set_new(times, "time_zone", json_string(when_zone(window->span.to, zone)));
	json_object_set_new(times, "gaps", gaps);
	return json_pack("{s:o, s:s*, s:O*, s:o*}", "window", times, "host",
			 description_text(window->description, "host"), "command",
			 json_object_get(window->description, "command"), "runs",
			 runs_json(window));
}
