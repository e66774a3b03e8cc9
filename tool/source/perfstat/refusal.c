// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the cause in what perf printed. A file that shows the right command is not told to run it.
 */
#include "source/perfstat/refusal.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "source/perfstat/names.h"
#include "util/alloc.h"
#include "util/strbuf.h"

/* Groups take turns of 1 to 4 ms. */
#define TURN_SECONDS 0.005
#define SHORT_SECONDS 0.05
#define SHORT_CYCLES 2e7

#define COUNT_LEVEL_1 "'perf stat -M TopdownL1' counts level 1; on AMD, -M PipelineL1."
#define OWN_COMMAND \
	"'tmactl explain --perf-command' on that host prints a command that fits its counters."
#define ASK_DOCTOR "'tmactl doctor' on that host says what it can count."
#define RUN_LONGER "Measure a load that keeps a CPU busy for a second or more."

const char *complaint_remedy(const char *line)
{
	static const char permission[] = "Run perf as root, or lower kernel.perf_event_paranoid.";
	static const struct {
		const char *words, *remedy;
	} complaints[] = {
		{ "Access to performance monitoring", permission },
		{ "No permission to enable", permission },
		{ "You may not have permission", permission },
		{ "Cannot find metric or group", OWN_COMMAND },
		{ "event syntax error", OWN_COMMAND },
		{ "System does not support topdown", OWN_COMMAND },
		{ "Topdown requested but", OWN_COMMAND },
		{ "No supported events found", ASK_DOCTOR },
		{ "event is not supported", ASK_DOCTOR },
		{ "sys_perf_event_open()", ASK_DOCTOR },
		{ "Workload failed", "Check the command that perf was to run." },
		{ "perf not found for kernel", "Install the perf of that host's kernel." },
		{ "perf: command not found", "Install perf on that host." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(complaints); i++)
		if (strstr(line, complaints[i].words))
			return complaints[i].remedy;
	return NULL;
}

/* perf counts these unasked, so their fate says nothing of top-down's. */
static bool is_default(const struct stat_name *name)
{
	static const char *const names[] = { "cycles",	 "cpu-cycles",		"instructions",
					     "branches", "branch-instructions", "branch-misses" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name->spec.name, names[i]))
			return true;
	return false;
}

/* Of the events that some model has. */
struct census {
	int counted[CORE_NONE], nr_counted;
	int asked; /* those that are not perf's default */
	double largest, least_running;
	bool never_ran;
	bool kept_off; /* an event waited in vain, as a share of 0% shows, or was refused */
	struct line_tally uncounted, unsupported;
};

static bool is_event(const struct stat_name *name)
{
	return name->known && name->listed && !name->spec.latency;
}

static void count_counted(struct census *census, const struct stat_name *name)
{
	census->never_ran |= !strcmp(name->spec.name, "task-clock") && !name->nr_values;
	census->kept_off |= name->unsupported;
	if (!is_event(name))
		return;
	census->asked += !is_default(name);
	census->counted[name->spec.core] += name->nr_values > 0;
	census->nr_counted += name->nr_values > 0;
	census->largest = fmax(census->largest, name->sum);
}

/* A hybrid's core type on which the command never ran has no counts, and that is no fault. */
static struct census take_census(const struct stat_table *table)
{
	const struct stat_name *end = table->names + table->nr_names;
	struct census census = { .least_running = 1 };

	for (const struct stat_name *name = table->names; name < end; name++)
		count_counted(&census, name);
	for (size_t i = 0; i < table->nr_samples; i++)
		if (!(table->samples[i].count > 0))
			census.kept_off |= table->samples[i].running < 1;
		else
			census.least_running =
				fmin(census.least_running, table->samples[i].running);
	for (const struct stat_name *name = table->names; name < end; name++) {
		if (!is_event(name) || name->nr_values ||
		    (census.nr_counted && (is_default(name) || !census.counted[name->spec.core])))
			continue;
		line_tally_add(name->unsupported ? &census.unsupported : &census.uncounted,
			       name->text, name->line);
	}
	return census;
}

/* The events that were counted had about one turn. Without a clock, their counts are all small. */
static bool was_short(const struct census *census, const struct stat_window *window)
{
	if (window->run_seconds > 0 && (window->run_seconds < SHORT_SECONDS ||
					window->run_seconds * census->least_running < TURN_SECONDS))
		return true;
	return census->nr_counted && census->largest < SHORT_CYCLES;
}

static void say_short(struct strbuf *text, const struct stat_window *window)
{
	strbuf_add(text, "the run was too short");
	if (window->run_seconds > 0 && window->run_seconds < SHORT_SECONDS)
		strbuf_add(text, " (%.2g ms)", window->run_seconds * 1e3);
	strbuf_add(text, " for every event to get a turn on the counters");
}

static const char *explain_uncounted(struct strbuf *text, const struct census *census,
				     const struct stat_window *window)
{
	if (census->nr_counted)
		strbuf_add(text, "perf did not count '%s'%s, because ", census->uncounted.text,
			   census->uncounted.nr > 1 ? " and more" : "");
	else
		strbuf_add(text, "perf counted nothing, because ");
	if (census->never_ran) {
		strbuf_add(text, "its target never ran");
		return "Measure it while it is busy.";
	}
	if (was_short(census, window)) {
		say_short(text, window);
		return RUN_LONGER;
	}
	if (!census->nr_counted && !census->kept_off && !window->follows_cpus) {
		strbuf_add(
			text,
			"its target never ran, or a group of events did not fit on the counters");
		return "Measure it while it is busy. If it was, put fewer events in a group.";
	}
	strbuf_add(text, "a group of events did not fit on the counters");
	if (census->unsupported.nr)
		strbuf_add(text, "; '%s' is not supported at all", census->unsupported.text);
	return "Put fewer events in a group, or free the watchdog's counter with "
	       "'sysctl kernel.nmi_watchdog=0'.";
}

