// SPDX-License-Identifier: GPL-2.0
/* A report's times, gaps, runs and figures per operation as JSON. */
#include "analysis/per_op.h"
#include "render/render.h"
#include "source/recording/description.h"
#include "source/window_sum.h"
#include "util/json.h"

static json_t *span_json(struct span span)
{
	char from[WHEN_SIZE], to[WHEN_SIZE];

	return json_pack("{s:s, s:s, s:f}", "from", when_iso(span.from, from), "to",
			 when_iso(span.to, to), "seconds", span_seconds(span));
}

static json_t *count_json(const struct run *run, enum amount amount)
{
	double count = amount_of_run(run, amount);

	return count < 0x1p63 ? json_integer((json_int_t)count) : json_of_number(count);
}

static json_t *run_json(const struct run *run)
{
	json_t *json =
		json_pack("{s:f, s:f, s:f, s:i}", "seconds", amount_of_run(run, AMOUNT_TIME),
			  "user_seconds", amount_of_run(run, AMOUNT_USER_TIME), "system_seconds",
			  amount_of_run(run, AMOUNT_SYSTEM_TIME), "status", run->status);

	for (int i = AMOUNT_SWITCHES; i <= AMOUNT_MAJOR_FAULTS; i++)
		json_object_set_new(json, amount_kinds[i].name, count_json(run, i));
	if (run->operations)
		json_object_set_new(json, "operations", json_integer((json_int_t)run->operations));
	return json;
}

static json_t *no_counters_json(const struct window_sum *window)
{
	struct no_counters why = description_no_counters(window->description);

	if (!window_sum_no_counters(window))
		return NULL;
	return json_pack("{s:o, s:o}", "reason", json_of_text(why.reason), "remedy",
			 json_of_text(why.remedy));
}

static json_t *runs_json(const struct window_sum *window)
{
	json_t *runs = window->nr_runs ? json_array() : NULL;

	for (size_t i = 0; i < window->nr_runs; i++)
		json_array_append_new(runs, run_json(&window->runs[i]));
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
	return json_pack("{s:o, s:s*, s:O*, s:o*, s:o*}", "window", times, "host",
			 description_text(window->description, "host"), "command",
			 json_object_get(window->description, "command"), "runs", runs_json(window),
			 "no_counters", no_counters_json(window));
}

json_t *per_op_json(const struct per_op *per_op)
{
	json_t *json = json_object();

	for (size_t i = 0; i < per_op->nr_figures; i++) {
		const struct op_figure *figure = &per_op->figures[i];

		json_object_set_new(json, figure->name,
				    json_pack("{s:o, s:o, s:s, s:s*}", "value",
					      json_of_number(figure->value), "error",
					      json_of_number(figure->error), "unit", figure->unit,
					      "reason", figure->reason[0] ? figure->reason : NULL));
	}
	return json;
}
