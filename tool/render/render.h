/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Prints what the analyses found: text/, json/, html/ and svg/ have a file for each kind of report.
 * Renderers decide nothing, and nothing that they print depends on the locale.
 */
#ifndef RENDER_RENDER_H
#define RENDER_RENDER_H

#include <jansson.h>
#include <stdio.h>

#include "topdown/tree/breakdown.h"

/* One breakdown, or for a hybrid CPU one for each core type, all by the same scope. */
struct report {
	const struct breakdown *parts;
	size_t nr_parts;
};

struct diff;
struct findings;
struct gate;
struct latency;
struct lines;
struct per_op;
struct profile;
struct profile_changes;
struct roofline;
struct sample_summary;
struct stacks;
struct trend;
struct waits;
struct whatif;
struct why;
struct window_sum;

struct text_style {
	bool all; /* hide nothing, however long it gets */
	bool colour;
	bool standing; /* the counts are those of "tmactl start", which the next step then names */
	const struct window_sum *window; /* that they are the sum of, or NULL */
	const struct per_op *per_op;	 /* of its runs; NULL if they have no operations */
};

/* Whether @out is a terminal that wants colour. */
bool render_wants_colour(FILE *out);

/* One screen for each part. By another scope than SCOPE_ALL, a table with a line for each row. */
void render_text(FILE *out, const struct report *report, const struct text_style *style);

/* The members of @extra, which may be NULL, are added to the top-level object. */
void render_json(FILE *out, const struct report *report, json_t *extra);

json_t *leaders_json(const struct model *model, const struct leaders *leaders);

void render_csv(FILE *out, const struct report *report);
/* More lines for that table: the amounts of the window's runs, if it has any. */
void render_csv_runs(FILE *out, const struct window_sum *window);
void render_csv_per_op(FILE *out, const struct per_op *per_op);

/* The members "window" and, where they apply, "host", "command", "runs" and "no_counters". */
json_t *window_json(const struct window_sum *window);
json_t *per_op_json(const struct per_op *per_op);

/* A page is one file, which has no script and loads nothing. A trend may be empty. */
void render_html(FILE *out, const struct report *report, const struct text_style *style,
		 const struct trend *trend);

/* Unless @all, only level 1, the nodes over threshold, and those that really changed. */
void render_diff_text(FILE *out, const struct diff *diff, bool all, bool colour);
void render_diff_json(FILE *out, const struct diff *diff, const struct gate *gates,
		      size_t nr_gates);
/* With a trend for each side. */
void render_diff_html(FILE *out, const struct diff *diff, const struct trend *trend);

/* One screen, unless @all. */
void render_why_text(FILE *out, const struct why *why, bool all, bool colour);
/* A report's object, with the members "verdict", "system", "steps" and "lines" besides. */
void render_why_json(FILE *out, const struct why *why);
void render_why_html(FILE *out, const struct why *why);

/* Unless @all, each line's rarer accesses and call paths are left out. */
void render_lines_text(FILE *out, const struct lines *lines, bool all, bool colour);
void render_lines_json(FILE *out, const struct lines *lines);

/* Unless @all, only the hot stretches of the first function's instructions are shown. */
void render_profile_text(FILE *out, const struct profile *profile, bool all, bool colour);
void render_profile_json(FILE *out, const struct profile *profile);
void render_changes_text(FILE *out, const struct profile_changes *changes);
void render_changes_json(FILE *out, const struct profile_changes *changes);
/* SVG. Stacks of two runs give two graphs, coloured by how each frame's own share changed. */
void render_flame(FILE *out, const struct stacks *stacks, const char *title);
/* On standard error, for a format that has no place for them. */
void render_notes(const struct notes *notes);

/* One screen, unless @all. @target is printable. */
void render_waits_text(FILE *out, const struct waits *waits, const char *target, bool all,
		       bool colour);
void render_waits_json(FILE *out, const struct waits *waits);

void render_latency_text(FILE *out, const struct latency *latency, const char *target, bool colour);
void render_latency_json(FILE *out, const struct latency *latency);
void render_latency_html(FILE *out, const struct latency *latency, const char *target);
void render_perfetto(FILE *out, const struct latency *latency);

void render_roofline_text(FILE *out, const struct roofline *roofline, bool colour);
void render_roofline_json(FILE *out, const struct roofline *roofline);
void render_roofline_svg(FILE *out, const struct roofline *roofline);

void render_whatif_text(FILE *out, const struct whatif *whatif, bool colour);
void render_whatif_json(FILE *out, const struct whatif *whatif);

/* The findings of doctor and selftest, on standard output. */
void render_checks_text(const struct findings *findings);
void render_checks_json(const struct findings *findings);

#endif
