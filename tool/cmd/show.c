// SPDX-License-Identifier: GPL-2.0
/* Analyses a reading, and hands it to the renderer of the chosen format. */
#include "cmd/show.h"

#include <errno.h>

#include "analysis/trend.h"
#include "render/render.h"
#include "render/text/sections.h"
#include "source/window_sum.h"

static void print_json(FILE *out, const struct report *report, const struct text_style *style)
{
	json_t *extra = style->window ? window_json(style->window) : NULL;

	if (extra && style->per_op)
		json_object_set_new(extra, "per_operation", per_op_json(style->per_op));
	render_json(out, report, extra);
	json_decref(extra);
}

/* A table has no place for the times and their gaps, nor for what was left out of a file. */
static void print_csv(FILE *out, const struct report *report, const struct text_style *style)
{
	const struct window_sum *window = style->window;
	struct screen screen = { 0 };

	if (window && out != stderr)
		section_window(&screen, window, false);
	screen_flush(&screen, stderr, false);
	for (size_t part = 0; part < report->nr_parts; part++)
		for (size_t i = 0; i < report->parts[part].counts->omissions.nr; i++)
			notice("%s", report->parts[part].counts->omissions.at[i]);
	render_csv(out, report);
	if (window)
		render_csv_runs(out, window);
	if (style->per_op)
		render_csv_per_op(out, style->per_op);
}

/* The timeline is an extra: a page is still worth having without it. */
static void print_html(FILE *out, const struct report *report, const struct text_style *style,
		       const struct show_options *options)
{
	struct trend past = { 0 };
	struct error err = { 0 };

	if (options->when && trend_read(&past, options->path, options->when, &err) &&
	    err.code != ENODATA)
		notice("the timeline is incomplete: %s", err.message);
	render_html(out, report, style, options->trend ? options->trend : &past);
	trend_free(&past);
}

void show_reading(FILE *out, const struct reading *reading, const struct show_options *options)
{
	struct breakdown parts[READING_MAX_PARTS];
	struct report report = { parts, reading->nr_parts };
	struct text_style style = { .all = options->all,
				    .colour = render_wants_colour(out),
				    .standing = options->standing,
				    .window = options->window };

	if (options->per_op && options->per_op->nr_figures)
		style.per_op = options->per_op;
	for (int i = 0; i < reading->nr_parts; i++) {
		breakdown_init(&parts[i], &reading->part[i], options->scope);
		parts[i].subject = options->subject;
	}
	if (options->format == FORMAT_JSON)
		print_json(out, &report, &style);
	else if (options->format == FORMAT_CSV)
		print_csv(out, &report, &style);
	else if (options->format == FORMAT_HTML)
		print_html(out, &report, &style, options);
	else
		render_text(out, &report, &style);
	for (int i = 0; i < reading->nr_parts; i++)
		breakdown_free(&parts[i]);
}
