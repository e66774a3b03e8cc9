/* SPDX-License-Identifier: GPL-2.0 */
/* Prints what changed between two measurements. */
#ifndef RENDER_DIFF_H
#define RENDER_DIFF_H

#include <stdio.h>

#include "analysis/diff/gate.h"
#include "render/screen.h"

/* Unless @all, only level 1, the nodes over threshold, and those that really changed. */
void render_diff_text(FILE *out, const struct diff *diff, bool all, bool colour);

void render_diff_json(FILE *out, const struct diff *diff, const struct gate *gates,
		      size_t nr_gates);

/* The two sides, any warnings, and the outcome in sentences. */
void section_diff_summary(struct screen *screen, const struct diff *diff);

/* Which of the pairing's nodes get a line, by their index there. The caller frees it. */
bool *diff_choose_nodes(const struct pairing *pairing, bool all);

const char *diff_amount_name(const struct diff *diff, enum amount amount);

/* These are printable ASCII, for the caller to free. */

/* What a side is: its file, and its command or times. */
char *diff_side_title(const struct side *side);
/* Where the bottleneck went, in a sentence. */
char *diff_movement(const struct pairing *pairing);

#endif
