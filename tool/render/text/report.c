// SPDX-License-Identifier: GPL-2.0
/* Lays out the text report from its sections. */
#include <stdlib.h>

#include "render/render.h"
#include "render/text/sections.h"
#include "render/window.h"
#include "util/escape.h"

static void blank_line(struct screen *screen, int rank)
{
	screen_line(screen, rank, INK_PLAIN, " ");
}

/* Saved counts cannot be asked for more, so all that they allow is shown. */
static enum detail detail_for(const struct analysis *analysis, const struct text_style *style)
{
	if (style->all)
		return DETAIL_ALL;
	return analysis->counts->planned ? DETAIL_OPENED : DETAIL_MEASURED;
}

/* Leaves the last line to the shell's prompt, unless a finding needs it. */
static void fit_one_screen(struct screen *screen)
{
	int lost = screen_fit(screen, SCREEN_HEIGHT - 1);

	if (lost < 0 || lost >= RANK_SPACING)
		return;
	screen_text(screen, RANK_ALWAYS, INK_FAINT, "", "More did not fit: add --all.");
	screen_fit(screen, SCREEN_HEIGHT);
}

static void lay_out_summary(struct screen *screen, const struct analysis *analysis,
			    const struct text_style *style)
{
	enum detail detail = detail_for(analysis, style);
	const struct row *whole = analysis->whole;

	blank_line(screen, RANK_SPACING);
	if (!whole->idle || detail == DETAIL_ALL) {
		section_tree(screen, analysis, whole, detail);
		blank_line(screen, RANK_SPACING);
	}
	if (!whole->idle)
		section_contention(screen, analysis);
	section_outliers(screen, analysis);
	section_vitals(screen, analysis, whole, detail == DETAIL_ALL);
	section_notes(screen, analysis);
	section_next(screen, analysis, style->standing);
	if (detail == DETAIL_OPENED)
		fit_one_screen(screen);
}

static void lay_out_whole_tree(struct screen *screen, const struct analysis *analysis,
			       const struct row *row)
{
	char *scope = words_ascii(row->scope);

	blank_line(screen, RANK_ALWAYS);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", scope);
	section_tree(screen, analysis, row, DETAIL_ALL);
	section_vitals(screen, analysis, row, true);
	free(scope);
}

static void lay_out_rows(struct screen *screen, const struct analysis *analysis, bool all)
{
	blank_line(screen, RANK_ALWAYS);
	section_table(screen, analysis, all);
	section_notes(screen, analysis);
	if (!all)
		return;
	lay_out_whole_tree(screen, analysis, analysis->whole);
	for (size_t i = 0; i < analysis->rows.nr; i++)
		if (!analysis->rows.at[i].idle)
			lay_out_whole_tree(screen, analysis, &analysis->rows.at[i]);
}

void render_text(FILE *out, const struct report *report, const struct text_style *style)
{
	for (size_t i = 0; i < report->nr_parts; i++) {
		const struct analysis *analysis = &report->parts[i];
		struct screen screen = { 0 };

		if (i)
			fputc('\n', out);
		if (!i && style->period)
			section_period(&screen, style->period, style->all);
		section_heading(&screen, analysis);
		section_verdict(&screen, analysis);
		if (analysis->per == SCOPE_ALL)
			lay_out_summary(&screen, analysis, style);
		else
			lay_out_rows(&screen, analysis, style->all);
		screen_flush(&screen, out, style->colour);
	}
}
