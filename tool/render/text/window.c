// SPDX-License-Identifier: GPL-2.0
/* The lines above a report of the past. */

#include <math.h>
#include <string.h>

#include "analysis/per_op.h"
#include "render/text/sections.h"
#include "source/recording/description.h"
#include "source/window_sum.h"
#include "util/alloc.h"
#include "util/escape.h"

#define STRIP 60
#define FEW_GAPS 3
#define MAX_COMMAND 56

struct cell cell_window(const struct window_sum *window)
{
	json_t *words = json_object_get(window->description, "command"), *word;
	char times[2 * WHEN_SIZE];
	STRBUF(command);
	size_t i;

	if (!window->nr_runs)
		return cell_format("%s", when_span(window->span, times));
	json_array_foreach(words, i, word)
		strbuf_add(&command, "%s%s", i ? " " : "", json_string_value(word) ?: "");
	return cell_format("%s, %zu run%s",
			   cell_name(command.length ? command.text : "a command", MAX_COMMAND).text,
			   window->nr_runs, plural(window->nr_runs));
}

static struct cell cell_amount(const struct window_sum *window, enum amount amount)
{
	double mean = amount_spread(window, amount).mean;

	return amount_kinds[amount].in_seconds ? cell_elapsed(mean) : cell_count(mean, true);
}

/* The mean of a run, and its 95% interval if there are several. */
static struct cell cell_mean(const struct window_sum *window, enum amount amount)
{
	struct spread spread = amount_spread(window, amount);

	if (spread.nr < 2 || spread.mean <= 0)
		return cell_amount(window, amount);
	return cell_format("%s +-%.1f%% a run", cell_amount(window, amount).text,
			   100 * spread_error(&spread) / spread.mean);
}

static void say_amounts(struct screen *screen, const struct window_sum *window)
{
	screen_say(screen, "Time", "%s (user %s, system %s)", cell_mean(window, AMOUNT_TIME).text,
		   cell_amount(window, AMOUNT_USER_TIME).text,
		   cell_amount(window, AMOUNT_SYSTEM_TIME).text);
	if (!amount_spread(window, AMOUNT_SWITCHES).nr)
		return;
	screen_text(screen, RANK_NOTE, INK_PLAIN, "Switches", "%s (voluntary %s, involuntary %s)",
		    cell_mean(window, AMOUNT_SWITCHES).text,
		    cell_amount(window, AMOUNT_VOLUNTARY_SWITCHES).text,
		    cell_amount(window, AMOUNT_INVOLUNTARY_SWITCHES).text);
	screen_text(screen, RANK_NOTE, INK_PLAIN, "Faults", "%s (minor %s, major %s)",
		    cell_mean(window, AMOUNT_FAULTS).text,
		    cell_amount(window, AMOUNT_MINOR_FAULTS).text,
		    cell_amount(window, AMOUNT_MAJOR_FAULTS).text);
}

static void say_runs(struct screen *screen, const struct window_sum *window)
{
	int status = window->runs[window->nr_runs - 1].status;

	screen_say(screen, "Command", "%s%s", cell_window(window).text,
		   status ? cell_format("; it failed with status %d", status).text : "");
	say_amounts(screen, window);
}

static void say_when(struct screen *screen, const struct window_sum *window)
{
	const char *offset = description_text(window->description, "utc_offset");
	const char *host = description_text(window->description, "host");
	char times[2 * WHEN_SIZE], here[WHEN_SIZE];

	when_span(window->span, times);
	if (!host || !offset)
		screen_say(screen, "When", "%s", times);
	else if (strcmp(offset, when_offset(window->span.to, here)) != 0)
		screen_say(screen, "When", "%s, on %s, whose own zone was UTC%s", times,
			   cell_name(host, 64).text, cell_name(offset, 6).text);
	else
		screen_say(screen, "When", "%s, on %s", times, cell_name(host, 64).text);
}

static int column_of(const struct window_sum *window, int64_t time)
{
	double share =
		(double)(time - window->span.from) / (double)(window->span.to - window->span.from);

	return (int)fmin(fmax(round(share * STRIP), 0), STRIP);
}

