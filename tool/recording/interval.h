/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording is made of: the counts of one stretch of time, or of one run of a command. */
#ifndef RECORDING_INTERVAL_H
#define RECORDING_INTERVAL_H

#include <jansson.h>
#include <stdint.h>

#include "collect/measure.h"

/* Nanoseconds since the epoch. */
struct span {
	int64_t from, to;
};

/* Far enough from the type's limits that times can be added and subtracted. */
#define TIME_MAX (INT64_MAX / 2)
#define SPAN_ALL ((struct span){ 0, TIME_MAX })

/* How a command's run went. */
struct run {
	uint64_t elapsed_ns, user_ns, system_ns;
	int status; /* as a shell gives it: the exit status, or 128 plus the signal */
};

struct interval {
	struct span span;
	struct reading reading;
	const struct run *run; /* NULL unless it is a command's */
	json_t *description;   /* of its recording, as docs/format.md has it; may be NULL */
};

/* @interval and its models last until the call returns. Other than 0 ends the walk, as its result.
 */
typedef int interval_visitor(const struct interval *interval, void *context, struct error *err);

static inline double span_seconds(struct span span)
{
	return (double)(span.to - span.from) / 1e9;
}

/* Whether most of the shorter of the two lies within the other. */
static inline bool span_belongs(struct span span, struct span window)
{
	int64_t from = span.from > window.from ? span.from : window.from;
	int64_t to = span.to < window.to ? span.to : window.to;
	int64_t own = span.to - span.from, other = window.to - window.from;

	return to - from >= (own < other ? own : other) / 2;
}

#endif
