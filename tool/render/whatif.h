/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a causal profile as text or JSON. */
#ifndef RENDER_WHATIF_H
#define RENDER_WHATIF_H

#include <stdio.h>

#include "analysis/whatif/whatif.h"

void render_whatif_text(FILE *out, const struct whatif *whatif, bool colour);
void render_whatif_json(FILE *out, const struct whatif *whatif);

#endif
