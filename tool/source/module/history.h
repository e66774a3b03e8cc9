/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what the module's standing collection, the one of "tmactl start", has counted. */
#ifndef SOURCE_MODULE_HISTORY_H
#define SOURCE_MODULE_HISTORY_H

#include <stdint.h>
#include <sys/types.h>

#include "source/common/key_filter.h"
#include "topdown/counts/counts.h"
#include "util/error.h"

/*
 * Fills @counts for the time since the start or, unless it is 0, for the last @last_ns. The caller
 * frees counts->model with model_free(), and then the rest with counts_free(). After a failure
 * there is nothing to free, and err->code is ENOPKG without the module, EPERM without the right to
 * use it, and ENOENT if nothing was collected.
 *
 * Each CPU's first tally has the always-on events, over all of the scope's weight. It has no
 * products, since it is no sample.
 */
int module_read(uint64_t last_ns, struct counts *counts, struct error *err);

/*
 * As module_read() since the start, with a named scope for each cgroup or process too: its path,
 * "name/pid", or "other" for those that the table had no room for. With a filter, there are only
 * the scopes that it selects. @kind may be KEYS_NONE for whichever the collection has. Fails with
 * ENOKEY if it was not started with that --by.
 */
int module_read_keys(enum key_kind kind, const struct key_filter *filter, struct counts *counts,
		     struct error *err);

/* For readers that come back for more. Its times are nanoseconds of CLOCK_BOOTTIME. */
struct history;

struct history_span {
	uint64_t from;	     /* the oldest time that is still there */
	uint64_t now;	     /* by the module's clock */
	uint32_t collection; /* changes with each "tmactl start" */
	bool running;	     /* neither paused nor stopped */
	bool kept;	     /* some CPU has a history */
};

/* @counts and its model last until the call returns. Other than 0 ends the walk, as its result. */
typedef int history_visitor(const struct counts *counts, void *context, struct error *err);

/* Fails as module_read() does. */
struct history *history_open(struct error *err);
void history_close(struct history *history);

/* Also moves on to a collection that has replaced the one that was there. */
int history_span(struct history *history, struct history_span *span, struct error *err);

/*
 * Cuts the time from @from to @to into whole windows of @step_ns, and visits them in order. Windows
 * in which nothing was held are left out. A slice belongs to the window in which it ended.
 */
int history_walk(struct history *history, uint64_t from, uint64_t to, uint64_t step_ns,
		 history_visitor *visit, void *context, struct error *err);

#endif
