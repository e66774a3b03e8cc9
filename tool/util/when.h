/* SPDX-License-Identifier: GPL-2.0 */
/* Times of day as people give and read them, in the zone that TZ or the system sets. */
#ifndef UTIL_WHEN_H
#define UTIL_WHEN_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "util/error.h"

#define WHEN_SIZE 96

/* Nanoseconds since the epoch. */
struct span {
	int64_t from, to;
};

/* Far enough from the type's limits that times can be added and subtracted. */
#define TIME_MAX (INT64_MAX / 2)
#define SPAN_ALL ((struct span){ 0, TIME_MAX })

static inline double span_seconds(struct span span)
{
	return (double)(span.to - span.from) / 1e9;
}

static inline bool span_overlaps(struct span a, struct span b)
{
	return a.from < b.to && b.from < a.to;
}

static inline bool span_is_within(struct span inner, struct span outer)
{
	return inner.from >= outer.from && inner.to <= outer.to;
}

/* Whether most of the shorter of the two lies within the other. */
static inline bool span_belongs(struct span span, struct span window)
{
	int64_t from = span.from > window.from ? span.from : window.from;
	int64_t to = span.to < window.to ? span.to : window.to;
	int64_t own = span.to - span.from, other = window.to - window.from;

	return to - from >= (own < other ? own : other) / 2;
}

int64_t when_now(void);
/* When CLOCK_BOOTTIME, the module's clock, read 0. It moves when the time of day is set. */
int64_t when_booted(void);
/* Whether two such times differ by more than their reading does. */
bool when_is_step(int64_t difference);
/* Keeps @epoch, zeroed at first, at the time when @clock read 0. It moves only by real steps. */
void when_follow_epoch(int64_t *epoch, clockid_t clock);

/* What --at and --last ask for. All zeroes is all the time that there is. */
struct when {
	const char *at;
	uint64_t last_ns;
};

/* A usage error unless @text is a time: "03:12", "03:12:30", "2026-12-24 03:12", "03:12Z", ... */
int when_check(const char *text, struct error *err);

/*
 * The time that ends at when->at, or else at @latest, and is when->last_ns long. Without a length,
 * the minute or second that when->at names. Without a date, it is the last such up to @latest.
 */
int when_window(const struct when *when, int64_t latest, struct span *window, struct error *err);

/* These return @text. */

/* "2026-12-25 03:07:00 to 03:12:00 CET (UTC+01:00)" */
char *when_span(struct span span, char text[2 * WHEN_SIZE]);
/* "03:07:00", and before that the date unless it is that of @near. */
char *when_clock(int64_t time, int64_t near, char text[WHEN_SIZE]);
/* "2026-12-25T03:07:00.000+01:00" */
char *when_iso(int64_t time, char text[WHEN_SIZE]);
/* "+01:00" */
char *when_offset(int64_t time, char text[WHEN_SIZE]);
/* "CET (UTC+01:00)", or "UTC" */
char *when_zone(int64_t time, char text[WHEN_SIZE]);

#endif
