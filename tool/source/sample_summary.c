// SPDX-License-Identifier: GPL-2.0
/* The notes that go with a sampled result. */
#include "source/sample_summary.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"

#define LOW_COVERAGE 0.8

void summary_note(struct sample_summary *summary, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	*APPEND(summary->notes, summary->nr_notes) = xstrdup(text);
}

void summary_note_gaps(struct sample_summary *summary)
{
	if (summary->user_only)
		summary_note(
			summary,
			"The kernel's code was not sampled: that takes root, or kernel.perf_event_paranoid at 1 or below.");
	if (summary->lost)
		summary_note(
			summary,
			"%" PRIu64
			" samples were lost because a buffer was full, so busy moments are under-represented. A larger --memory may help.",
			summary->lost);
	if (summary->throttled)
		summary_note(
			summary,
			"The kernel throttled sampling %" PRIu64
			" time%s (kernel.perf_event_max_sample_rate), and nothing was sampled during those pauses.",
			summary->throttled, summary->throttled == 1 ? "" : "s");
	if (summary->dropped)
		summary_note(
			summary,
			"%" PRIu64
			" samples were dropped to stay within the memory limit. --memory raises it.",
			summary->dropped);
	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].coverage < LOW_COVERAGE)
			summary_note(summary, "%s had a counter for only %.0f%% of the time.",
				     summary->events[i].name, 100 * summary->events[i].coverage);
}

void summary_free(struct sample_summary *summary)
{
	for (size_t i = 0; i < summary->nr_notes; i++)
		free(summary->notes[i]);
	free(summary->notes);
	*summary = (struct sample_summary){ 0 };
}
