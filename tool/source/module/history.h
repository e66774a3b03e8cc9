/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads what the module's standing collection, the one of "tmactl start", has counted. Each CPU's
 * first tally has the always-on events, over all of its weight; it has no products.
 *
 * Opening fails with ENOPKG without the module, EPERM without the right to use it, and ENOENT if
 * nothing was collected.
 */
#ifndef SOURCE_MODULE_HISTORY_H
#define SOURCE_MODULE_HISTORY_H

#include "source/source.h"

/* SOURCE_COLLECTED as one interval: the time since the start, or the last when.last_ns of it. */
struct source *totals_open(const struct source_spec *spec, struct error *err);

/* For readers that come back for more. Its times are nanoseconds of CLOCK_BOOTTIME. */
struct history;

struct history_span {
	uint64_t from;	     /* the oldest time that is still there */
	uint64_t now;	     /* by the module's clock */
	uint64_t collection; /* when it was started */
	uint64_t lag;	     /* a window is complete this long after its end */
	bool running;	     /* neither paused nor stopped */
	bool lent;	     /* some command has a lease */
	bool kept;	     /* some CPU has a history */
	bool has_room;	     /* for one */
	enum key_kind keys;
	struct cpuset cpus;
};

struct history *history_open(struct error *err);
void history_close(struct history *history);

/* Also moves on to a collection that has replaced the one that was there. */
int history_span(struct history *history, struct history_span *span, struct error *err);

/*
 * Cuts the time from @from to @to into whole windows of @step_ns, and visits them in order; @boot
 * turns their times into times of day. Windows in which nothing was held are left out. A slice
 * belongs to the window in which it ended.
 */
int history_walk(struct history *history, uint64_t from, uint64_t to, uint64_t step_ns,
		 int64_t boot, interval_visitor *visit, void *context, struct error *err);

/* The totals of the CPUs and the keys. Whether it succeeds or not, counts_free() follows. */
int history_read_keys(struct history *history, struct counts *counts, struct error *err);

/* Says what keeps the collection from counting rightly at present. */
void history_note_state(const struct history *history, struct notes *notes);

#endif
