/* SPDX-License-Identifier: GPL-2.0 */
/* Reports as one HTML file each, which has no script and loads nothing. */
#ifndef RENDER_HTML_HTML_H
#define RENDER_HTML_HTML_H

#include "analysis/diff/diff.h"
#include "analysis/trend.h"
#include "render/render.h"

struct why;

/* A trend may be empty, and a page then says that it has no timeline. */
void html_report(FILE *out, const struct report *report, const struct text_style *style,
		 const struct trend *trend);
void html_diff(FILE *out, const struct diff *diff, const struct trend trend[NR_SIDES]);
void html_why(FILE *out, const struct why *why);

#endif
