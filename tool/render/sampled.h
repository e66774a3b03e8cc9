/* SPDX-License-Identifier: GPL-2.0 */
/* What the reports on samples have in common. */
#ifndef RENDER_SAMPLED_H
#define RENDER_SAMPLED_H

#include <jansson.h>

#include "render/screen.h"
#include "source/sample_summary.h"
#include "symbols/code.h"

/* A piece of one row of text, returned by value. */
struct cell {
	char text[SCREEN_WIDTH + 1];
};

/* Other people's text, escaped, and cut to @width columns: at its end, or for a path its start. */
struct cell cell_name(const char *text, int width);
struct cell cell_path(const char *text, int width);
/* "812", "12.3 k", "4.5 M". */
struct cell cell_count(double count);
/* The function, or else "object+0x1f30". */
struct cell cell_function(const struct code *code, int width);
/* "file.c:12", or nothing. */
struct cell cell_source(const struct source_line *source, int width);

/* The periods and the notes. */
void sampled_footer(struct screen *screen, const struct sample_summary *summary);
/* The notes alone, on standard error. */
void sampled_mention_notes(const struct sample_summary *summary);

/* Other people's text; null for NULL. */
json_t *sampled_string(const char *text);
/* In hex, as a string: a kernel address does not fit a JSON reader's numbers. */
json_t *sampled_address(uint64_t address);
/* A share from 0 to 1, in percent; null for NaN. */
json_t *sampled_percent(double share);
/* Adds "function", "object", "address", "file", "line" and "inlined" to @object, and returns it. */
json_t *sampled_add_code(json_t *object, const struct code *code);
/* The start of a report: "schema", "model", "seconds", "sampling" and "notes". */
json_t *sampled_head(const char *model, const struct sample_summary *summary);
/* Prints @report with a newline, and releases it. */
void sampled_print(FILE *out, json_t *report);

#endif
