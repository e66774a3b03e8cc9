// SPDX-License-Identifier: GPL-2.0
/* Code, and the account of the sampling, as JSON. */

#include <inttypes.h>
#include <math.h>

#include "render/json/sampled.h"

json_t *sampled_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

static json_t *source_json(const char *function, const struct source_line *source)
{
	return json_pack("{s:o, s:o, s:o}", "function", json_of_text(function), "file",
			 json_of_text(source->file), "line",
			 source->file ? json_integer(source->line) : json_null());
}

json_t *sampled_add_code(json_t *object, const struct code *code)
{
	json_t *inlined = json_array();

	for (int i = 0; i < code->nr_inlined; i++)
		json_array_append_new(inlined,
				      source_json(code->inlined[i].function, &code->inlined[i]));
	json_object_update_new(object, source_json(code->function, &code->source));
	json_object_update_new(
		object, json_pack("{s:o, s:o, s:o}", "object", json_of_text(code->object),
				  "address", sampled_address(code->address), "inlined", inlined));
	return object;
}

static json_t *event_json(const struct event_summary *event)
{
	return json_pack(
		"{s:o, s:b, s:b, s:I, s:o?, s:o?, s:o?}", "name", json_of_text(event->name), "used",
		!event->unused, "precise", event->precise, "samples", (json_int_t)event->samples,
		"min_period", event->samples ? json_integer((json_int_t)event->min_period) : NULL,
		"max_period", event->samples ? json_integer((json_int_t)event->max_period) : NULL,
		"coverage", json_real(round(event->coverage * 1000) / 1000));
}

json_t *sampled_head(const char *model, const struct sample_summary *summary)
{
	json_t *events = json_array(), *sampling;

	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].opened)
			json_array_append_new(events, event_json(&summary->events[i]));
	sampling = json_pack("{s:o?, s:b, s:o, s:I, s:I, s:I}", "cpus",
			     summary->nr_cpus ? json_integer(summary->nr_cpus) : NULL, "kernel",
			     !summary->user_only, "events", events, "lost",
			     (json_int_t)summary->lost, "throttled", (json_int_t)summary->throttled,
			     "dropped", (json_int_t)summary->dropped);
	return json_pack("{s:s?, s:o, s:o, s:o}", "model", model, "seconds",
			 json_of_rounded(summary->seconds), "sampling", sampling, "notes",
			 json_of_notes(&summary->notes));
}
