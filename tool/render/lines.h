/* SPDX-License-Identifier: GPL-2.0 */
/* Prints contended cache lines as text or JSON. */
#ifndef RENDER_LINES_H
#define RENDER_LINES_H

#include <jansson.h>

#include "analysis/lines/lines.h"
#include "render/screen.h"

/* The whole report. Unless @all, each line's rarer accesses and call paths are left out. */
void render_lines_text(FILE *out, const struct lines *lines, bool all, bool colour);

/* For another command's page: the first @top lines, in three or four rows each, under @label. */
void render_lines_brief(struct screen *screen, const struct lines *lines, size_t top,
			const char *label);

/* The object that "lines --format json" prints; its member "lines" is the array. */
json_t *render_lines_json(const struct lines *lines);

#endif
