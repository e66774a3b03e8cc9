/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that the pages are put together from. Their looks are in style.css. */
#ifndef RENDER_HTML_PAGE_H
#define RENDER_HTML_PAGE_H

#include "analysis/trend.h"
#include "render/text/screen.h"
#include "topdown/tree/bottlenecks.h"
#include "topdown/tree/breakdown.h"

/* The width of every picture's own coordinates, and what its labels take of that. */
#define PICTURE_WIDTH 1000
#define PICTURE_LABELS 170

#define LEGEND_LEVEL_1 ((1U << BRANCH_OTHER) - 1)

void page_open(FILE *out, const char *title);
void page_close(FILE *out);
void page_heading(FILE *out, const char *text, const char *detail);

/* The one way by which text that is not a literal of ours gets into a page. NULL is nothing. */
void page_text(FILE *out, const char *text);

/* A text report's sentences and labelled lines, as paragraphs. Empties @screen. */
void page_screen(FILE *out, struct screen *screen);

/* A key to the colours of the branches that are set in @branches, a bit for each. */
void page_legend(FILE *out, unsigned int branches);

/* Level 1 as one bar. A @large one has its shares written on it. */
void page_stack(FILE *out, const double shares[NR_SHARES], bool large);

/* A bar in the colour of the node's branch, and in the pattern of its unit. */
void page_bar(FILE *out, const struct model *model, int node, double percent);

/* Every node of @row, opened along those over threshold, or with @all everywhere. */
void page_tree(FILE *out, const struct breakdown *breakdown, const struct row *row, bool all);

/* A line for each of the bottlenecks in @view, which is that of the whole. */
void page_bottlenecks(FILE *out, const struct breakdown *breakdown, const struct bottlenecks *view);

/* A line for each of the breakdown's rows, which opens to that row's findings. */
void page_rows(FILE *out, const struct breakdown *breakdown);

/* The CPUs against the nodes that matter. */
void page_heat_map(FILE *out, const struct counts *counts);

/* Level 1 over time, and each CPU's state, for the core type whose row has @scope. */
void page_timeline(FILE *out, const struct trend *trend, const char *scope);

/* The tree, the timeline and the heat map of one core type, under their headings. */
void page_pictures(FILE *out, const struct breakdown *breakdown, const struct trend *trend,
		   bool all);

#endif
