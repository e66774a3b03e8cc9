// SPDX-License-Identifier: GPL-2.0
/* Adds intervals up into points, and keeps a summary of each. */
#include "analysis/trend.h"

#include <stdio.h>
#include <stdlib.h>

#include "source/source.h"
#include "topdown/counts/sum.h"
#include "util/alloc.h"

struct walk {
	struct trend *trend;
	struct span window;
	struct sum sum; /* the intervals of the point at hand */
	struct span span;
	int64_t step, slot;
};

static void add_point(struct trend *trend, struct span span, const struct counts *counts)
{
	struct trend_point *point = APPEND(trend->at, trend->nr);
	struct tree *tree = tree_new(counts);
	struct rows all = tree_rows(tree, SCOPE_ALL), cpus = tree_rows(tree, SCOPE_CPU);

	point->span = span;
	snprintf(point->scope, sizeof(point->scope), "%s", all.at->scope.name);
	point->summary = row_summary_of(counts->model, all.at);
	point->finding = row_summary_finding(counts->model, all.at, &point->summary);
	point->cpus = xcalloc(cpus.nr, sizeof(*point->cpus));
	point->nr_cpus = cpus.nr;
	for (size_t i = 0; i < cpus.nr; i++) {
		struct row_summary summary = row_summary_of(counts->model, &cpus.at[i]);

		point->cpus[i] = (struct cpu_point){ cpuset_next(&cpus.at[i].cpus, 0),
						     summary.branch, summary.utilisation };
	}
	rows_free(&cpus);
	rows_free(&all);
	tree_free(tree);
}

static void widen(struct trend *trend, struct span span)
{
	struct span *window = &trend->window;

	if (!window->to || span.from < window->from)
		window->from = span.from;
	if (span.to > window->to)
		window->to = span.to;
}

static void add_points(struct trend *trend, struct span span, const struct reading *reading)
{
	if (span.to <= span.from)
		return;
	widen(trend, span);
	for (int i = 0; i < reading->nr_parts; i++)
		add_point(trend, span, &reading->part[i]);
}

int trend_add(const struct interval *interval, void *trend,
	      struct error *err __attribute__((unused)))
{
	add_points(trend, interval->span, &interval->reading);
	return 0;
}

static void end_point(struct walk *walk)
{
	if (walk->sum.nr_added)
		add_points(walk->trend, walk->span, &walk->sum.reading);
	sum_clear(&walk->sum);
}

/* A gap too short to be seen is bridged; a longer one ends the point, so that it shows. */
static int add_interval(const struct interval *interval, void *context, struct error *err)
{
	struct walk *walk = context;
	struct span span = interval->span;
	int64_t slot = (span.from / 2 + span.to / 2 - walk->window.from) / walk->step;

	if (slot != walk->slot || span.from - walk->span.to > walk->step / 2 ||
	    !sum_fits(&walk->sum, &interval->reading))
		end_point(walk);
	if (!walk->sum.nr_added)
		walk->span.from = span.from;
	walk->span.to = span.to;
	walk->slot = slot;
	return sum_add(&walk->sum, &interval->reading, err);
}

int trend_read(struct trend *trend, const char *path, const struct when *when, struct error *err)
{
	struct source *source =
		source_open(&(struct source_spec){ SOURCE_HISTORY, path, .when = *when }, err);
	struct walk walk = { .trend = trend, .sum.skip_names = true };
	int result;

	if (!source)
		return -1;
	walk.window = source->window;
	walk.step = (walk.window.to - walk.window.from) / TREND_POINTS + 1;
	source->grain = walk.step;
	result = source_run(&source, 1, NULL, FOREVER,
			    &(struct sink){ add_interval, .context = &walk }, err);
	end_point(&walk);
	if (trend->nr)
		widen(trend, walk.window);
	sum_clear(&walk.sum);
	source_close(source);
	return result;
}

void trend_free(struct trend *trend)
{
	for (size_t i = 0; i < trend->nr; i++) {
		free(trend->at[i].finding);
		free(trend->at[i].cpus);
	}
	free(trend->at);
	*trend = (struct trend){ 0 };
}
