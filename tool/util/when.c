// SPDX-License-Identifier: GPL-2.0
/* Parses and prints wall-clock times, those that daylight saving skips or repeats included. */
#include "util/when.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "util/clock.h"

#define SECOND ((int64_t)NS_PER_S)
/* A smaller change in an epoch is the error of reading it, and no step of the clock. */
#define CLOCK_STEP ((int64_t)(50 * NS_PER_MS))
#define DAY (24 * 3600L)
#define LAST_SECOND (TIME_MAX / SECOND - DAY)
#define LOCAL LONG_MIN

/* A time as it was written. */
struct trend_point {
	struct tm tm;
	bool has_date, has_seconds;
	long offset; /* seconds east of UTC, or LOCAL */
};

int64_t when_now(void)
{
	return (int64_t)clock_ns(CLOCK_REALTIME);
}

/* Being preempted between the two clocks makes it too late, so the earliest is the best. */
static int64_t when_epoch(clockid_t clock)
{
	int64_t booted = TIME_MAX;

	for (int i = 0; i < 3; i++) {
		int64_t uptime = (int64_t)clock_ns(clock), now = when_now();

		booted = MIN(booted, now - uptime);
	}
	return booted;
}

int64_t when_booted(void)
{
	return when_epoch(CLOCK_BOOTTIME);
}

bool when_is_step(int64_t difference)
{
	return llabs(difference) > CLOCK_STEP;
}

void when_follow_epoch(int64_t *epoch, clockid_t clock)
{
	int64_t fresh = when_epoch(clock);

	if (when_is_step(fresh - *epoch))
		*epoch = fresh;
}

static struct tm local(time_t seconds)
{
	struct tm tm = { 0 };

	tzset();
	localtime_r(&seconds, &tm);
	return tm;
}

static bool parse_zone(const char *text, struct trend_point *point)
{
	struct tm zone = { 0 };

	text += strspn(text, " ");
	point->offset = *text ? 0 : LOCAL;
	if (!strncmp(text, "UTC", strlen("UTC")))
		text += strlen("UTC");
	if (!*text)
		return true;
	text = strptime(text, "%z", &zone);
	point->offset = zone.tm_gmtoff;
	return text && !*text && labs(point->offset) < DAY;
}

static bool parse_epoch(const char *text, struct trend_point *point)
{
	char *end;
	time_t seconds = strtol(text, &end, 10);

	point->has_date = point->has_seconds = true;
	return isdigit((unsigned char)*text) && !*end && seconds < LAST_SECOND &&
	       gmtime_r(&seconds, &point->tm);
}

/* timegm() would make the 30th of February a day in March. */
static bool is_real_date(struct tm tm)
{
	int day = tm.tm_mday;
	time_t seconds = timegm(&tm);

	return seconds >= 0 && seconds < LAST_SECOND && tm.tm_mday == day;
}

