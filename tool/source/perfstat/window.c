// SPDX-License-Identifier: GPL-2.0
/* Weeds a table, and reads its time, clock and target. */
#include "source/perfstat/window.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "source/perfstat/runs.h"
#include "util/alloc.h"
#include "util/cpuset.h"

#define SHORTEST_CLOCK 0.01 /* seconds */
#define SHORTEST_ROUND 0.09

static struct stat_value *end_of(const struct stat_table *table)
{
	return table->samples + table->nr_samples;
}

static const struct stat_name *name_of(const struct stat_table *table,
				       const struct stat_value *sample)
{
	return &table->names[sample->name];
}

static int refuse_number(const struct stat_table *table, const struct bad_number *bad,
			 const char *why, struct error *err)
{
	fail(err, EINVAL, "%.300s, line %d: the number '%s' %s", table->file, bad->line, bad->text,
	     why);
	return remedy(err, "Write it in plain digits, or run perf again with LC_ALL=C.");
}

static int check_numbers(const struct stat_table *table, struct error *err)
{
	for (size_t i = 0; i < table->nr_names; i++) {
		const struct stat_name *name = &table->names[i];

		if (!name->known || name->spec.latency)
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
 * A cgroup in parentheses is someone's remark, unless it has several counts and all have a cgroup.
 */
static void drop_remarks(struct stat_table *table)
{
	AUTO_FREE int *counts = xcalloc(table->nr_places + 1, sizeof(*counts));

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		counts[sample->place] +=
			name_of(table, sample)->known && !name_of(table, sample)->is_figure;
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		int without = table->places[sample->place].without_cgroup;

		if (without >= 0 && (counts[without] || counts[sample->place] < 2))
			sample->place = without;
	}
}

/* What most of the known counts, or figures, are split by. */
struct shape {
	bool timed, split;
	long in_cgroups, outside_cgroups;
};

static void find_shapes(const struct stat_table *table, struct shape shapes[2])
{
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		const struct stat_name *name = name_of(table, sample);
		enum place_kind kind = table->places[sample->place].kind;
		struct shape *shape = &shapes[name->is_figure];

		if (!name->known)
			continue;
		shape->timed |= !isnan(sample->time);
		shape->split |= kind != PLACE_CGROUP && kind != PLACE_TOTAL;
		shape->in_cgroups += kind == PLACE_CGROUP;
		shape->outside_cgroups += kind != PLACE_CGROUP;
	}
}

/* Words after a count are a cgroup only if most counts have one: "5 cycles later" is prose. */
static bool is_misplaced(const struct shape *shape, enum place_kind kind)
{
	if (shape->in_cgroups > shape->outside_cgroups)
		return kind != PLACE_CGROUP;
	return kind == PLACE_CGROUP || (shape->split && kind == PLACE_TOTAL);
}

/* Totals beside intervals are the summary of those. */
static void drop_strays(struct stat_table *table, struct stat_window *window)
{
	struct shape shapes[2] = { 0 };
	size_t nr = 0;

	find_shapes(table, shapes);
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		struct stat_name *name = &table->names[sample->name];
		const struct shape *shape = &shapes[name->is_figure];
		bool untimed = (shapes[0].timed || shape->timed) && isnan(sample->time);
		bool misplaced = is_misplaced(shape, table->places[sample->place].kind);

		if (name->known && (untimed || misplaced) &&
		    (!name->is_figure || table->bare_figures))
			line_tally_add(untimed ? &window->untimed : &window->misplaced, name->text,
				       sample->line);
		if (untimed || (name->known && misplaced))
			continue;
		name->listed |= !name->is_figure && !misplaced;
		table->samples[nr++] = *sample;
	}
	table->nr_samples = nr;
}

/* Runs of one command add up, as intervals do. Two commands are two reports. */
static int check_runs(struct stat_table *table, struct stat_window *window, const char **target,
		      struct error *err)
{
	const struct stat_run *first = NULL;

	for (size_t i = 0; i < table->nr_runs; i++)
		table->runs[i].has_samples = false;
	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		table->runs[sample->run].has_samples |= name_of(table, sample)->known;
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

static int number_blocks(struct stat_table *table)
{
	int block = 0;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		block += sample == table->samples || sample->run != sample[-1].run ||
			 sample->time < sample[-1].time || sample->time > sample[-1].time;
		sample->block = block;
	}
	return block;
}

static struct stat_value *next_block(const struct stat_table *table, struct stat_value *first)
{
	struct stat_value *next = first;

	while (next < end_of(table) && next->block == first->block)
		next++;
	return next;
}

