/* SPDX-License-Identifier: GPL-2.0 */
/* Draws call stacks as a flame graph: one SVG file that needs nothing else. */
#ifndef RENDER_SVG_FLAME_H
#define RENDER_SVG_FLAME_H

#include "analysis/profile/stacks.h"

/* Stacks of two runs give two graphs, coloured by how each frame's own share changed. */
void render_flame(FILE *out, const struct stacks *stacks, const char *title);

#endif
