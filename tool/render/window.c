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

static char *command_line(const struct period *period)
{
	json_t *words = json_object_get(period->description, "command"), *word;
	struct draft draft;
	char *line;
	size_t i;

	draft_begin(&draft);
	json_array_foreach(words, i, word)
		fprintf(draft.out, "%s%s", i ? " " : "", json_string_value(word) ?: "");
	fclose(draft.out);
	line = words_ascii(draft.size ? draft.text : "a command");
	if (strlen(line) > MAX_COMMAND)
		memcpy(line + MAX_COMMAND - strlen("..."), "...", sizeof("..."));
	free(draft.text);
	return line;
}

char *period_title(const struct period *period)
{
	char times[2 * WHEN_SIZE], *command, *title;

	if (!period->nr_runs)
		return xstrdup(when_span(period->window, times));
	command = command_line(period);
	title = xasprintf("%s, %zu run%s", command, period->nr_runs,
			  period->nr_runs == 1 ? "" : "s");
	free(command);
	return title;
}

static void say_times(struct screen *screen, const struct period *period)
{
	struct spread elapsed = { 0 }, user = { 0 }, system = { 0 };
	char *texts[3], error[32] = "";

	for (size_t i = 0; i < period->nr_runs; i++) {
		spread_add(&elapsed, (double)period->runs[i].elapsed_ns / 1e9);
		spread_add(&user, (double)period->runs[i].user_ns / 1e9);
		spread_add(&system, (double)period->runs[i].system_ns / 1e9);
	}
	if (period->nr_runs > 1 && elapsed.mean > 0)
		snprintf(error, sizeof(error), " +-%.1f%% a run",
			 100 * spread_error(&elapsed) / elapsed.mean);
	texts[0] = words_elapsed(elapsed.mean);
	texts[1] = words_elapsed(user.mean);
	texts[2] = words_elapsed(system.mean);
	say(screen, "Time", "%s%s (user %s, system %s)", texts[0], error, texts[1], texts[2]);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
}

static void say_runs(struct screen *screen, const struct period *period)
{
	int status = period->runs[period->nr_runs - 1].status;
	char *title = period_title(period);

	if (status)
		say(screen, "Command", "%s; it failed with status %d", title, status);
	else
		say(screen, "Command", "%s", title);
	say_times(screen, period);
	free(title);
}

static void say_when(struct screen *screen, const struct period *period)
{
	const char *offset = description_text(period->description, "utc_offset");
	const char *host = description_text(period->description, "host");
	char times[2 * WHEN_SIZE], here[WHEN_SIZE], *name, *zone;

	when_span(period->window, times);
	if (!host || !offset) {
		say(screen, "When", "%s", times);
		return;
	}
	name = words_ascii(host);
	zone = words_ascii(offset);
	if (strcmp(offset, when_offset(period->window.to, here)) != 0)
		say(screen, "When", "%s, on %.64s, whose own zone was UTC%.6s", times, name, zone);
	else
		say(screen, "When", "%s, on %.64s", times, name);
	free(name);
	free(zone);
}

static int column_of(const struct period *period, int64_t time)
{
	double share = (double)(time - period->window.from) /
		       (double)(period->window.to - period->window.from);

	return (int)fmin(fmax(round(share * STRIP), 0), STRIP);
}

/* The shortest gap gets a column. */
static void draw_strip(struct screen *screen, const struct period *period)
{
	char strip[STRIP + 1] = "";
	double missing = 0;
	char *time;

	memset(strip, '#', STRIP);
	for (size_t i = 0; i < period->gaps.nr; i++) {
		struct span gap = period->gaps.at[i];
		int from = (int)fmin(column_of(period, gap.from), STRIP - 1);

		memset(strip + from, '.', (int)fmax(column_of(period, gap.to) - from, 1));
		missing += span_seconds(gap);
	}
	time = words_duration(missing);
	say(screen, "Gaps", "%zu, with no data for %s (%.0f%% of the time):", period->gaps.nr, time,
	    100 * missing / span_seconds(period->window));
	screen_text(screen, RANK_NOTE, INK_PLAIN, "Gaps", "[%s]", strip);
	free(time);
}

static void say_gaps(struct screen *screen, const struct period *period, bool all)
{
	size_t shown = all || period->gaps.nr <= FEW_GAPS ? period->gaps.nr : FEW_GAPS - 1;
	char from[WHEN_SIZE], to[WHEN_SIZE];

	draw_strip(screen, period);
	for (size_t i = 0; i < shown; i++) {
		struct span gap = period->gaps.at[i];

		say(screen, "Gaps", "%s to %s", when_clock(gap.from, period->window.from, from),
		    when_clock(gap.to, gap.from, to));
	}
	if (shown < period->gaps.nr)
		say(screen, "Gaps", "and %zu more, which --all lists", period->gaps.nr - shown);
}

void section_period(struct screen *screen, const struct period *period, bool all)
{
	if (period->nr_runs)
		say_runs(screen, period);
	else
		say_when(screen, period);
	if (period->gaps.nr)
		say_gaps(screen, period, all);
}

static json_t *span_json(struct span span)
{
	char from[WHEN_SIZE], to[WHEN_SIZE];

	return json_pack("{s:s, s:s, s:f}", "from", when_iso(span.from, from), "to",
			 when_iso(span.to, to), "seconds", span_seconds(span));
}

static json_t *runs_json(const struct period *period)
{
	json_t *runs = period->nr_runs ? json_array() : NULL;

	for (size_t i = 0; i < period->nr_runs; i++) {
		const struct run *run = &period->runs[i];

		json_array_append_new(runs, json_pack("{s:f, s:f, s:f, s:i}", "seconds",
						      (double)run->elapsed_ns / 1e9, "user_seconds",
						      (double)run->user_ns / 1e9, "system_seconds",
						      (double)run->system_ns / 1e9, "status",
						      run->status));
	}
	return runs;
}

json_t *period_json(const struct period *period)
{
	json_t *window = span_json(period->window), *gaps = json_array();
	char zone[WHEN_SIZE];

	for (size_t i = 0; i < period->gaps.nr; i++)
		json_array_append_new(gaps, span_json(period->gaps.at[i]));
	json_object_set_new(window, "time_zone", json_string(when_zone(period->window.to, zone)));
	json_object_set_new(window, "gaps", gaps);
	return json_pack("{s:o, s:s*, s:O*, s:o*}", "window", window, "host",
			 description_text(period->description, "host"), "command",
			 json_object_get(period->description, "command"), "runs",
			 runs_json(period));
}