static const char *explain(struct strbuf *text, const struct stat_table *table,
			   const struct stat_window *window)
{
	struct census census = take_census(table);

	if (census.uncounted.nr)
		return explain_uncounted(text, &census, window);
	if (census.unsupported.nr) {
		strbuf_add(text, "'%s'%s not supported on that host%s", census.unsupported.text,
			   census.unsupported.nr > 1 ? " and more are" : " is",
			   census.nr_counted ? "" : ", which has no counters");
		return "A virtual machine often lacks counters or events. " ASK_DOCTOR;
	}
	if ((table->bare_figures || table->heading_line) && !names_have_valued_node(table) &&
	    was_short(&census, window)) {
		say_short(text, window);
		return RUN_LONGER;
	}
	return NULL;
}

struct shortfall shortfall_of(const struct stat_table *table, const struct stat_window *window)
{
	struct shortfall shortfall;
	STRBUF(text);

	shortfall.remedy = explain(&text, table, window);
	snprintf(shortfall.cause, sizeof(shortfall.cause), "%s", text.text);
	return shortfall;
}

static int refuse_unread(const struct stat_table *table, struct error *err)
{
	const struct line_tally *unread = &table->unread;

	if (table->uneven.nr) {
		fail(err, EINVAL,
		     "%.300s, line %d: the row has not one value for each name in the heading",
		     table->file, table->uneven.line);
		return remedy(err, "perf leaves out the cell of what it could not count. With -x, "
				   "or without --metric-only, each value keeps its name.");
	}
	fail(err, EINVAL,
	     "%.300s has no counts of CPU events: %d line%s not understood, such as line %d: '%s'",
	     table->file, unread->nr, unread->nr == 1 ? " is" : "s are", unread->line,
	     unread->text);
	return remedy(err, "Give the lines as perf stat, toplev or PerfSpect wrote them, a table "
			   "with its heading.");
}

static int refuse_without_events(const struct stat_table *table, struct error *err)
{
	bool is_perfs = table->last_elapsed > 0;

	if (table->unread.nr || table->uneven.nr)
		return refuse_unread(table, err);
	for (size_t i = 0; i < table->nr_names; i++) {
		if (!table->names[i].listed)
			continue;
		fail(err, EINVAL,
		     "%.300s has no counts of events that top-down uses, only of such as '%s'",
		     table->file, table->names[i].text);
		return remedy(err, OWN_COMMAND);
	}
	if (table->heading_line) {
		fail(err, EINVAL,
		     "%.300s has a table's heading in line %d, but no top-down values under it",
		     table->file, table->heading_line);
		return remedy(
			err,
			"It may have been cut short, or the run may have ended before its first interval.");
	}
	fail(err, EINVAL, "%.300s has no counts of CPU events as perf stat prints them",
	     table->file);
	for (size_t i = 0; i < table->nr_runs; i++)
		is_perfs |= table->runs[i].target != NULL;
	if (is_perfs)
		return remedy(
			err, "It has perf's header or footer, so its lines may have been cut out.");
	return remedy(err, "perf stat writes to standard error: save that, or use its -o FILE.");
}

static int refuse_useless_counts(const struct stat_table *table, struct error *err)
{
	struct census census = take_census(table);

	if (!census.largest) {
		fail(err, EINVAL, "every count of a CPU event in %.300s is zero", table->file);
		return remedy(
			err, "Either nothing ran, or a hypervisor hides the counters. " ASK_DOCTOR);
	}
	fail(err, EINVAL, "no node can be worked out from the events that %.300s has counted",
	     table->file);
	if (table->unread.nr)
		return remedy(err, "%d line%s not understood, such as line %d: '%s'",
			      table->unread.nr, table->unread.nr == 1 ? " is" : "s are",
			      table->unread.line, table->unread.text);
	return remedy(err, "%s", census.asked ? OWN_COMMAND : COUNT_LEVEL_1);
}

static int refuse_bare_figures(const struct stat_table *table, struct error *err)
{
	for (size_t i = 0; i < table->nr_names; i++) {
		if (!table->names[i].level)
			continue;
		fail(err, EINVAL,
		     "%.300s has no value for any node: nothing ran, or the events got no turn on the counters",
		     table->file);
		return remedy(err, RUN_LONGER);
	}
	fail(err, EINVAL,
	     "%.300s has metrics without their counts, and none is a node of the top-down tree",
	     table->file);
	return remedy(err, OWN_COMMAND);
}

int refuse_without_values(const struct stat_table *table, const struct stat_window *window,
			  struct error *err)
{
	struct shortfall shortfall = shortfall_of(table, window);

	if (table->complaint.nr && !table->nr_samples) {
		fail(err, EINVAL, "%.300s has no counts, as perf failed in line %d: '%s'",
		     table->file, table->complaint.line, table->complaint.text);
		return remedy(err, "%s", table->complaint_remedy);
	}
	if (shortfall.remedy) {
		fail(err, EINVAL, "%.200s gives no node: %s", table->file, shortfall.cause);
		return remedy(err, "%s", shortfall.remedy);
	}
	if (table->bare_figures && !table->uneven.nr && !table->unread.nr)
		return refuse_bare_figures(table, err);
	return table->nr_samples ? refuse_useless_counts(table, err) :
				   refuse_without_events(table, err);
}
