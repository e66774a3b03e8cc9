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
#include "util/clock.h"
#include "util/escape.h"

#define JITTER ((int64_t)(100 * NS_PER_MS))
/* Intervals need not begin where a window does. */
#define EDGE ((int64_t)NS_PER_S)

struct walk {
	struct window_sum *window;
	const struct window_query *query;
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

int window_sum_add(const struct interval *interval, void *context, struct error *err)
{
	struct window_sum *window = context;

	if (!sum_fits(&window->sum, &interval->reading) ||
	    (window->sum.nr_added && !interval->run != !window->nr_runs)) {
		sum_clear(&window->sum);
		window->covered.nr = window->nr_runs = 0;
		window->changed = interval->span.from;
	}
	if (interval->description && interval->description != window->description) {
		json_decref(window->description);
		window->description = json_incref(interval->description);
	}
	if (interval->run)
		*APPEND(window->runs, window->nr_runs) = *interval->run;
	cover(&window->covered, interval->span, JITTER);
	return sum_add(&window->sum, &interval->reading, err);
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

static void find_gaps(struct window_sum *window, struct span asked)
{
	const struct span *covered = window->covered.at;
	size_t nr = window->covered.nr;
	struct span around = { covered[0].from, covered[nr - 1].to };
	struct spans *gaps = &window->gaps;

	window->span = around;
	if (window->nr_runs)
		return;
	if (!window->changed && around.from - asked.from >= EDGE) {
		*APPEND(gaps->at, gaps->nr) = (struct span){ asked.from, around.from };
		window->span.from = asked.from;
	}
	for (size_t i = 1; i < nr; i++)
		*APPEND(gaps->at, gaps->nr) = (struct span){ covered[i - 1].to, covered[i].from };
	if (asked.to - around.to >= EDGE) {
		*APPEND(gaps->at, gaps->nr) = (struct span){ around.to, asked.to };
		window->span.to = asked.to;
	}
}

static void note_formulas(struct window_sum *window, int part)
{
	const char *recorded = description_formulas(window->description, part);
	struct counts *counts = &window->sum.reading.part[part];
	char *safe;

	if (!recorded || !strcmp(recorded, counts->model->credit))
		return;
	safe = escape_ascii(recorded);
	counts_note(counts, "It was recorded for the formulas of %.60s; these are those of %s.",
		    safe, counts->model->credit);
	free(safe);
}

void window_sum_finish(struct window_sum *window, struct span asked)
{
	struct counts *first = &window->sum.reading.part[0];
	char clock[WHEN_SIZE];

	if (!window->covered.nr)
		return;
	if (put_in_order(&window->covered))
		counts_note(first, "Some of the time is there twice: the clock was set back, or "
				   "recordings overlap.");
	find_gaps(window, asked);
	if (window->changed)
		counts_note(first,
			    "The time before %s is left out: it has another CPU model, SMT "
			    "setting or mode. Pick it with --at.",
			    when_clock(window->changed, window->span.to, clock));
	for (int i = 0; i < window->sum.reading.nr_parts; i++)
		note_formulas(window, i);
}

static int add_and_visit(const struct walk *walk, const struct interval *interval,
			 struct error *err)
{
	if (window_sum_add(interval, walk->window, err))
		return -1;
	return walk->query->visit ? walk->query->visit(interval, walk->query->context, err) : 0;
}

static int take_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct walk *walk = context;
	const struct window_query *query = walk->query;
	struct interval selected = *interval;
	struct counts *counts = selected.reading.part;
	int result;

	if (query->keys && counts->keys != query->keys)
		return 0;
	if (!key_filter_is_set(&query->filter))
		return add_and_visit(walk, interval, err);
	selected.reading.nr_parts = 1;
	counts->scopes = xcalloc(counts->nr_scopes, sizeof(*counts->scopes));
	counts->nr_scopes = 0;
	for (size_t i = 0; i < interval->reading.part->nr_scopes; i++)
		if (key_filter_selects(&query->filter, &interval->reading.part->scopes[i]))
			counts->scopes[counts->nr_scopes++] = interval->reading.part->scopes[i];
	result = add_and_visit(walk, &selected, err);
	free(counts->scopes);
	return result;
}

static int check_keys(const struct window_sum *window, const struct window_query *query,
		      struct error *err)
{
	const struct counts *counts = window->sum.reading.part;

	if (!window->sum.nr_added) {
		fail(err, ENOKEY, "what was recorded is not split by %s",
		     key_kind_names[query->keys]);
		return remedy(err, "'tmactl record --by %s' splits it so.",
			      key_kind_names[query->keys]);
	}
	if (key_filter_is_set(&query->filter) && !counts->nr_scopes)
		return keys_none_selected(&query->filter, counts, err);
	return 0;
}

int window_sum_read(struct window_sum *window, const struct window_query *query, struct error *err)
{
	struct timeline *timeline = timeline_open(query->path, &query->when, query->keys, err);
	int result;

	if (!timeline)
		return -1;
	window->sum.skip_names = !query->keys;
	result = timeline_walk(timeline, take_interval, &(struct walk){ window, query }, err) ?:
			 check_keys(window, query, err);
	if (!result) {
		key_filter_note(&query->filter, &window->sum.reading.part[0]);
		timeline_note(timeline, &window->sum.reading.part[0]);
		window_sum_finish(window, timeline_window(timeline));
	}
	timeline_close(timeline);
	return result;
}

void window_sum_free(struct window_sum *window)
{
	sum_free(&window->sum);
	free(window->covered.at);
	free(window->gaps.at);
	free(window->runs);
	json_decref(window->description);
	*window = (struct window_sum){ 0 };
}
