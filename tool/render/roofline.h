/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a roofline as text, JSON or a plot. */
#ifndef RENDER_ROOFLINE_H
#define RENDER_ROOFLINE_H

#include <stdio.h>

#include "analysis/roofline/roofline.h"
#include "render/prose.h"

void render_roofline_text(FILE *out, const struct roofline *roofline, bool colour);
void render_roofline_json(FILE *out, const struct roofline *roofline);
/* One file that needs nothing else. */
void render_roofline_svg(FILE *out, const struct roofline *roofline);

/* Adds what the ceilings are those of: "2 threads, AVX-512, double precision". */
void roofline_setting(struct prose *prose, const struct ceilings *ceilings);
/* Adds how memory traffic was counted, and what that misses; nothing if it is not known. */
void roofline_method(struct prose *prose, const struct roofline *roofline);

#endif
