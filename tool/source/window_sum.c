// SPDX-License-Identifier: GPL-2.0
/* Adds intervals up, and keeps track of the time between them. */
#include "source/window_sum.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common/key_filter.h"
#include "source/common/keys.h"
#include "source/recording/description.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/parse.h"

#define JITTER ((int64_t)(100 * NS_PER_MS))
/* Intervals need not begin where a window does. */
#define EDGE ((int64_t)NS_PER_S)

struct walk {
	struct period *period;
	const struct period_query *query;
};

/* It joins the last if it begins at the end of that, or up to @overlap before. */
static void cover(struct spans *covered, struct span span, int64_t overlap)
{
	struct span *last = covered->nr ? &covered->at[covered->nr - 1] : NULL;

	if (last && span.from >= last->to - overlap && span.from <= last->to + JITTER)
		last->to = MAX(last->to, span.to);
	else
		*APPEND(covered->at, covered->nr) = span;
}

int period_add(const struct interval *interval, void *context, struct error *err)
{
	struct period *period = context;

	if (!sum_fits(&period->sum, &interval->reading) ||
	    (period->sum.nr_added && !interval->run != !period->nr_runs)) {
		sum_clear(&period->sum);
		period->covered.nr = period->nr_runs = 0;
		period->changed = interval->span.from;
	}
	if (interval->description && interval->description != period->description) {
		json_decref(period->description);
		period->description = json_incref(interval->description);
	}
	if (interval->run)
		*APPEND(period->runs, period->nr_runs) = *interval->run;
	cover(&period->covered, interval->span, JITTER);
	return sum_add(&period->sum, &interval->reading, err);
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->from > b->from) - (a->from < b->from);
}

/* Returns whether some time was covered twice. */
static bool put_in_order(struct spans *covered)
{
	struct spans ordered = { 0 };
	bool twice = false;

	qsort(covered->at, covered->nr, sizeof(*covered->at), by_start);
	for (size_t i = 0; i < covered->nr; i++) {
		twice |= i && covered->at[i].from < ordered.at[ordered.nr - 1].to - EDGE;
		cover(&ordered, covered->at[i], TIME_MAX);
	}
	free(covered->at);
	*covered = ordered;
	return twice;
}

static void find_gaps(struct period *period, struct span window)
{
	const struct span *covered = period->covered.at;
	size_t nr = period->covered.nr;
	struct span around = { covered[0].from, covered[nr - 1].to };
	struct spans *gaps = &period->gaps;

	period->window = around;
	if (period->nr_runs)
		return;
	if (!period->changed && around.from - window.from >= EDGE) {
		*APPEND(gaps->at, gaps->nr) = (struct span){ window.from, around.from };
		period->window.from = window.from;
	}
	for (size_t i = 1; i < nr; i++)
		*APPEND(gaps->at, gaps->nr) = (struct span){ covered[i - 1].to, covered[i].from };
	if (window.to - around.to >= EDGE) {
		*APPEND(gaps->at, gaps->nr) = (struct span){ around.to, window.to };
		period->window.to = window.to;
	}
}

static void note_formulas(struct period *period, int part)
{
	const char *recorded = description_formulas(period->description, part);
	struct counts *counts = &period->sum.reading.part[part];
	char *safe;

	if (!recorded || !strcmp(recorded, counts->model->source))
		return;
	safe = words_ascii(recorded);
	counts_note(counts, "It was recorded for the formulas of %.60s; these are those of %s.",
		    safe, counts->model->source);
	free(safe);
}

void period_finish(struct period *period, struct span window)
{
	struct counts *first = &period->sum.reading.part[0];
	char clock[WHEN_SIZE];

	if (!period->covered.nr)
		return;
	if (put_in_order(&period->covered))
		counts_note(first, "Some of the time is there twice: the clock was set back, or "
				   "recordings overlap.");
	find_gaps(period, window);
	if (period->changed)
		counts_note(first,
			    "The time before %s is left out: it has another CPU model, SMT "
			    "setting or mode. Pick it with --at.",
			    when_clock(period->changed, period->window.to, clock));
	for (int i = 0; i < period->sum.reading.nr_parts; i++)
		note_formulas(period, i);
}

static int add_and_visit(const struct walk *walk, const struct interval *interval,
			 struct error *err)
{
	if (period_add(interval, walk->period, err))
		return -1;
	return walk->query->visit ? walk->query->visit(interval, walk->query->context, err) : 0;
}

static int take_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct walk *walk = context;
	const struct period_query *query = walk->query;
	struct interval selected = *interval;
	struct counts *counts = selected.reading.part;
	int result;

	if (query->keys && counts->keys != query->keys)
		return 0;
	if (!key_filter_is_set(&query->filter))
		return add_and_visit(walk, interval, err);
	selected.reading.nr_parts = 1;
	counts->sources = xcalloc(counts->nr_sources, sizeof(*counts->sources));
	counts->nr_sources = 0;
	for (size_t i = 0; i < interval->reading.part->nr_sources; i++)
		if (key_filter_selects(&query->filter, &interval->reading.part->sources[i]))
			counts->sources[counts->nr_sources++] = interval->reading.part->sources[i];
	result = add_and_visit(walk, &selected, err);
	free(counts->sources);
	return result;
}

static int check_keys(const struct period *period, const struct period_query *query,
		      struct error *err)
{
	const struct counts *counts = period->sum.reading.part;

	if (!period->sum.nr_added) {
		fail(err, ENOKEY, "what was recorded is not split by %s",
		     key_kind_names[query->keys]);
		return remedy(err, "'tmactl record --by %s' splits it so.",
			      key_kind_names[query->keys]);
	}
	if (key_filter_is_set(&query->filter) && !counts->nr_sources)
		return keys_none_selected(&query->filter, counts, err);
	return 0;
}

int period_read(struct period *period, const struct period_query *query, struct error *err)
{
	struct timeline *timeline = timeline_open(query->path, &query->when, query->keys, err);
	int result;

	if (!timeline)
		return -1;
	period->sum.skip_names = !query->keys;
	result = timeline_walk(timeline, take_interval, &(struct walk){ period, query }, err) ?:
			 check_keys(period, query, err);
	if (!result) {
		key_filter_note(&query->filter, &period->sum.reading.part[0]);
		timeline_note(timeline, &period->sum.reading.part[0]);
		period_finish(period, timeline_window(timeline));
	}
	timeline_close(timeline);
	return result;
}

void period_free(struct period *period)
{
	sum_free(&period->sum);
	free(period->covered.at);
	free(period->gaps.at);
	free(period->runs);
	json_decref(period->description);
	*period = (struct period){ 0 };
}
