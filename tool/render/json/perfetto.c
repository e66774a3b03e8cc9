// SPDX-License-Identifier: GPL-2.0
/*
 * Traced calls in Chrome's trace event format, which Perfetto opens. Each call has a track, and all
 * begin at 0, so that they can be compared by eye.
 */
#include <stdlib.h>

#include "render/json/sampled.h"
#include "render/text/latency.h"
#include "util/alloc.h"
#include "util/order.h"

#define NS_PER_US 1000.0

/* There can be a million, so each is printed and freed at once. */
static void put_event(FILE *out, const char *before, json_t *event)
{
	fputs(before, out);
	json_dumpf(event, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
	json_decref(event);
}

static json_t *name_event(const char *kind, int track, const char *name)
{
	return json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "ph", "M", "name", kind, "pid", 1, "tid",
			 track, "args", "name", json_of_text(name));
}

/* A caller ends after its callee, and so comes later among spans of the same time. */
static int outer_first(const void *left, const void *right)
{
	const struct call_span *a = *(const struct call_span *const *)left,
			       *b = *(const struct call_span *const *)right;

	return ORDER(a->from, b->from) ?: ORDER(b->ns, a->ns) ?: ORDER(b, a);
}

static void put_call(FILE *out, int track, const char *title, const struct traced_call *call)
{
	AUTO_FREE const struct call_span **spans = xcalloc(call->nr_spans + 1, sizeof(*spans));

	put_event(out, ",\n",
		  name_event("thread_name", track,
			     cell_format("%s: %s%s", title, cell_traced(call).text,
					 call->lacks_spans ? "; only its start is drawn" : "")
				     .text));
	for (size_t i = 0; i < call->nr_spans; i++)
		spans[i] = &call->spans[i];
	qsort(spans, call->nr_spans, sizeof(*spans), outer_first);
	for (size_t i = 0; i < call->nr_spans; i++)
		put_event(out, ",\n",
			  json_pack("{s:s, s:o, s:i, s:i, s:f, s:f}", "ph", "X", "name",
				    json_of_text(spans[i]->function), "pid", 1, "tid", track, "ts",
				    (double)spans[i]->from / NS_PER_US, "dur",
				    (double)spans[i]->ns / NS_PER_US));
}

void render_perfetto(FILE *out, const struct latency *latency)
{
	static const char *const titles[TRACED_SLOW] = { "Slowest", "Second slowest",
							 "Third slowest" };
	const struct call_traces *traces = &latency->traces;

	put_event(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
		  name_event("process_name", 1, latency->function));
	if (traces->median.ns)
		put_call(out, 2, "Median", &traces->median);
	for (int i = 0; i < traces->nr_slow; i++)
		put_call(out, 3 + i, titles[i], &traces->slow[i]);
	fputs("\n]}\n", out);
}
