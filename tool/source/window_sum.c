// SPDX-License-Identifier: GPL-2.0
/* Adds intervals up, and keeps track of the time between them. */
#include "source/window_sum.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common/gaps.h"
#include "source/recording/description.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/escape.h"
#include "util/strbuf.h"

#define JITTER ((int64_t)(100 * NS_PER_MS))
/* Intervals need not begin where a window does. */
#define EDGE ((int64_t)NS_PER_S)
#define OPEN_SLICES 0.25 /* seconds that an interval may lack of its last slices */

struct walk {
	struct window_sum *window;
	const struct sink *also;
	bool overflowed; /* some keys had no room in the module's table */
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

const char *window_sum_no_counters(const struct window_sum *window)
{
	return window && window->nr_runs ? description_no_counters(window->description).reason :
					   NULL;
}

static bool is_same_kind(const struct window_sum *window, const struct interval *interval)
{
	if (!interval->run || !window->nr_runs)
		return !interval->run && !window->nr_runs;
	return !description_no_counters(interval->description).reason ==
	       !window_sum_no_counters(window);
}

static void widen_joined(struct span *joined, struct span span)
{
	joined->from = joined->to ? MIN(joined->from, span.from) : span.from;
	joined->to = MAX(joined->to, span.to);
}

int window_sum_add(const struct interval *interval, void *context, struct error *err)
{
	struct window_sum *window = context;

	if (!sum_fits(&window->sum, &interval->reading) ||
	    (window->sum.nr_added && !is_same_kind(window, interval))) {
		sum_clear(&window->sum);
		window->covered.nr = window->nr_runs = 0;
		window->changed = interval->span.from;
		window->joined = (struct span){ 0 };
	}
	if (interval->joined)
		widen_joined(&window->joined, interval->span);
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
	notes_add(&counts->notes,
		  "It was recorded for the formulas of %.60s; these are those of %s.", safe,
		  counts->model->credit);
	free(safe);
}

/* It goes with the omissions, as those are shown however little room a report has. */
static void note_moved_edges(struct window_sum *window, struct span asked)
{
	struct span joined = window->joined;
	char from[WHEN_SIZE], to[WHEN_SIZE];
	STRBUF(moves);

	if (!joined.to || span_is_within(joined, asked))
		return;
	if (joined.from < asked.from)
		strbuf_add(&moves, "start was moved from %s to %s",
			   when_clock(asked.from, joined.to, from),
			   when_clock(joined.from, joined.to, to));
	if (joined.to > asked.to)
		strbuf_join(&moves, ", and its ", "end was moved from %s to %s",
			    when_clock(asked.to, joined.to, from),
			    when_clock(joined.to, joined.to, to));
	notes_add(&window->sum.reading.part->omissions,
		  "The window's %s: that time has been rolled up into longer intervals.",
		  moves.text);
}

void window_sum_finish(struct window_sum *window, struct span asked)
{
	struct counts *first = &window->sum.reading.part[0];
	char clock[WHEN_SIZE];

	if (!window->covered.nr)
		return;
	window->recorded = true;
	if (put_in_order(&window->covered))
		notes_add(&first->notes,
			  "Some of the time is there twice: the clock was set back, or "
			  "recordings overlap.");
	find_gaps(window, asked);
	note_moved_edges(window, asked);
	if (window->changed)
		notes_add(&first->notes,
			  "The time before %s is left out: it has another CPU model, SMT "
			  "setting or mode%s. Pick it with --at.",
			  when_clock(window->changed, window->span.to, clock),
			  window->nr_runs ? ", or differs in having counters" : "");
	for (int i = 0; i < window->sum.reading.nr_parts; i++)
		note_formulas(window, i);
}

static int take_interval(const struct interval *interval, void *context, struct error *err)
{
	struct walk *walk = context;
	const struct counts *counts = interval->reading.part;

	for (size_t i = 0; counts->keys && i < counts->nr_scopes; i++)
		walk->overflowed |= counts->scopes[i].of.kind == SCOPE_OTHER;
	if (window_sum_add(interval, walk->window, err))
		return -1;
	return walk->also ? walk->also->interval(interval, walk->also->context, err) : 0;
}

static int none_selected(const struct walk *walk, struct error *err)
{
	const struct sum *sum = &walk->window->sum;
	const char *kind = key_kind_names[sum->reading.part->keys];

	if (sum->filter.pid)
		fail(err, ESRCH, "nothing has been counted for process %d", sum->filter.pid);
	else
		fail(err, ESRCH, "nothing has been counted for the cgroup '%.300s'",
		     sum->filter.cgroup);
	if (walk->overflowed)
		return remedy(err, "The table is full, so it may be counted as '" SCOPE_OTHER_NAME
				   "'. 'start --replace --keys N' makes more room.");
	return remedy(err,
		      "'tmactl report --per %s' lists those that have run on the measured CPUs.",
		      kind);
}

static void note_filter(const struct key_filter *filter, struct counts *counts)
{
	struct notes *notes = &counts->notes;
	char *path = escape_ascii(filter->cgroup ?: "");

	if (filter->cgroup)
		notes_add(notes, "Only the cgroup %s and those below it are counted.", path);
	else if (filter->pid)
		notes_add(notes, "Only process %d is counted.", filter->pid);
	if (filter->pid && counts->nr_scopes > 1)
		notes_add(notes,
			  "That pid has %zu rows, as it was reused or renamed. 'all' is their sum.",
			  counts->nr_scopes);
	free(path);
}

/* A total that was read whole has no span, and comes with its own notes on gaps. */
static void note_what_lacks(struct window_sum *window)
{
	double seconds = 0;

	for (size_t i = 0; i < window->covered.nr; i++)
		seconds += span_seconds(window->covered.at[i]);
	for (int i = 0; i < window->sum.reading.nr_parts; i++) {
		if (seconds > 0 && !window->nr_runs)
			counts_note_gaps(&window->sum.reading.part[i], seconds, OPEN_SLICES);
		counts_note_keys(&window->sum.reading.part[i]);
	}
}

static int sum_source(struct walk *walk, struct source *source, struct workload *workload,
		      struct error *err)
{
	struct window_sum *window = walk->window;
	struct counts *first = window->sum.reading.part;

