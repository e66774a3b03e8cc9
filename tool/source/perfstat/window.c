// SPDX-License-Identifier: GPL-2.0
/* Weeds a sheet, and reads its time, clock and target. */
#include "source/perfstat/window.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/cpuset.h"

static struct sample *end_of(const struct sheet *sheet)
{
	return sheet->samples + sheet->nr_samples;
}

static const struct spelling *spelling_of(const struct sheet *sheet, const struct sample *sample)
{
	return &sheet->names[sample->name].spelling;
}

static int refuse_number(const struct sheet *sheet, const struct bad_number *bad, const char *why,
			 struct error *err)
{
	fail(err, EINVAL, "%.300s, line %d: the number '%s' %s", sheet->file, bad->line, bad->text,
	     why);
	return remedy(err, "Write it in plain digits, or run perf again with LC_ALL=C.");
}

static int check_numbers(const struct sheet *sheet, const bool *known, struct error *err)
{
	for (size_t i = 0; i < sheet->nr_names; i++) {
		const struct sheet_name *name = &sheet->names[i];

		if (!known[i] || name->spelling.latency)
			continue;
		if (name->malformed.line)
			return refuse_number(sheet, &name->malformed, "is malformed or rounded",
					     err);
		for (int mark = MARK_POINT; mark < NR_MARKS; mark++)
			if (name->doubtful[mark].line && sheet->decimals_with[mark] &&
			    !sheet->groups_with[mark])
				return refuse_number(
					sheet, &name->doubtful[mark],
					"is ambiguous: it may have thousands or decimals", err);
	}
	return 0;
}

/*
 * Totals beside intervals are the summary of those, and a word after a count is a cgroup only if
 * all counts have one: otherwise it is someone's prose, "5 cycles later".
 */
static void drop_strays(struct sheet *sheet, const bool *known, struct window *window)
{
	bool timed = false, outside_cgroups = false, split = false;
	size_t nr = 0;

	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++) {
		enum place_kind kind = sheet->places[sample->place].kind;

		if (!known[sample->name])
			continue;
		timed |= !isnan(sample->time);
		outside_cgroups |= kind != PLACE_CGROUP;
		split |= kind != PLACE_CGROUP && kind != PLACE_TOTAL;
	}
	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++) {
		enum place_kind kind = sheet->places[sample->place].kind;

		if (timed && isnan(sample->time) && known[sample->name] && !window->untimed_line)
			window->untimed_line = sample->line;
		if ((timed && isnan(sample->time)) ||
		    (known[sample->name] && outside_cgroups && kind == PLACE_CGROUP) ||
		    (known[sample->name] && split && kind == PLACE_TOTAL))
			continue;
		sheet->samples[nr++] = *sample;
	}
	sheet->nr_samples = nr;
}

