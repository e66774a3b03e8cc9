// SPDX-License-Identifier: GPL-2.0
/* What the reports on samples say of their sampling. */
#include <inttypes.h>

#include "render/text/sections.h"
#include "source/sample_summary.h"
#include "util/alloc.h"
#include "util/escape.h"

static void event_row(struct screen *screen, const struct event_summary *event)
{
	char period[64] = "";

	if (event->samples && event->min_period == event->max_period)
		snprintf(period, sizeof(period), ", period\a%" PRIu64, event->min_period);
	else if (event->samples)
		snprintf(period, sizeof(period), ", period\a%" PRIu64 "-%" PRIu64,
			 event->min_period, event->max_period);
	screen_text(screen, RANK_DETAIL, INK_FAINT, "Sampled", "%" PRIu64 " of %s%s%s",
		    event->samples, cell_name(event->name, SCREEN_WIDTH - SCREEN_LABEL).text,
		    period, event->unused ? " (left\aout)" : "");
}

void section_watching(struct screen *screen, int rank, const char *label,
		      const struct sample_summary *summary)
{
	if (summary->watch.most_traps)
		screen_text(screen, rank, INK_FAINT, label,
			    "Watchpoints trapped %" PRIu64 " write%s; their limit was %" PRIu64 ".",
			    summary->watch.traps, plural(summary->watch.traps),
			    summary->watch.most_traps);
}

void section_sampling(struct screen *screen, const struct sample_summary *summary)
{
	screen_blank(screen, RANK_SPACING);
	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].opened)
			event_row(screen, &summary->events[i]);
	section_watching(screen, RANK_DETAIL, "Sampled", summary);
	for (size_t i = 0; i < summary->notes.nr; i++)
		screen_note(screen, RANK_NOTE, summary->notes.at[i]);
}

void render_notes(const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++) {
		AUTO_FREE char *note = escape_ascii(notes->at[i]);

		notice("%s", note);
	}
}
