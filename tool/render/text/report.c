// SPDX-License-Identifier: GPL-2.0
/* Lays out the text report from its sections. */
#include <string.h>

#include "render/text/traffic.h"
#include "source/window_sum.h"
#include "util/alloc.h"
#include "util/escape.h"

/* Saved counts cannot be asked for more, so all that they allow is shown. */
static enum detail detail_for(const struct breakdown *breakdown, const struct text_style *style)
{
	if (style->all)
		return DETAIL_ALL;
	return breakdown->counts->imported ? DETAIL_MEASURED : DETAIL_OPENED;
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

static void lay_out_summary(struct screen *screen, const struct breakdown *breakdown,
			    const struct text_style *style)
{
	enum detail detail = detail_for(breakdown, style);
	const struct row *whole = breakdown->whole;
	bool has_tree = !whole->idle && !whole->flaw.kind;

	screen_blank(screen, RANK_SPACING);
	if (has_tree || detail == DETAIL_ALL) {
		section_tree(screen, breakdown, whole, detail);
		screen_blank(screen, RANK_SPACING);
	}
	if (has_tree || breakdown->contended.nr)
		section_contention(screen, breakdown);
	section_outliers(screen, breakdown);
	section_vitals(screen, breakdown, whole, detail == DETAIL_ALL);
	section_notes(screen, breakdown);
	section_next(screen, breakdown, style->standing);
	if (detail == DETAIL_OPENED)
		fit_one_screen(screen);
}

static void lay_out_whole_tree(struct screen *screen, const struct breakdown *breakdown,
			       const struct row *row)
{
	AUTO_FREE char *scope = escape_ascii(row_label(row));
	AUTO_FREE char *path = escape_ascii(row->scope.name);

	screen_blank(screen, RANK_ALWAYS);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", scope);
	if (strcmp(scope, path) != 0)
		screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL, "%s", path);
	section_tree(screen, breakdown, row, DETAIL_ALL);
	section_vitals(screen, breakdown, row, true);
}

static void lay_out_rows(struct screen *screen, const struct breakdown *breakdown, bool all)
{
	screen_blank(screen, RANK_ALWAYS);
	if (counts_are_named_by(breakdown->counts, breakdown->per))
		section_keys(screen, breakdown, all);
	else
		section_table(screen, breakdown, all);
	if (!all)
		section_traffic(screen, RANK_ALWAYS, &breakdown->counts->traffic, -1,
				breakdown->counts->seconds, false);
	section_notes(screen, breakdown);
	if (!all)
		return;
	lay_out_whole_tree(screen, breakdown, breakdown->whole);
	for (size_t i = 0; i < breakdown->rows.nr; i++)
		if (!breakdown->rows.at[i].idle)
			lay_out_whole_tree(screen, breakdown, &breakdown->rows.at[i]);
}

void render_text(FILE *out, const struct report *report, const struct text_style *style)
{
	if (window_sum_no_counters(style->window)) {
		struct screen screen = { 0 };

		section_uncounted(&screen, style);
		screen_flush(&screen, out, style->colour);
		return;
	}
	for (size_t i = 0; i < report->nr_parts; i++) {
		const struct breakdown *breakdown = &report->parts[i];
		struct screen screen = { 0 };

		if (i)
			fputc('\n', out);
		if (!i && style->window) {
			section_window(&screen, style->window, style->all);
			section_per_op(&screen, style->per_op);
		}
		section_heading(&screen, breakdown);
		section_verdict(&screen, breakdown);
		if (breakdown->per == SCOPE_ALL)
			lay_out_summary(&screen, breakdown, style);
		else
			lay_out_rows(&screen, breakdown, style->all);
		if (model_has_bottlenecks(breakdown->model))
			section_bottlenecks(&screen, breakdown, style);
		screen_flush(&screen, out, style->colour);
	}
}
