// SPDX-License-Identifier: GPL-2.0
/*
 * perf repeats an event within a run too, for each group that needs it. So a run is known to end
 * only if its whole list of events comes again, or its first event with a count that rules that
 * out.
 */
#include "source/perfstat/runs.h"

#include <math.h>

#include "util/alloc.h"

/* Two counters do not start and stop at the same instant. */
#define SAME_SHARE 0.05
#define SAME_COUNT 1000
/*
 * perf merges a group into one that has all its events, so a longer list that comes again is a run.
 */
#define TELLING_STEPS 4

bool counts_contradict(const struct stat_value *a, const struct stat_value *b)
{
	return a->running == 1 && b->running == 1 &&
	       fabs(a->count - b->count) > SAME_COUNT + SAME_SHARE * fmax(a->count, b->count);
}

/* The samples of one run that has no header. */
struct stretch {
	struct stat_value *at;
	size_t nr;
	size_t *steps; /* where each event starts: its threads differ from run to run */
	size_t nr_steps;
};

static bool is_thread(const struct stat_table *table, const struct stat_value *sample)
{
	return table->places[sample->place].kind == PLACE_THREAD;
}

static bool is_same_step(const struct stat_table *table, const struct stat_value *a,
			 const struct stat_value *b)
{
	return a->name == b->name &&
	       (a->place == b->place || (is_thread(table, a) && is_thread(table, b)));
}

static void find_steps(const struct stat_table *table, struct stretch *stretch)
{
	for (size_t i = 0; i < stretch->nr; i++) {
		const struct stat_value *sample = &stretch->at[i], *last;

		if (table->names[sample->name].is_figure)
			continue;
		last = stretch->nr_steps ? &stretch->at[stretch->steps[stretch->nr_steps - 1]] :
					   NULL;
		if (!last || !is_thread(table, sample) || last->name != sample->name)
			*APPEND(stretch->steps, stretch->nr_steps) = i;
	}
}

static struct stat_value *step_at(const struct stretch *stretch, size_t step)
{
	return &stretch->at[stretch->steps[step]];
}

/*
 * Whether the steps from @first to @next come again, up to the end or to the start of a third run.
 */
static bool comes_again(const struct stat_table *table, const struct stretch *stretch, size_t first,
			size_t next)
{
	size_t length = next - first, i = 0;

	while (i <= length && next + i < stretch->nr_steps &&
	       is_same_step(table, step_at(stretch, first + i), step_at(stretch, next + i)))
		i++;
	if (next + i < stretch->nr_steps)
		return (i > length && length > 1) || (i == length && i >= TELLING_STEPS);
	/* The last may be cut short. */
	return i >= length || i >= TELLING_STEPS || first > 0;
}

static bool starts_run(const struct stat_table *table, const struct stretch *stretch, size_t first,
		       size_t next)
{
	const struct stat_value *a = step_at(stretch, first), *b = step_at(stretch, next);

	return is_same_step(table, a, b) && (comes_again(table, stretch, first, next) ||
					     (a->place == b->place && counts_contradict(a, b)));
}

static void split(struct stat_table *table, struct stretch *stretch)
{
	size_t first = 0, step = 1;
	int run = stretch->at->run;

	find_steps(table, stretch);
	for (size_t i = 0; i < stretch->nr; i++) {
		bool at_step = step < stretch->nr_steps && stretch->steps[step] == i;

		if (at_step && starts_run(table, stretch, first, step)) {
			first = step;
			run = (int)table->nr_runs;
			APPEND(table->runs, table->nr_runs)->line = stretch->at[i].line;
		}
		step += at_step;
		stretch->at[i].run = run;
	}
	free(stretch->steps);
}

static bool is_one_time(const struct stretch *stretch)
{
	for (size_t i = 1; i < stretch->nr; i++)
		if (fabs(stretch->at[i].time - stretch->at->time) > 0)
			return false;
	return true;
}

void runs_split(struct stat_table *table)
{
	for (size_t i = 0; i < table->nr_samples;) {
		struct stretch stretch = { .at = &table->samples[i] };
		const struct stat_run *run = &table->runs[stretch.at->run];

		for (; i < table->nr_samples && table->samples[i].run == stretch.at->run; i++)
			stretch.nr++;
		/* Where there are several intervals, they start again from zero. */
		if (!run->target && is_one_time(&stretch))
			split(table, &stretch);
	}
}
