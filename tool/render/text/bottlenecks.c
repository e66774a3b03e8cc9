// SPDX-License-Identifier: GPL-2.0
/* The bottlenecks view for people: the largest first, with its bound on the gain and its advice. */
#include "topdown/tree/bottlenecks.h"

#include <math.h>
#include <string.h>

#include "render/text/sections.h"
#include "util/alloc.h"
#include "util/escape.h"

#define NAME_WIDTH 42
#define BAR_WIDTH 11
#define ROW_FORMAT "%c %-*s %6s %-7s %7s %s"
#define NAMED_IN_A_ROW 3

static const char *short_name(const struct bottleneck *bottleneck)
{
	return bottleneck->node->name + strlen("tma_bottleneck_");
}

struct cell cell_speedup(double speedup)
{
	return isnan(speedup) ?
		       cell_format("-") :
		       cell_format("%.*fx", speedup < 99.995 ? 2 : 0, fmin(speedup, 99999));
}

static void draw_line(struct screen *screen, const struct bottleneck *bottleneck)
{
	const struct value *value = bottleneck->value;
	int length = (int)round(fmin(fmax(value->value, 0), 100) * BAR_WIDTH / 100);
	struct cell interval = cell_format("%s", value->printed ? "printed" : "+-?");
	char bar[BAR_WIDTH + 2] = "|";

	if (value->state != VALUE_OK) {
		screen_line(screen, RANK_ALWAYS, INK_FAINT, "  %-*s %6s", NAME_WIDTH,
			    bottleneck->node->name, "-");
		return;
	}
	if (isfinite(value->error))
		interval = value->error < 999 ? cell_format("+-%.1f", value->error) :
						cell_format("+->999");
	memset(bar + 1, '#', length);
	screen_line(screen, RANK_ALWAYS,
		    value->over && bottleneck->advised ? INK_WARNING : INK_PLAIN, ROW_FORMAT,
		    value->over ? '*' : ' ', NAME_WIDTH, bottleneck->node->name,
		    cell_format("%.1f%%", fabs(value->value) < 0.05 ? 0 : value->value).text,
		    interval.text, cell_speedup(bottleneck->speedup).text, bar);
}

static void draw_table(struct screen *screen, const struct bottlenecks *view)
{
	screen_line(screen, RANK_ALWAYS, INK_FAINT, ROW_FORMAT, '*', NAME_WIDTH, "= over threshold",
		    "slots", "95% CI", "at most", "0       100%");
	for (int i = 0; i < view->nr; i++)
		draw_line(screen, &view->at[i]);
}

void section_bottleneck_headline(struct screen *screen, const struct bottlenecks *view)
{
	const struct bottleneck *largest = view->largest;
	STRBUF(text);

	if (!view->nr_valued)
		strbuf_add(&text, "The bottlenecks view has no values.");
	else if (!largest && view->nr_valued < view->nr)
		strbuf_add(&text,
			   "There is no value for %d of the %d bottlenecks, so the largest "
			   "loss is not known.",
			   view->nr - view->nr_valued, view->nr);
	else if (!largest)
		strbuf_add(&text, "None of the bottlenecks takes any slots.");
	else
		strbuf_add(&text, "The largest loss%s is %s, at %.0f%%\aof the slots.",
			   view->nr_valued < view->nr ? " that has a value" : "",
			   largest->node->name, largest->value->value);
	if (largest && !isnan(largest->speedup))
		strbuf_add(&text, " Without it, the same work would run at most %s as fast.",
			   cell_speedup(largest->speedup).text);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", text.text);
}

/* Neighbours that lack a value for the same reason share a paragraph. */
static void say_missing(struct screen *screen, const struct breakdown *breakdown,
			const struct row *row, const struct bottlenecks *view, bool all)
{
	char buffer[REASON_SIZE];
	STRBUF(names);

	for (int i = view->nr_valued; i < view->nr; i++) {
		const struct bottleneck *own = &view->at[i];
		enum value_state state = own->value->state;
		bool has_own_reason =
			(all && state == VALUE_UNCOUNTED) || state == VALUE_IMPOSSIBLE;
		const char *reason = row_reason(breakdown->counts, row, own->node->index, buffer);

		strbuf_join(&names, ", ", "%s", short_name(own));
		if (!has_own_reason && i + 1 < view->nr && own[1].value->state == state)
			continue;
		if (state == VALUE_UNCOUNTED && !all)
			reason = "not counted; --all names the events";
		screen_text(screen, RANK_ALWAYS, INK_FAINT, "No value", "%s: %s", names.text,
			    reason);
		strbuf_free(&names);
	}
}

