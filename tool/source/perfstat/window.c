// SPDX-License-Identifier: GPL-2.0
/* Weeds a table, and reads its time, clock and target. */
#include "source/perfstat/window.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/cpuset.h"

#define SHORTEST_CLOCK 0.01 /* seconds */

static struct stat_value *end_of(const struct stat_table *table)
{
	return table->samples + table->nr_samples;
}

static const struct event_spec *spec_of(const struct stat_table *table,
					const struct stat_value *sample)
{
	return &table->names[sample->name].spec;
}

static int refuse_number(const struct stat_table *table, const struct bad_number *bad,
			 const char *why, struct error *err)
{
	fail(err, EINVAL, "%.300s, line %d: the number '%s' %s", table->file, bad->line, bad->text,
	     why);
	return remedy(err, "Write it in plain digits, or run perf again with LC_ALL=C.");
}

static int check_numbers(const struct stat_table *table, const bool *known, struct error *err)
{
	for (size_t i = 0; i < table->nr_names; i++) {
		const struct stat_name *name = &table->names[i];

		if (!known[i] || name->spec.latency)
			continue;
		if (name->malformed.line)
			return refuse_number(table, &name->malformed, "is malformed or rounded",
					     err);
		for (int mark = MARK_POINT; mark < NR_MARKS; mark++)
			if (name->doubtful[mark].line && table->decimals_with[mark] &&
			    !table->groups_with[mark])
				return refuse_number(
					table, &name->doubtful[mark],
					"is ambiguous: it may have thousands or decimals", err);
	}
	return 0;
}

/*
 * Totals beside intervals are the summary of those, and a word after a count is a cgroup only if
 * all counts have one: otherwise it is someone's prose, "5 cycles later".
 */
static void drop_strays(struct stat_table *table, const bool *known, struct stat_window *window)
{
	bool timed = false, outside_cgroups = false, split = false;
	size_t nr = 0;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		enum place_kind kind = table->places[sample->place].kind;

		if (!known[sample->name])
			continue;
		timed |= !isnan(sample->time);
		outside_cgroups |= kind != PLACE_CGROUP;
		split |= kind != PLACE_CGROUP && kind != PLACE_TOTAL;
	}
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		enum place_kind kind = table->places[sample->place].kind;

		if (timed && isnan(sample->time) && known[sample->name] && !window->untimed_line)
			window->untimed_line = sample->line;
		if ((timed && isnan(sample->time)) ||
		    (known[sample->name] && outside_cgroups && kind == PLACE_CGROUP) ||
		    (known[sample->name] && split && kind == PLACE_TOTAL))
			continue;
		table->samples[nr++] = *sample;
	}
	table->nr_samples = nr;
}

/* Runs of one command add up, as intervals do. Two commands are two reports. */
static int check_runs(struct stat_table *table, const bool *known, struct stat_window *window,
		      const char **target, struct error *err)
{
	const struct stat_run *first = NULL;

	for (size_t i = 0; i < table->nr_runs; i++)
		table->runs[i].has_samples = false;
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		table->runs[sample->run].has_samples |= known[sample->name];
	for (const struct stat_run *run = table->runs; run < table->runs + table->nr_runs; run++) {
		window->nr_runs += run->has_samples;
		if (!run->has_samples || !run->target)
			continue;
		if (first && strcmp(first->target, run->target) != 0) {
			fail(err, EINVAL,
			     "%.300s holds runs of different commands, at lines %d and %d",
			     table->file, first->line, run->line);
			return remedy(err, "Save each in a file of its own.");
		}
		first = run;
	}
	*target = first ? first->target : NULL;
	return 0;
}

/* The intervals of one run, which may have been cut out of a longer one. */
struct span {
	double first, step, last;
};

static double span_seconds(const struct span *span)
{
	bool cut = span->step > 0 && span->first > 1.5 * span->step;

	return span->last - (cut ? span->first - span->step : 0);
}

/* Numbers the blocks, and returns the time that their intervals cover. */
static double number_blocks(struct stat_table *table)
{
	const struct stat_value *previous = NULL;
	struct span span = { 0 };
	double seconds = 0;
	int block = 0;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		bool restart =
			!previous || sample->run != previous->run || sample->time < previous->time;

		block += restart || sample->time > previous->time;
		sample->block = block;
		previous = sample;
		if (isnan(sample->time))
			continue;
		if (restart) {
			seconds += span_seconds(&span);
			span = (struct span){ .first = sample->time };
		}
		if (!span.step)
			span.step = sample->time - span.first;
		span.last = sample->time;
	}
	return seconds + span_seconds(&span);
}

struct clock {
	double count, run_ns;
};