/* Whether @next starts the interval after that of @sample. */
static bool goes_on(const struct stat_table *table, const struct stat_value *sample,
		    const struct stat_value *next)
{
	return next < end_of(table) && next->run == sample->run && next->time > sample->time;
}

/* What people give to -I. */
static bool is_round(double seconds)
{
	double leading = seconds / pow(10, floor(log10(seconds * 1.02)));

	return seconds >= SHORTEST_ROUND && fabs(leading / round(leading) - 1) < 0.02;
}

/*
 * The first interval may follow others that were cut off, and is then as long as the second. But
 * the last one ends early, with the command.
 */
static double first_interval(const struct stat_table *table, struct stat_value *first)
{
	struct stat_value *second = next_block(table, first);
	double step = goes_on(table, first, second) ? second->time - first->time : first->time;

	if (first->time > 1.5 * step &&
	    (is_round(step) || goes_on(table, second, next_block(table, second))))
		return step;
	return first->time;
}

/* Gives each sample the length of its block, and returns the time that the intervals cover. */
static double measure_blocks(struct stat_table *table)
{
	struct stat_value *next;
	double total = 0;

	for (struct stat_value *first = table->samples; first < end_of(table); first = next) {
		double seconds = table->runs[first->run].elapsed;

		if (first > table->samples && goes_on(table, first - 1, first))
			seconds = first->time - first[-1].time;
		else if (!isnan(first->time))
			seconds = first_interval(table, first);
		total += isnan(first->time) ? 0 : seconds;
		next = next_block(table, first);
		for (struct stat_value *sample = first; sample < next; sample++)
			sample->seconds = seconds;
	}
	return total;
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
		if (strcasecmp(name_of(table, sample)->spec.name, name) != 0 ||
		    name_of(table, sample)->is_figure || !(sample->count > 0) ||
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
	if (!table->nr_samples)
		return table->last_elapsed;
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

/* For how long the counters ran, which for a command that sleeps is far less than the time. */
static double run_seconds(const struct stat_table *table, const struct stat_window *window)
{
	double ns = clock_total(table, "task-clock").count;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++)
		if (name_of(table, sample)->known)
			ns = fmax(ns, sample->run_ns / sample->running);
	if (!(ns > 0))
		return window->seconds;
	return window->seconds > 0 ? fmin(window->seconds, ns / 1e9) : ns / 1e9;
}

static void survey_events(const struct stat_table *table, struct stat_window *window)
{
	int votes[PRIVILEGE_KERNEL + 1] = { 0 };

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		const struct stat_name *name = name_of(table, sample);

		if (!name->known || (name->is_figure && (!name->level || !table->bare_figures)))
			continue;
		votes[name->spec.privilege] += !name->is_figure;
		window->core[name->spec.core] = true;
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

static void keep_known(struct stat_table *table)
{
	size_t nr = 0;

	for (struct stat_value *sample = table->samples; sample < end_of(table); sample++) {
		const struct stat_name *name = name_of(table, sample);

		if (name->known && name->is_figure)
			*APPEND(table->figures, table->nr_figures) = *sample;
		else if (name->known)
			table->samples[nr++] = *sample;
	}
	table->nr_samples = nr;
	if (nr)
		qsort(table->samples, nr, sizeof(*table->samples), by_place);
	if (table->nr_figures)
		qsort(table->figures, table->nr_figures, sizeof(*table->figures), by_place);
}

int window_find(struct stat_table *table, struct stat_window *window, struct error *err)
{
	const char *target = NULL;

	*window = (struct stat_window){ 0 };
	drop_remarks(table);
	drop_strays(table, window);
	runs_split(table);
	if (check_numbers(table, err) || check_runs(table, window, &target, err))
		return -1;
	survey_events(table, window);
	window->nr_blocks = number_blocks(table);
	window->seconds = measure_blocks(table);
	if (!(window->seconds > 0))
		window->seconds = elapsed_seconds(table);
	window->tsc_hz = tsc_rate(table, target, window->seconds);
	window->cpu_seconds = cpu_seconds(table, target, window);
	window->run_seconds = run_seconds(table, window);
	window->follows_cpus =
		(window->split >= PLACE_CPU && window->split <= PLACE_OTHER) ||
		(target && (strstr(target, "'system wide'") || strstr(target, "'CPU(s) ")));
	window->follows_task = !window->follows_cpus && (target || window->split == PLACE_THREAD);
	keep_known(table);
	return 0;
}

bool window_core_matches(const struct stat_window *window, enum core_type core, bool small)
{
	/* Beside a small core's events, one without a PMU may have been merged from both types. */
	if (core == CORE_ANY)
		return !window->core[CORE_SMALL];
	return core == (small ? CORE_SMALL : CORE_BIG);
}