static void say_caveats(struct screen *screen, const struct bottlenecks *view)
{
	STRBUF(simplified);

	for (int i = 0; i < view->nr_valued; i++)
		if (view->at[i].value->simplified)
			strbuf_join(&simplified, ", ", "%s", short_name(&view->at[i]));
	if (simplified.length)
		screen_text(screen, RANK_ALWAYS, INK_FAINT, "Simplified", "%s", simplified.text);
	if (view->overlap >= 1)
		screen_say(screen, "Note",
			   "Shares below zero mean that the formulas put %.0f points too many in "
			   "the others.",
			   view->overlap);
	if (view->nr_valued == view->nr && view->sum < 99)
		screen_say(screen, "Note",
			   "These add up to %.0f%%. The rest is only in the tree, as Intel has no "
			   "more of the view for this CPU.",
			   view->sum);
}

static void say_how_to_count(struct screen *screen, const struct breakdown *breakdown,
			     const struct bottlenecks *view, bool standing)
{
	enum value_state state = view->at[view->nr - 1].value->state;

	if (state == VALUE_UNPLANNED && breakdown->counts->widened)
		screen_say(screen, "Next", "To count them: %s\a--bottlenecks",
			   standing ? "tmactl\astart\a--replace" : "measure again with");
	else if (state == VALUE_NO_TURN)
		screen_say(screen, "Next", "Measure for a few seconds longer.");
	else if (breakdown->counts->imported &&
		 (state == VALUE_UNCOUNTED || state == VALUE_UNPRINTED))
		screen_say(screen, "Next",
			   "To count them, on that host: "
			   "tmactl\aexplain\a--perf-command\a--bottlenecks");
}

static void say_row(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		    bool all)
{
	struct bottlenecks view = bottlenecks_of(breakdown->model, row);
	AUTO_FREE char *name = escape_ascii(row_label(row));
	STRBUF(list);

	if (all) {
		screen_blank(screen, RANK_ALWAYS);
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", name);
		draw_table(screen, &view);
		say_missing(screen, breakdown, row, &view, true);
	} else {
		for (int i = 0; i < view.nr_valued && i < NAMED_IN_A_ROW; i++)
			strbuf_join(&list, ", ", "%s\a%.0f%%", short_name(&view.at[i]),
				    view.at[i].value->value);
		screen_say(screen, "Largest", "%s: %s", name,
			   list.length ? list.text : "no values");
	}
	free(view.at);
}

/* Keys come busiest first, and may be thousands. */
static void say_rows(struct screen *screen, const struct breakdown *breakdown, bool all)
{
	bool keys = counts_are_named_by(breakdown->counts, breakdown->per);
	size_t nr = 0;

	for (size_t i = 0; i < breakdown->rows.nr; i++)
		if (!breakdown->rows.at[i].idle && (++nr <= SCREEN_HEIGHT || all || !keys))
			say_row(screen, breakdown, &breakdown->rows.at[i], all);
	if (nr > SCREEN_HEIGHT && !all && keys)
		screen_say(screen, "Largest", "and %zu more, which --all lists",
			   nr - SCREEN_HEIGHT);
}

void section_bottleneck_remarks(struct screen *screen, const struct breakdown *breakdown,
				const struct bottlenecks *view, const struct text_style *style)
{
	for (int i = 0; i < view->nr_valued; i++)
		if (view->at[i].advised || style->all)
			screen_say(screen, "Try", "%s: %s", short_name(&view->at[i]),
				   view->at[i].node->full_advice);
	say_caveats(screen, view);
	say_missing(screen, breakdown, breakdown->whole, view, style->all);
	say_how_to_count(screen, breakdown, view, style->standing);
	if (view->nr_valued)
		say_rows(screen, breakdown, style->all);
}

void section_bottlenecks(struct screen *screen, const struct breakdown *breakdown,
			 const struct text_style *style)
{
	struct bottlenecks view;

	/* The verdict has said why there is nothing. */
	if (breakdown->whole->idle || breakdown->whole->flaw.kind)
		return;
	view = bottlenecks_of(breakdown->model, breakdown->whole);
	screen_blank(screen, RANK_ALWAYS);
	section_bottleneck_headline(screen, &view);
	screen_blank(screen, RANK_ALWAYS);
	if (view.nr_valued) {
		draw_table(screen, &view);
		screen_blank(screen, RANK_ALWAYS);
	}
	section_bottleneck_remarks(screen, breakdown, &view, style);
	free(view.at);
}