	if (source_run(&source, 1, workload, FOREVER,
		       &(struct sink){ take_interval, .context = walk }, err))
		return -1;
	if (key_filter_is_set(&window->sum.filter) && !first->nr_scopes)
		return none_selected(walk, err);
	note_filter(&window->sum.filter, first);
	notes_add_all(&first->notes, &source->notes);
	note_what_lacks(window);
	if (source->recorded)
		window_sum_finish(window, source->window);
	return 0;
}

int window_sum_read(struct window_sum *window, const struct source_spec *spec,
		    struct workload *workload, const struct sink *also, struct error *err)
{
	struct source *source = source_open(spec, err);
	int result;

	if (!source)
		return -1;
	source->grain = TIME_MAX;
	window->standing = source->standing;
	window->sum.filter = spec->filter;
	window->sum.bottlenecks = spec->hints.bottlenecks;
	window->sum.skip_names = source->recorded && !spec->keys;
	window->sum.all_names |= !source->recorded;
	result = sum_source(&(struct walk){ window, also, false }, source, workload, err);
	source_close(source);
	if (!result && spec->hints.bottlenecks && !window_sum_no_counters(window))
		return reading_require_bottlenecks(&window->sum.reading, err);
	return result;
}

void window_sum_free(struct window_sum *window)
{
	sum_clear(&window->sum);
	free(window->covered.at);
	free(window->gaps.at);
	free(window->runs);
	json_decref(window->description);
	*window = (struct window_sum){ 0 };
}
