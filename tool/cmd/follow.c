// SPDX-License-Identifier: GPL-2.0
/* Reports interval after interval from one process, which loads the model only once. */
#include "cmd/follow.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "source/module/history.h"
#include "uapi/tma.h"
#include "util/alloc.h"
#include "util/clock.h"

struct follower {
	struct history *history;
	struct show_options options;
	uint64_t step_ns;
	uint64_t reported; /* up to when */
	bool running;
};

static int show_interval(const struct counts *counts, void *context, struct error *err)
{
	struct follower *follower = context;
	struct reading reading = { .part = { *counts }, .nr_parts = 1 };

	show_reading(stdout, &reading, &follower->options);
	if (follower->options.format == SHOW_TEXT)
		putchar('\n');
	if (fflush(stdout) || ferror(stdout))
		return fail(err, errno, "cannot write the report: %s", strerror(errno));
	return 0;
}

static int look(struct follower *follower, struct history_span *span, struct error *err)
{
	if (history_span(follower->history, span, err))
		return -1;
	if (follower->running && !span->running)
		notice("the collection is paused or stopped; waiting for it to go on");
	follower->running = span->running;
	if (span->kept)
		return 0;
	fail(err, ENODATA, "this collection keeps no history, so --every cannot be answered");
	return remedy(err, "Start it without '--history 0'.");
}

/* A reader that was held up gets the intervals that it missed, as far as history has them. */
static int catch_up(struct follower *follower, const struct history_span *span, struct error *err)
{
	uint64_t step = follower->step_ns, from = follower->reported;

	if (span->from > from)
		from += (span->from - from + step - 1) / step * step;
	if (from > span->now)
		return 0;
	follower->reported = from + (span->now - from) / step * step;
	return history_walk(follower->history, from, span->now, step, show_interval, follower, err);
}

static void sleep_for(uint64_t ns)
{
	struct timespec time = { .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };

	nanosleep(&time, NULL);
}

int follow(uint64_t step_ns, const struct show_options *options, struct error *err)
{
	struct follower follower = { .options = *options, .step_ns = step_ns, .running = true };
	struct history_span span = { 0 };
	int result;

	if (step_ns < TMA_MIN_STEP_NS)
		return fail_usage(err, "--every must be 100ms at least");
	alloc_keep_freed();
	follower.history = history_open(err);
	if (!follower.history)
		return -1;
	result = look(&follower, &span, err);
	follower.reported = span.now;
	while (!result) {
		sleep_for(step_ns - (span.now - follower.reported) % step_ns);
		result = look(&follower, &span, err) ?: catch_up(&follower, &span, err);
	}
	history_close(follower.history);
	return -1;
}
