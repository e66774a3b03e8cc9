// SPDX-License-Identifier: GPL-2.0
/* Counts each kind of line that is not in the result, and shows the first. */
#include "source/perfstat/remarks.h"

#include <math.h>

#include "source/perfstat/coverage.h"
#include "source/perfstat/refusal.h"
#include "source/perfstat/runs.h"
#include "topdown/model/printed.h"
#include "util/alloc.h"
#include "util/strbuf.h"

/* "2 counts outside the intervals are left out, the first in line 7: 'cycles'." */
static void omit(struct counts *counts, const struct line_tally *tally, const char *noun,
		 const char *which, const char *fate)
{
	bool one = tally->nr == 1;

	if (tally->nr)
		notes_add(&counts->omissions, "%d %s%s%s %s %s, %sin line %d: '%s'.", tally->nr,
			  noun, plural(tally->nr), which, one ? "is" : "are", fate,
			  one ? "" : "the first ", tally->line, tally->text);
}

static bool is_used(const struct stat_name *name, const struct stat_window *window,
		    const struct reading *reading)
{
	double factor;

	for (const struct counts *part = reading->part; part < reading->part + reading->nr_parts;
	     part++)
		if (window_core_matches(window, name->spec.core,
					model_is_second_type(part->model)) &&
		    event_spec_find(&name->spec, part->model, window->privilege, &factor))
			return true;
	return false;
}

/* Events that the model would use, had they the mode or core type of the others. */
static struct line_tally find_aliens(const struct stat_table *table,
				     const struct stat_window *window,
				     const struct reading *reading)
{
	struct line_tally aliens = { 0 };
	double factor;

	for (const struct stat_name *name = table->names; name < table->names + table->nr_names;
	     name++)
		if (name->listed && name->nr_values && name->spec.core != CORE_SMALL &&
		    !is_used(name, window, reading) &&
		    event_spec_find(&name->spec, reading->part->model, name->spec.privilege,
				    &factor))
			line_tally_add(&aliens, name->text, name->line);
	return aliens;
}

/* Of an event's copies the first is used, which loses something if another is of another time. */
static struct line_tally find_contradictions(const struct stat_table *table)
{
	AUTO_FREE size_t *firsts = xcalloc(table->nr_names + 1, sizeof(*firsts));
	struct line_tally found = { 0 };

	for (size_t i = 0; i < table->nr_samples; i++) {
		const struct stat_value *sample = &table->samples[i];
		const struct stat_value *first = &table->samples[firsts[sample->name]];

		if (first->name != sample->name || first->place != sample->place ||
		    first->block != sample->block || isnan(first->count))
			firsts[sample->name] = i;
		else if (counts_contradict(first, sample))
			line_tally_add(&found, table->names[sample->name].text, sample->line);
	}
	return found;
}

static void note_window(const struct stat_window *window, struct counts *counts)
{
	if (window->nr_runs > 1)
		notes_add(&counts->notes, "The file's %d runs are added up.", window->nr_runs);
	if (window->split == PLACE_CGROUP && counts->nr_scopes > 1)
		notes_add(&counts->notes,
			  "The total adds up the file's cgroups, even one within another.");
	if (window->split == PLACE_CPU && counts->model->core_slots && !counts->printed_by)
		notes_add(&counts->notes,
			  "The file does not say which CPUs share a core, so each is "
			  "given half of its core's slots.");
}

static void note_shortfall(const struct stat_table *table, const struct stat_window *window,
			   struct reading *reading)
{
	struct shortfall shortfall = shortfall_of(table, window);

	if (!shortfall.remedy)
		return;
	notes_add(&reading->part->notes, "In the file, %s.", shortfall.cause);
	for (int i = 0; i < reading->nr_parts; i++)
		reading->part[i].remedy = shortfall.remedy;
}

void remarks_add(const struct stat_table *table, const struct stat_window *window,
		 struct reading *reading)
{
	struct line_tally aliens = find_aliens(table, window, reading);
	struct line_tally contradictions = find_contradictions(table);
	struct counts *counts = reading->part;

	note_window(window, counts);
	if (table->origins[0][0])
		notes_add(
			&counts->omissions,
			"The log has runs from different sources, such as '%s' and '%s', which are "
			"taken together. To read one alone, pick out its lines with grep.",
			table->origins[0], table->origins[1]);
	for (int i = 0; i < reading->nr_parts; i++)
		coverage_note(table, window, &reading->part[i]);
	note_shortfall(table, window, reading);
	omit(counts, &table->unread, "line", "", "not understood");
	omit(counts, &window->untimed, "value", " outside the intervals", "left out");
	omit(counts, &window->misplaced, "value", " not split as the others", "left out");
	omit(counts, &aliens, "event", " of another mode or core type", "left out");
	omit(counts, &contradictions, "count", " at odds with an earlier copy", "left out");
}
