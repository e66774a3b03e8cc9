// SPDX-License-Identifier: GPL-2.0
/* The notes that go with a sampled result. */
#include "source/sample_summary.h"

#include <inttypes.h>

#include "util/strbuf.h"

#define LOW_COVERAGE 0.8
#define LOW_SHARED_COVERAGE 0.25 /* the events for accesses outnumber the counters */

void summary_note_gaps(struct sample_summary *summary)
{
	if (summary->user_only)
		notes_add(&summary->notes, "The kernel's code was not sampled%s.",
			  summary->recorded ?
				  "" :
				  ": that takes root, or kernel.perf_event_paranoid at 1 or below");
	if (summary->lost)
		notes_add(
			&summary->notes,
			"%" PRIu64
			" samples were lost because a buffer was full, so busy moments are under-represented. A larger %s may help.",
			summary->lost, summary->recorded ? "'perf record -m'" : "--memory");
	if (summary->throttled)
		notes_add(
			&summary->notes,
			"The kernel throttled sampling %" PRIu64
			" time%s (kernel.perf_event_max_sample_rate), and nothing was sampled during those pauses.",
			summary->throttled, plural(summary->throttled));
	if (summary->dropped)
		notes_add(
			&summary->notes,
			"%" PRIu64
			" samples were dropped to stay within the memory limit. --memory raises it.",
			summary->dropped);
	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].coverage <
		    (summary->basis == BASIS_ACCESSES ? LOW_SHARED_COVERAGE : LOW_COVERAGE))
			notes_add(&summary->notes, "%s had a counter for only %.0f%% of the time.",
				  summary->events[i].name, 100 * summary->events[i].coverage);
}

void summary_move(struct sample_summary *to, struct sample_summary *from)
{
	summary_free(to);
	*to = *from;
	*from = (struct sample_summary){ 0 };
}

void summary_free(struct sample_summary *summary)
{
	notes_free(&summary->notes);
	*summary = (struct sample_summary){ 0 };
}
