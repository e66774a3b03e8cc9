// SPDX-License-Identifier: GPL-2.0
/* The page of "tmactl report". */
#include <stdlib.h>

#include "render/html/page.h"
#include "render/text/sections.h"
#include "source/window_sum.h"

static void put_summary(FILE *out, const struct breakdown *breakdown,
			const struct text_style *style)
{
	struct row_summary summary = row_summary_of(breakdown->model, breakdown->whole);
	struct screen screen = { 0 };

	section_heading(&screen, breakdown);
	section_verdict(&screen, breakdown);
	page_screen(out, &screen);
	if (!breakdown->whole->idle && !breakdown->whole->flaw.kind) {
		page_stack(out, summary.shares, true);
		page_legend(out, LEGEND_LEVEL_1);
		section_contention(&screen, breakdown);
	}
	section_outliers(&screen, breakdown);
	section_vitals(&screen, breakdown, breakdown->whole, false);
	if (style->window)
		section_window(&screen, style->window, style->all);
	section_per_op(&screen, style->per_op);
	section_notes(&screen, breakdown);
	section_next(&screen, breakdown, style->standing);
	page_screen(out, &screen);
}

static void put_bottlenecks(FILE *out, const struct breakdown *breakdown,
			    const struct text_style *style)
{
	struct bottlenecks view = bottlenecks_of(breakdown->model, breakdown->whole);
	struct text_style brief = { .standing = style->standing };
	struct screen screen = { 0 };

	page_heading(out, "Bottlenecks", "the slots by what would save them");
	section_bottleneck_headline(&screen, &view);
	page_screen(out, &screen);
	page_bottlenecks(out, breakdown, &view);
	section_bottleneck_remarks(&screen, breakdown, &view, &brief);
	page_screen(out, &screen);
	free(view.at);
}

void page_pictures(FILE *out, const struct breakdown *breakdown, const struct trend *trend,
		   bool all)
{
	page_heading(out, "Tree", counts_formulas(breakdown->counts));
	page_tree(out, breakdown, breakdown->whole, all);
	page_heading(out, "Timeline", NULL);
	page_timeline(out, trend, breakdown->whole->scope.name);
	page_heading(out, "CPUs", NULL);
	page_heat_map(out, breakdown->counts);
}

static void put_parts(FILE *out, const struct report *report, const struct text_style *style,
		      const struct trend *trend)
{
	for (size_t i = 0; i < report->nr_parts; i++) {
		const struct breakdown *breakdown = &report->parts[i];

		if (report->nr_parts > 1)
			page_heading(out, breakdown->whole->scope.name, NULL);
		put_summary(out, breakdown, style);
		if (model_has_bottlenecks(breakdown->model))
			put_bottlenecks(out, breakdown, style);
		if (breakdown->rows.nr) {
			page_heading(out, "Rows", NULL);
			page_rows(out, breakdown);
		}
		page_pictures(out, breakdown, trend, style->all);
	}
}

void render_html(FILE *out, const struct report *report, const struct text_style *style,
		 const struct trend *trend)
{
	struct screen screen = { 0 };

	page_open(out, "tmactl report");
	if (window_sum_no_counters(style->window)) {
		section_uncounted(&screen, style);
		page_screen(out, &screen);
	} else {
		put_parts(out, report, style, trend);
	}
	page_close(out);
}