/* Runs of one command add up, as intervals do. Two commands are two reports. */
static int check_runs(struct sheet *sheet, const bool *known, struct window *window,
		      const char **target, struct error *err)
{
	const struct sheet_run *first = NULL;

	for (size_t i = 0; i < sheet->nr_runs; i++)
		sheet->runs[i].has_samples = false;
	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++)
		sheet->runs[sample->run].has_samples |= known[sample->name];
	for (const struct sheet_run *run = sheet->runs; run < sheet->runs + sheet->nr_runs; run++) {
		window->nr_runs += run->has_samples;
		if (!run->has_samples || !run->target)
			continue;
		if (first && strcmp(first->target, run->target) != 0) {
			fail(err, EINVAL,
			     "%.300s holds runs of different commands, at lines %d and %d",
			     sheet->file, first->line, run->line);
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
static double number_blocks(struct sheet *sheet)
{
	const struct sample *previous = NULL;
	struct span span = { 0 };
	double seconds = 0;
	int block = 0;

	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++) {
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
static struct clock clock_total(const struct sheet *sheet, const char *name)
{
	int *last_block = xcalloc(sheet->nr_places, sizeof(*last_block));
	struct clock clock = { 0 };

	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++) {
		if (strcasecmp(spelling_of(sheet, sample)->name, name) != 0 ||
		    !(sample->count > 0) || !sheet->runs[sample->run].has_samples ||
		    last_block[sample->place] == sample->block)
			continue;
		last_block[sample->place] = sample->block;
		clock.count += sample->count;
		clock.run_ns += sample->run_ns / sample->running;
	}
	free(last_block);
	return clock;
}

static double elapsed_seconds(const struct sheet *sheet)
{
	double seconds = 0;

	for (size_t i = 0; i < sheet->nr_runs; i++)
		if (sheet->runs[i].has_samples)
			seconds += sheet->runs[i].elapsed;
	return seconds > 0 ? seconds : clock_total(sheet, "duration_time").count / 1e9;
}

/* How many CPUs were counted, or 0 if the file does not say. */
static int count_cpus(const struct sheet *sheet, const char *target)
{
	struct cpuset cpus = { 0 };
	char list[256];
	struct error ignored;

	if (target && sscanf(target, "'CPU(s) %255[0-9,-]", list) == 1 &&
	    !cpuset_parse(&cpus, list, &ignored))
		return cpuset_count(&cpus);
	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++)
		if (sheet->places[sample->place].cpu >= 0)
			cpuset_add(&cpus, sheet->places[sample->place].cpu);
	return cpuset_count(&cpus);
}

/* perf's TSC event is added over CPUs. Intel's formulas want the rate of one. */
static double tsc_rate(const struct sheet *sheet, const char *target, double seconds)
{
	struct clock tsc = clock_total(sheet, "tsc");
	double ns = tsc.run_ns;

	if (!(ns > 0))
		ns = fmax(clock_total(sheet, "task-clock").count,
			  clock_total(sheet, "cpu-clock").count);
	if (!(ns > 0))
		ns = seconds * 1e9 * count_cpus(sheet, target);
	return ns > 0 ? tsc.count / ns * 1e9 : 0;
}

static void survey_events(const struct sheet *sheet, const bool *known, struct window *window)
{
	int votes[PRIVILEGE_KERNEL + 1] = { 0 };

	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++) {
		const struct spelling *spelling = spelling_of(sheet, sample);

		if (!known[sample->name])
			continue;
		votes[spelling->privilege]++;
		window->core[spelling->core] = true;
		window->split = sheet->places[sample->place].kind;
	}
	for (int privilege = PRIVILEGE_USER; privilege <= PRIVILEGE_KERNEL; privilege++)
		if (votes[privilege] > votes[window->privilege])
			window->privilege = privilege;
}

static int by_place(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	if (a->place != b->place)
		return a->place - b->place;
	return a->block != b->block ? a->block - b->block : a->line - b->line;
}

static void keep_known(struct sheet *sheet, const bool *known)
{
	size_t nr = 0;

	for (struct sample *sample = sheet->samples; sample < end_of(sheet); sample++)
		if (known[sample->name])
			sheet->samples[nr++] = *sample;
	sheet->nr_samples = nr;
	if (nr)
		qsort(sheet->samples, nr, sizeof(*sheet->samples), by_place);
}

int window_find(struct sheet *sheet, const bool *known, struct window *window, struct error *err)
{
	const char *target = NULL;

	*window = (struct window){ 0 };
	drop_strays(sheet, known, window);
	if (check_numbers(sheet, known, err) || check_runs(sheet, known, window, &target, err))
		return -1;
	survey_events(sheet, known, window);
	window->seconds = number_blocks(sheet);
	if (!(window->seconds > 0))
		window->seconds = elapsed_seconds(sheet);
	window->tsc_hz = tsc_rate(sheet, target, window->seconds);
	window->follows_cpus =
		(window->split >= PLACE_CPU && window->split <= PLACE_OTHER) ||
		(target && (strstr(target, "'system wide'") || strstr(target, "'CPU(s) ")));
	window->follows_task = !window->follows_cpus && (target || window->split == PLACE_THREAD);
	keep_known(sheet, known);
	return 0;
}
