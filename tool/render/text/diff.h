/* SPDX-License-Identifier: GPL-2.0 */
/* What a diff's text and its page have in common. */
#ifndef RENDER_TEXT_DIFF_H
#define RENDER_TEXT_DIFF_H

#include "analysis/diff/diff.h"
#include "render/text/sections.h"

/* The two sides, any warnings, and the outcome in sentences. */
void section_diff_summary(struct screen *screen, const struct diff *diff);

/* Which of the pairing's nodes get a line, by their index there. The caller frees it. */
bool *diff_choose_nodes(const struct pairing *pairing, bool all);

/* Whether it gets a line. */
bool diff_shows_amount(const struct diff *diff, enum amount amount);
const char *diff_amount_name(const struct diff *diff, enum amount amount);
struct cell diff_amount(const struct diff *diff, enum amount amount, int side);

/* "cycles per op", or "backend_bound slots per op". */
struct cell diff_per_op_name(const struct op_change *op);

/* Whether a side has the bottlenecks view. */
bool diff_shows_bottlenecks(const struct pairing *pairing);

/* A bit for each side on which @node is the bottleneck. */
int diff_bottleneck_sides(const struct pairing *pairing, const struct node_change *node);

#endif
