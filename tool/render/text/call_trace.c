// SPDX-License-Identifier: GPL-2.0
/* What Intel PT shows of the slowest call: a sentence, and its paths beside a median call's. */
#include <inttypes.h>
#include <math.h>

#include "render/text/latency.h"

#define NAME(name) (cell_phrase(name, 48).text)
#define NAME_COLUMNS 38
#define MOST_ROWS 16
#define WHOLE 0.95

void latency_say_trace(struct strbuf *buf, const struct call_traces *traces)
{
	const struct traced_call *slowest = traces->slow;

	if (!traces->nr_slow || !slowest->culprit)
		return;
	strbuf_join(buf, " ", "Its trace puts %.0f%% of the slowest one's extra time in %s",
		    100 * slowest->culprit_share, NAME(slowest->culprit->function));
	if (slowest->caller)
		strbuf_add(buf, ", %s %s",
			   slowest->culprit->function[0] == '[' ? "from" : "called by",
			   NAME(slowest->caller->function));
	strbuf_add(buf, ".");
}

struct cell cell_path_calls(const struct path_row *row)
{
	if (isnan(row->median_ns))
		return cell_count((double)row->calls, false);
	return cell_format("%s / %s", cell_count((double)row->calls, false).text,
			   cell_count((double)row->median_calls, false).text);
}

struct cell cell_path_median(const struct path_row *row)
{
	return cell_measure(MEASURE_NS, row->median_calls ? row->median_ns : NAN);
}

struct cell cell_traced(const struct traced_call *call)
{
	struct cell time = cell_nanoseconds(call->ns);

	return call->covered >= WHOLE ? time :
					cell_format("%s, of which the trace has %.0f%%", time.text,
						    100 * call->covered);
}

void section_call_trace(struct screen *screen, const struct latency *latency)
{
	static const char format[] = "%*s%-*s %9s %9s %17s";
	const struct traced_call *slowest = latency->traces.slow;

	screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL, "The slowest, by Intel PT: %s",
		    cell_traced(slowest).text);
	if (slowest->nr_rows)
		screen_line(screen, RANK_ALWAYS, INK_FAINT, format, 0, "", NAME_COLUMNS, "Function",
			    "Slowest", "Median", "Calls in each");
	for (size_t i = 0; i < slowest->nr_rows; i++) {
		const struct path_row *row = &slowest->rows[i];

		if (i < MOST_ROWS || row == slowest->culprit)
			screen_line(screen, RANK_ALWAYS,
				    row == slowest->culprit ? INK_STRONG : INK_PLAIN, format,
				    row->depth, "", NAME_COLUMNS - row->depth,
				    cell_phrase(row->function, NAME_COLUMNS - row->depth).text,
				    cell_nanoseconds(row->ns).text, cell_path_median(row).text,
				    cell_path_calls(row).text);
	}
}
