/* SPDX-License-Identifier: GPL-2.0 */
/* Prints breakdowns as text, JSON or CSV. Nothing that they print depends on the locale. */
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

struct window_sum;

struct text_style {
	bool all; /* hide nothing, however long it gets */
	bool colour;
	bool standing; /* the counts are those of "tmactl start", which the next step then names */
	const struct window_sum *window; /* that they are the sum of, or NULL */
};

/* Whether @out is a terminal that wants colour. */
bool render_wants_colour(FILE *out);

/* One screen for each part. By another scope than SCOPE_ALL, a table with a line for each row. */
void render_text(FILE *out, const struct report *report, const struct text_style *style);

/* The members of @extra, which may be NULL, are added to the top-level object. */
void render_json(FILE *out, const struct report *report, json_t *extra);

void render_csv(FILE *out, const struct report *report);

#endif