/* Adds up an event that is in no model's tree, without its repeats. */
static struct clock clock_total(const struct stat_table *table, const char *name)
{
	int *last_block = xcalloc(table->nr_places, sizeof(*last_block));
	struct clock clock = { 0 };

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		if (strcasecmp(spec_of(table, sample)->name, name) != 0 || !(sample->count > 0) ||
		    !table->runs[sample->run].has_samples ||
		    last_block[sample->place] == sample->block)
			continue;
		last_block[sample->place] = sample->block;
		clock.count += sample->count;
		clock.run_ns += sample->run_ns / sample->running;
	}
	free(last_block);
	return clock;
}

static double elapsed_seconds(const struct stat_table *table)
{
	double seconds = 0;

	for (size_t i = 0; i < table->nr_runs; i++)
		if (table->runs[i].has_samples)
			seconds += table->runs[i].elapsed;
	return seconds > 0 ? seconds : clock_total(table, "duration_time").count / 1e9;
}

/* How many CPUs were counted, or 0 if the file does not say. */
static int count_cpus(const struct stat_table *table, const char *target)
{
	struct cpuset cpus = { 0 };
	char list[256];

	if (target && sscanf(target, "'CPU(s) %255[0-9,-]", list) == 1 &&
	    !cpuset_parse(&cpus, list, IGNORE_ERROR))
		return cpuset_count(&cpus);
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		if (table->places[sample->place].cpu >= 0)
			cpuset_add(&cpus, table->places[sample->place].cpu);
	return cpuset_count(&cpus);
}

/* perf's TSC event is added over CPUs. Intel's formulas want the rate of one. */
static double tsc_rate(const struct stat_table *table, const char *target, double seconds)
{
	struct clock tsc = clock_total(table, "tsc");
	double ns = tsc.run_ns;

	if (!(ns > 0))
		ns = fmax(clock_total(table, "task-clock").count,
			  clock_total(table, "cpu-clock").count);
	if (!(ns > 0))
		ns = seconds * 1e9 * count_cpus(table, target);
	return ns > 0 ? tsc.count / ns * 1e9 : 0;
}

/* An old perf prints its clocks in milliseconds without saying so, which reads as next to none. */
static double cpu_seconds(const struct stat_table *table, const char *target,
			  const struct stat_window *window)
{
	double clock = fmax(clock_total(table, "task-clock").count,
			    clock_total(table, "cpu-clock").count) /
		       1e9;

	if (window->split == PLACE_CGROUP || window->split == PLACE_THREAD ||
	    clock < fmax(SHORTEST_CLOCK, window->seconds / 1000))
		return window->seconds * count_cpus(table, target);
	return clock;
}

static void survey_events(const struct stat_table *table, const bool *known,
			  struct stat_window *window)
{
	int votes[PRIVILEGE_KERNEL + 1] = { 0 };

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		const struct event_spec *spec = spec_of(table, sample);

		if (!known[sample->name])
			continue;
		votes[spec->privilege]++;
		window->core[spec->core] = true;
		window->split = table->places[sample->place].kind;
	}
	for (int privilege = PRIVILEGE_USER; privilege <= PRIVILEGE_KERNEL; privilege++)
		if (votes[privilege] > votes[window->privilege])
			window->privilege = privilege;
}

static int by_place(const void *left, const void *right)
{
	const struct stat_value *a = left, *b = right;

	if (a->place != b->place)
		return a->place - b->place;
	return a->block != b->block ? a->block - b->block : a->line - b->line;
}

static void keep_known(struct stat_table *table, const bool *known)
{
	size_t nr = 0;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		if (known[sample->name])
			table->samples[nr++] = *sample;
	table->nr_samples = nr;
	if (nr)
		qsort(table->samples, nr, sizeof(*table->samples), by_place);
}

int window_find(struct stat_table *table, const bool *known, struct stat_window *window,
		struct error *err)
{
	const char *target = NULL;

	*window = (struct stat_window){ 0 };
	drop_strays(table, known, window);
	if (check_numbers(table, known, err) || check_runs(table, known, window, &target, err))
		return -1;
	survey_events(table, known, window);
	window->seconds = number_blocks(table);
	if (!(window->seconds > 0))
		window->seconds = elapsed_seconds(table);
	window->tsc_hz = tsc_rate(table, target, window->seconds);
	window->cpu_seconds = cpu_seconds(table, target, window);
	window->follows_cpus =
		(window->split >= PLACE_CPU && window->split <= PLACE_OTHER) ||
		(target && (strstr(target, "'system wide'") || strstr(target, "'CPU(s) ")));
	window->follows_task = !window->follows_cpus && (target || window->split == PLACE_THREAD);
	keep_known(table, known);
	return 0;
}
