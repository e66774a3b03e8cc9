// SPDX-License-Identifier: GPL-2.0
/* A report's times, gaps and runs as JSON. */
#include "render/render.h"
#include "source/recording/description.h"
#include "source/window_sum.h"

static json_t *span_json(struct span span)
{
	char from[WHEN_SIZE], to[WHEN_SIZE];

	return json_pack("{s:s, s:s, s:f}", "from", when_iso(span.from, from), "to",
			 when_iso(span.to, to), "seconds", span_seconds(span));
}

static json_t *runs_json(const struct window_sum *window)
{
	json_t *runs = window->nr_runs ? json_array() : NULL;

	for (size_t i = 0; i < window->nr_runs; i++) {
		const struct run *run = &window->runs[i];

		json_array_append_new(runs, json_pack("{s:f, s:f, s:f, s:i}", "seconds",
						      (double)run->elapsed_ns / 1e9, "user_seconds",
						      (double)run->user_ns / 1e9, "system_seconds",
						      (double)run->system_ns / 1e9, "status",
						      run->status));
	}
	return runs;
}

json_t *window_json(const struct window_sum *window)
{
	json_t *times = span_json(window->span), *gaps = json_array();
	char zone[WHEN_SIZE];

	for (size_t i = 0; i < window->gaps.nr; i++)
		json_array_append_new(gaps, span_json(window->gaps.at[i]));
	json_object_set_new(times, "time_zone", json_string(when_zone(window->span.to, zone)));
	json_object_set_new(times, "gaps", gaps);
	return json_pack("{s:o, s:s*, s:O*, s:o*}", "window", times, "host",
			 description_text(window->description, "host"), "command",
			 json_object_get(window->description, "command"), "runs",
			 runs_json(window));
}