/* The shortest gap gets a column. */
static void draw_strip(struct screen *screen, const struct window_sum *window)
{
	char strip[STRIP + 1] = "";
	double missing = 0;

	memset(strip, '#', STRIP);
	for (size_t i = 0; i < window->gaps.nr; i++) {
		struct span gap = window->gaps.at[i];
		int from = (int)fmin(column_of(window, gap.from), STRIP - 1);

		memset(strip + from, '.', (int)fmax(column_of(window, gap.to) - from, 1));
		missing += span_seconds(gap);
	}
	screen_say(screen, "Gaps",
		   "%zu, with no data for %s (%.0f%% of the time):", window->gaps.nr,
		   cell_duration(missing).text, 100 * missing / span_seconds(window->span));
	screen_text(screen, RANK_NOTE, INK_PLAIN, "Gaps", "[%s]", strip);
}

static void say_gaps(struct screen *screen, const struct window_sum *window, bool all)
{
	size_t shown = all || window->gaps.nr <= FEW_GAPS ? window->gaps.nr : FEW_GAPS - 1;
	char from[WHEN_SIZE], to[WHEN_SIZE];

	draw_strip(screen, window);
	for (size_t i = 0; i < shown; i++) {
		struct span gap = window->gaps.at[i];

		screen_say(screen, "Gaps", "%s to %s",
			   when_clock(gap.from, window->span.from, from),
			   when_clock(gap.to, gap.from, to));
	}
	if (shown < window->gaps.nr)
		screen_say(screen, "Gaps", "and %zu more, which --all lists",
			   window->gaps.nr - shown);
}

void section_window(struct screen *screen, const struct window_sum *window, bool all)
{
	if (window->nr_runs)
		say_runs(screen, window);
	else
		say_when(screen, window);
	if (window->gaps.nr)
		say_gaps(screen, window, all);
}

struct cell cell_per_op(const struct op_figure *figure, double value)
{
	if (!figure->in_seconds)
		return cell_count(value, true);
	if (value >= 0.99995e-3)
		return cell_elapsed(value);
	return value >= 0.99995e-6 ? cell_format("%.4g us", value * 1e6) :
				     cell_format("%.4g ns", value * 1e9);
}

static void list_figure(struct strbuf *list, const struct op_figure *figure)
{
	strbuf_join(list, ", ", "%s\a", figure->name + (figure->is_node ? strlen("tma_") : 0));
	strbuf_add(list, "%s",
		   isnan(figure->value) ? "-" : cell_per_op(figure, figure->value).text);
	if (figure->error >= 0 && figure->value > 0)
		strbuf_add(list, "\a+-%.1f%%", 100 * figure->error / figure->value);
	if (figure->is_node)
		strbuf_add(list, "\a%s", figure->unit);
	/* A number stays with its prefix. */
	for (char *c = list->text + 1; *c; c++)
		if (*c == ' ' && c[-1] != ',')
			*c = '\a';
}

void section_per_op(struct screen *screen, const struct per_op *per_op)
{
	STRBUF(amounts);
	STRBUF(nodes);

	if (!per_op)
		return;
	for (size_t i = 0; i < per_op->nr_figures; i++) {
		const struct op_figure *figure = &per_op->figures[i];

		if (!isnan(figure->value) || !window_sum_no_counters(per_op->window))
			list_figure(figure->is_node ? &nodes : &amounts, figure);
	}
	screen_say(screen, "Per op", "%s (%.0f\aop%s\aa\arun)", amounts.text,
		   per_op_operations(per_op), per_op_operations(per_op) > 1 ? "s" : "");
	if (nodes.length)
		screen_say(screen, "Per op", "%s", nodes.text);
}

void section_uncounted(struct screen *screen, const struct text_style *style)
{
	const struct window_sum *window = style->window;
	struct no_counters why = description_no_counters(window->description);
	const struct notes *notes = &window->sum.reading.part->notes;
	AUTO_FREE char *reason = escape_ascii(why.reason);
	AUTO_FREE char *advice = escape_ascii(why.remedy ?: "");

	say_runs(screen, window);
	section_per_op(screen, style->per_op);
	screen_blank(screen, RANK_ALWAYS);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "No counters, so no breakdown: %.512s.",
		    reason);
	for (size_t i = 0; i < notes->nr; i++)
		screen_note(screen, RANK_ALWAYS, notes->at[i]);
	if (advice[0])
		screen_say(screen, "To count", "%.512s", advice);
}
