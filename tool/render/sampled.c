// SPDX-License-Identifier: GPL-2.0
/* Names are escaped here, so that none can steer a terminal or break the JSON. */
#include "render/sampled.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"
#include "util/escape.h"
#include "util/names.h"

#define SCHEMA 1
#define DOTS 3

static struct cell cut(const char *text, int width, bool keep_end)
{
	char *plain = escape_ascii(text);
	int length = (int)strlen(plain);
	struct cell cell;

	width = width > SCREEN_WIDTH ? SCREEN_WIDTH : width < DOTS ? DOTS : width;
	if (length <= width)
		snprintf(cell.text, sizeof(cell.text), "%s", plain);
	else if (keep_end)
		snprintf(cell.text, sizeof(cell.text), "...%s", plain + length - width + DOTS);
	else
		snprintf(cell.text, sizeof(cell.text), "%.*s...", width - DOTS, plain);
	free(plain);
	return cell;
}

struct cell cell_name(const char *text, int width)
{
	return cut(text, width, false);
}

struct cell cell_path(const char *text, int width)
{
	return cut(text, width, true);
}

struct cell cell_count(double count)
{
	static const char *const units[] = { "", " k", " M", " G", " T" };
	struct cell cell;
	size_t unit = 0;

	for (; count >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	snprintf(cell.text, sizeof(cell.text), "%.*f%s", unit && count < 99.95, count, units[unit]);
	return cell;
}

struct cell cell_function(const struct code *code, int width)
{
	struct cell cell;
	char *text;

	if (code->function)
		return cell_name(code->function, width);
	text = xasprintf("%s+0x%" PRIx64, names_base(code->object), code->address);
	cell = cell_path(text, width);
	free(text);
	return cell;
}

struct cell cell_source(const struct source_line *source, int width)
{
	char line[16];
	struct cell cell;

	if (!source->file)
		return (struct cell){ "" };
	cell = cell_name(names_base(source->file),
			 width - snprintf(line, sizeof(line), ":%d", source->line));
	snprintf(cell.text + strlen(cell.text), sizeof(cell.text) - strlen(cell.text), "%s", line);
	return cell;
}

static void event_row(struct screen *screen, const struct event_summary *event)
{
	char period[64] = "";

	if (event->samples && event->min_period == event->max_period)
		snprintf(period, sizeof(period), ", period\a%" PRIu64, event->min_period);
	else if (event->samples)
		snprintf(period, sizeof(period), ", period\a%" PRIu64 "-%" PRIu64,
			 event->min_period, event->max_period);
	screen_text(screen, RANK_DETAIL, INK_FAINT, "Sampled", "%" PRIu64 " of %s%s",
		    event->samples, event->name, period);
}

void sampled_footer(struct screen *screen, const struct sample_summary *summary)
{
	screen_line(screen, RANK_SPACING, INK_PLAIN, "%s", "");
	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].opened)
			event_row(screen, &summary->events[i]);
	for (size_t i = 0; i < summary->notes.nr; i++) {
		char *note = escape_ascii(summary->notes.at[i]);

		screen_text(screen, RANK_NOTE, INK_PLAIN, "Note", "%s", note);
		free(note);
	}
}

void sampled_mention_notes(const struct sample_summary *summary)
{
	for (size_t i = 0; i < summary->notes.nr; i++) {
		char *note = escape_ascii(summary->notes.at[i]);

		notice("%s", note);
		free(note);
	}
}

json_t *sampled_string(const char *text)
{
	char *escaped = text ? escape_utf8(text) : NULL;
	json_t *string = escaped ? json_string(escaped) : json_null();

	free(escaped);
	return string;
}

json_t *sampled_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

json_t *sampled_percent(double share)
{
	return isfinite(share) ? json_real(round(share * 1e4) / 100) : json_null();
}

static json_t *source_json(const char *function, const struct source_line *source)
{
	return json_pack("{s:o, s:o, s:o}", "function", sampled_string(function), "file",
			 sampled_string(source->file), "line",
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
		object, json_pack("{s:o, s:o, s:o}", "object", sampled_string(code->object),
				  "address", sampled_address(code->address), "inlined", inlined));
	return object;
}

static json_t *event_json(const struct event_summary *event)
{
	return json_pack("{s:s, s:b, s:I, s:o?, s:o?, s:o?}", "name", event->name, "precise",
			 event->precise, "samples", (json_int_t)event->samples, "min_period",
			 event->samples ? json_integer((json_int_t)event->min_period) : NULL,
			 "max_period",
			 event->samples ? json_integer((json_int_t)event->max_period) : NULL,
			 "coverage", json_real(round(event->coverage * 1000) / 1000));
}

json_t *sampled_head(const char *model, const struct sample_summary *summary)
{
	json_t *events = json_array(), *notes = json_array(), *sampling;

	for (int i = 0; i < summary->nr_events; i++)
		if (summary->events[i].opened)
			json_array_append_new(events, event_json(&summary->events[i]));
	for (size_t i = 0; i < summary->notes.nr; i++)
		json_array_append_new(notes, sampled_string(summary->notes.at[i]));
	sampling = json_pack("{s:i, s:b, s:o, s:I, s:I, s:I}", "cpus", summary->nr_cpus, "kernel",
			     !summary->user_only, "events", events, "lost",
			     (json_int_t)summary->lost, "throttled", (json_int_t)summary->throttled,
			     "dropped", (json_int_t)summary->dropped);
	return json_pack("{s:i, s:s?, s:f, s:o, s:o}", "schema", SCHEMA, "model", model, "seconds",
			 round(summary->seconds * 1e4) / 1e4, "sampling", sampling, "notes", notes);
}

void sampled_print(FILE *out, json_t *report)
{
	json_dumpf(report, out, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
	fputc('\n', out);
	json_decref(report);
}
