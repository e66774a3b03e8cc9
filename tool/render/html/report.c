// SPDX-License-Identifier: GPL-2.0
/* The page of "tmactl report". */
#include "render/html/html.h"
#include "render/html/page.h"
#include "render/text/sections.h"
#include "render/window.h"

static void put_summary(FILE *out, const struct analysis *analysis, const struct text_style *style)
{
	struct glance glance = glance_at(analysis->model, analysis->whole);
	struct screen screen = { 0 };

	section_heading(&screen, analysis);
	section_verdict(&screen, analysis);
	page_screen(out, &screen);
	if (!analysis->whole->idle) {
		page_stack(out, glance.shares, true);
		page_legend(out, LEGEND_LEVEL_1);
		section_contention(&screen, analysis);
	}
	section_outliers(&screen, analysis);
	section_vitals(&screen, analysis, analysis->whole, false);
	if (style->period)
		section_period(&screen, style->period, style->all);
	section_notes(&screen, analysis);
	section_next(&screen, analysis, style->standing);
	page_screen(out, &screen);
}

void page_pictures(FILE *out, const struct analysis *analysis, const struct trend *trend, bool all)
{
	page_heading(out, "Tree", analysis->model->source);
	page_tree(out, analysis, analysis->whole, all);
	page_heading(out, "Timeline", NULL);
	page_timeline(out, trend, analysis->whole->scope);
	page_heading(out, "CPUs", NULL);
	page_heat_map(out, analysis->counts);
}

void html_report(FILE *out, const struct report *report, const struct text_style *style,
		 const struct trend *trend)
{
	page_open(out, "tmactl report");
	for (size_t i = 0; i < report->nr_parts; i++) {
		const struct analysis *analysis = &report->parts[i];

		if (report->nr_parts > 1)
			page_heading(out, analysis->whole->scope, NULL);
		put_summary(out, analysis, style);
		if (analysis->rows.nr) {
			page_heading(out, "Rows", NULL);
			page_rows(out, analysis);
		}
		page_pictures(out, analysis, trend, style->all);
	}
	page_close(out);
}
