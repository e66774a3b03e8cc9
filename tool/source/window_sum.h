/* SPDX-License-Identifier: GPL-2.0 */
/* A stretch of the past as one set of counts, with the time in it that they do not cover. */
#ifndef SOURCE_WINDOW_SUM_H
#define SOURCE_WINDOW_SUM_H

#include "source/module/history.h"
#include "source/timeline.h"
#include "topdown/counts/sum.h"

struct spans {
	struct span *at;
	size_t nr;
};

/* Starts zeroed. */
struct period {
	struct sum sum;
	struct span window;
	struct spans covered; /* in order, and apart, once it is finished */
	struct spans gaps;
	struct run *runs; /* if it is of a command; it then has no gaps */
	size_t nr_runs;
	json_t *description; /* the last; NULL if there is only the module's history */
	int64_t changed;     /* when the counts before stopped fitting those after, or 0 */
};

/* What was added before is dropped if it was measured in another way. @context is the period. */
int period_add(const struct interval *interval, void *context, struct error *err);

/* Works out the gaps in @window, which is widened to whole intervals, and adds notes. */
void period_finish(struct period *period, struct span window);

/*
 * Both, for all of a timeline; see timeline_open(). @visit, unless it is NULL, sees each interval
 * after it was added. Whether it succeeds or not, period_free() follows.
 */
struct period_query {
	const char *path;
	struct when when;
	enum key_kind keys;	  /* only the time that is split so, with its named sources */
	struct key_filter filter; /* and of those sources, only these */
	interval_visitor *visit;
	void *context;
};

int period_read(struct period *period, const struct period_query *query, struct error *err);
void period_free(struct period *period);

#endif
