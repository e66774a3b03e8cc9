/* SPDX-License-Identifier: GPL-2.0 */
/* Prints an investigation, and puts its findings into words. */
#ifndef RENDER_WHY_H
#define RENDER_WHY_H

#include <stdio.h>

#include "analysis/why/why.h"
#include "render/prose.h"
#include "render/screen.h"

/* One screen, unless @all. */
void render_why_text(FILE *out, const struct why *why, bool all, bool colour);

/* All its sentences, for a page that draws the tree and the lines by itself. */
void section_why_summary(struct screen *screen, const struct why *why);

/* A report's object, with the members "verdict", "system", "steps" and "lines" besides. */
void render_why_json(FILE *out, const struct why *why);

/* Each of these adds printable ASCII, or nothing if there is nothing to say. */

/* What is slow, where, by how much, and in whose code. */
void why_verdict(struct prose *prose, const struct why *why);
/* What to change. */
void why_advice(struct prose *prose, const struct why *why);
/* The command that would tell more. */
void why_next(struct prose *prose, const struct why *why);

/* The figures of the first step, and the troubles that they rule out. */
void usage_summary(struct prose *prose, const struct usage *usage, const struct troubles *troubles);
/* A sentence on one trouble. */
void usage_trouble(struct prose *prose, const struct usage *usage, enum trouble trouble);
const char *usage_advice(const struct usage *usage, enum trouble trouble);

#endif