static bool parse(const char *text, struct trend_point *point)
{
	const char *rest;

	*point = (struct trend_point){ 0 };
	if (*text == '@')
		return parse_epoch(text + 1, point);
	rest = strptime(text, "%Y-%m-%d", &point->tm);
	point->has_date = rest && (*rest == ' ' || *rest == 'T');
	rest = strptime(point->has_date ? rest + 1 : text, "%H:%M", &point->tm);
	point->has_seconds = rest && *rest == ':';
	if (point->has_seconds)
		rest = strptime(rest, ":%S", &point->tm);
	if (!rest)
		return false;
	/* As our own JSON has them. */
	if (point->has_seconds && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	return parse_zone(rest, point) && (!point->has_date || is_real_date(point->tm));
}

int when_check(const char *text, struct error *err)
{
	struct trend_point point;

	if (parse(text, &point))
		return 0;
	fail_usage(err, "--at takes a time of day, not '%.100s'", text);
	return remedy(err, "Write 03:12, 03:12:30 or '2026-12-24 03:12'; Z or +01:00 may follow.");
}

/* The times at which the clock showed @point, the earlier first: none, one or two. */
static int occurrences(struct trend_point point, time_t found[2])
{
	time_t shown = timegm(&point.tm);
	int nr = 0;

	if (point.offset != LOCAL) {
		found[0] = shown - point.offset;
		return 1;
	}
	for (time_t near = shown - DAY; near <= shown + DAY; near += 2 * DAY) {
		long offset = local(near).tm_gmtoff;

		if (local(shown - offset).tm_gmtoff == offset &&
		    (!nr || found[0] != shown - offset))
			found[nr++] = shown - offset;
	}
	return nr;
}

static int resolve_dated(const char *text, const struct trend_point *point, time_t *seconds,
			 struct error *err)
{
	char first[WHEN_SIZE], second[WHEN_SIZE];
	time_t found[2];
	int nr = occurrences(*point, found);

	if (!nr)
		return fail_usage(err, "there was no %.100s here: the clocks skipped it", text);
	*seconds = found[0];
	if (nr == 1)
		return 0;
	fail_usage(err, "%.100s came twice here, as the clocks were put back", text);
	return remedy(err, "Add %s for the first, or %s for the second.",
		      when_offset(found[0] * SECOND, first),
		      when_offset(found[1] * SECOND, second));
}

/* Every zone has had each time of day within three days. */
static time_t resolve_undated(struct trend_point point, time_t latest)
{
	for (time_t day = latest + DAY; day > latest - 4 * DAY; day -= DAY) {
		time_t found[2];
		struct tm date;

		gmtime_r(&day, &date);
		point.tm.tm_year = date.tm_year;
		point.tm.tm_mon = date.tm_mon;
		point.tm.tm_mday = date.tm_mday;
		for (int i = occurrences(point, found); i--;)
			if (found[i] <= latest)
				return found[i];
	}
	return latest;
}

int when_window(const struct when *when, int64_t latest, struct span *window, struct error *err)
{
	int64_t last = (int64_t)when->last_ns, at;
	struct trend_point point;
	time_t seconds = 0;

	if (!when->at) {
		*window = last ? (struct span){ MAX(latest - last, 0), latest } : SPAN_ALL;
		return 0;
	}
	if (!parse(when->at, &point))
		return when_check(when->at, err);
	/* A window that ends after @latest can still begin before it. */
	if (!point.has_date)
		seconds = resolve_undated(point, (latest + MIN(last, 3600 * SECOND)) / SECOND);
	else if (resolve_dated(when->at, &point, &seconds, err))
		return -1;
	at = MIN(MAX(seconds, 0), LAST_SECOND) * SECOND;
	if (last)
		*window = (struct span){ MAX(at - last, 0), at };
	else
		*window = (struct span){ at, at + (point.has_seconds ? 1 : 60) * SECOND };
	return 0;
}

static struct tm nearest_second(int64_t time)
{
	return local((time + SECOND / 2) / SECOND);
}

char *when_offset(int64_t time, char text[WHEN_SIZE])
{
	long minutes = local(time / SECOND).tm_gmtoff / 60;

	snprintf(text, WHEN_SIZE, "%c%02ld:%02ld", minutes < 0 ? '-' : '+', labs(minutes) / 60,
		 labs(minutes) % 60);
	return text;
}

char *when_zone(int64_t time, char text[WHEN_SIZE])
{
	struct tm tm = local(time / SECOND);
	char offset[WHEN_SIZE];

	when_offset(time, offset);
	if (!tm.tm_gmtoff && !strcmp(tm.tm_zone, "UTC"))
		snprintf(text, WHEN_SIZE, "UTC");
	else if (isalpha((unsigned char)tm.tm_zone[0]))
		snprintf(text, WHEN_SIZE, "%.8s (UTC%.8s)", tm.tm_zone, offset);
	else
		snprintf(text, WHEN_SIZE, "UTC%.8s", offset);
	return text;
}

char *when_clock(int64_t time, int64_t near, char text[WHEN_SIZE])
{
	struct tm tm = nearest_second(time), other = nearest_second(near);

	if (tm.tm_year == other.tm_year && tm.tm_yday == other.tm_yday)
		strftime(text, WHEN_SIZE, "%T", &tm);
	else
		strftime(text, WHEN_SIZE, "%F %T", &tm);
	return text;
}

char *when_span(struct span span, char text[2 * WHEN_SIZE])
{
	char from[WHEN_SIZE], to[WHEN_SIZE], first[WHEN_SIZE], zone[WHEN_SIZE];
	bool changed = strcmp(when_zone(span.from, first), when_zone(span.to, zone)) != 0;
	struct tm tm = nearest_second(span.from);

	strftime(from, sizeof(from), "%F %T", &tm);
	snprintf(text, 2 * WHEN_SIZE, "%.32s%s%.32s to %.32s %.32s", from, changed ? " " : "",
		 changed ? first : "", when_clock(span.to, span.from, to), zone);
	return text;
}

char *when_iso(int64_t time, char text[WHEN_SIZE])
{
	struct tm tm = local(time / SECOND);
	size_t length = strftime(text, WHEN_SIZE, "%FT%T", &tm);
	char offset[WHEN_SIZE];

	snprintf(text + length, WHEN_SIZE - length, ".%03d%.8s", (int)(time % SECOND / NS_PER_MS),
		 when_offset(time, offset));
	return text;
}
