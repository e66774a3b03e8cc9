/* SPDX-License-Identifier: GPL-2.0 */
/* The past, interval by interval and in constant memory: from a file, a directory or this host. */
#ifndef SOURCE_TIMELINE_H
#define SOURCE_TIMELINE_H

#include "topdown/counts/interval.h"
#include "util/when.h"

struct timeline;

/*
 * @path is a recording or a directory of them. NULL is this host: the module's history by the
 * second and, if @when reaches further back, the files of "tmactl record". With @names, it is only
 * those files, since the module keeps no history of cgroups and processes.
 */
struct timeline *timeline_open(const char *path, const struct when *when, bool names,
			       struct error *err);
void timeline_close(struct timeline *timeline);

/* What was asked for, or else all that there is. Parts of it may have no interval. */
struct span timeline_window(const struct timeline *timeline);

/*
 * Visits the intervals in the order in which they were recorded; time between two is a gap. It can
 * be called again. Fails with ENODATA if there are none.
 */
int timeline_walk(struct timeline *timeline, interval_visitor *visit, void *context,
		  struct error *err);

/* Adds notes on what the walk could not read. */
void timeline_note(const struct timeline *timeline, struct counts *counts);

#endif
