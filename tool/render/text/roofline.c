// SPDX-License-Identifier: GPL-2.0
/* A roofline on one screen: the verdict, each ceiling beside its use, and what to try. */
#include <math.h>
#include <stdlib.h>

#include "render/roofline.h"
#include "render/screen.h"
#include "render/words.h"

#define GIGA 1e9
#define AT_THE_ROOF 1.25
#define FAR_BELOW 4
#define CROWDED 0.2

void roofline_setting(struct prose *prose, const struct ceilings *ceilings)
{
	int nr = cpuset_count(&ceilings->cpus);

	prose_add(prose, "%d thread%s, %s, %s precision", nr, nr == 1 ? "" : "s",
		  ceilings->instructions,
		  ceilings->precision == PRECISION_DOUBLE ? "double" : "single");
}

void roofline_method(struct prose *prose, const struct roofline *roofline)
{
	const struct work *work = roofline->work;

	if (!work || isnan(work->bytes[LEVEL_MEMORY].total))
		return;
	if (work->bytes[LEVEL_MEMORY].given)
		prose_add(prose, "As given with --bytes; nothing checks it.");
	else
		prose_add(
			prose,
			"Counted at the cores%s, as lines read from beyond the last cache. That misses "
			"write-backs, streaming stores and some prefetches, so the true intensity may "
			"be lower.",
			work->user_only ? ", in user mode only" : "");
}

static void say_placed(struct prose *prose, const struct roofline *roofline)
{
	bool memory = roofline->bound == BOUND_MEMORY;

	prose_add(prose, " is %s bound: ", memory ? "memory" : "compute");
	if (isinf(roofline->intensity))
		prose_add(prose, "it read nothing from memory.");
	else
		prose_add(prose, "its %.3g FLOP a byte is %s the ridge point of %.3g.",
			  roofline->intensity, memory ? "below" : "above", roofline->ridge);
	prose_add(prose, " It reaches %.3g of the %.3g GFLOP/s that this allows, so ",
		  roofline->flops / GIGA, roofline->roof / GIGA);
	if (roofline->headroom > 1)
		prose_add(prose, "the headroom is %.1fx.", roofline->headroom);
	else
		prose_add(prose, "there is no headroom.");
}

static void put_verdict(struct screen *screen, const struct roofline *roofline)
{
	struct prose prose = { 0 };

	prose_add(&prose, "'");
	prose_name(&prose, roofline->command, 40);
	prose_add(&prose, "'");
	if (roofline->bound == BOUND_UNKNOWN)
		prose_add(&prose, " cannot be placed: %s.", roofline->work->missing.message);
	else if (roofline->bound == BOUND_NO_FLOPS)
		prose_add(&prose, " did no floating-point work, so it has no place on a roofline.");
	else
		say_placed(&prose, roofline);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", prose.text);
}

static void put_row(struct screen *screen, const char *name, const char *unit, double ceiling,
		    double used, size_t working_set)
{
	char set[32] = "", use[64] = "";

	if (working_set)
		snprintf(set, sizeof(set), "%zu %s",
			 working_set >> (working_set < LAYOUT_PIECE ? 10 : 20),
			 working_set < LAYOUT_PIECE ? "KiB" : "MiB");
	if (!isnan(used))
		snprintf(use, sizeof(use), "%9.2f %-7s %5.1f%%", used / GIGA, unit,
			 100 * used / ceiling);
	screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%-8s %9.1f %-7s %11s   %s", name,
		    ceiling / GIGA, unit, set, use);
}

static void put_table(struct screen *screen, const struct roofline *roofline)
{
	const struct ceilings *ceilings = roofline->ceilings;
	bool used = !isnan(roofline->flops) || !isnan(roofline->bandwidth[LEVEL_MEMORY]);

	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%18s %19s   %9s", "ceiling", "a thread reads",
		    used ? "used" : "");
	put_row(screen, "compute", "GFLOP/s", ceilings->flops, roofline->flops, 0);
	for (int level = 0; level < NR_LEVELS; level++)
		if (ceilings->working_set[level])
			put_row(screen, level_names[level], "GB/s", ceilings->bandwidth[level],
				roofline->bandwidth[level], ceilings->working_set[level]);
	screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%-8s %9.2f FLOP a byte from memory", "ridge",
		    roofline->ridge);
}

static const char *advice(const struct roofline *roofline)
{
	if (roofline->bound == BOUND_UNKNOWN)
		return "If you know the totals, give them with --flops and --bytes.";
	if (roofline->bound == BOUND_NO_FLOPS)
		return "'tmactl why' also explains integer work.";
	if (roofline->headroom > FAR_BELOW)
		return "It is far below its roof, so something else holds it back first: latency, "
		       "scalar code or waiting. 'tmactl why' says which.";
	if (roofline->bound == BOUND_MEMORY)
		return "Move fewer bytes: keep what is used together, use smaller types, and block "
		       "loops so that data is reused while it is cached.";
	if (roofline->headroom > AT_THE_ROOF)
		return "Use the widest vectors, fused multiply-adds, and several independent sums.";
	return "Only fewer operations, a lower precision or more cores will make it faster.";
}

static void put_amount(struct prose *prose, const struct work_amount *amount, const char *unit)
{
	if (isnan(amount->total))
		return;
	prose_add(prose, ", %.4g\a%s", amount->total / GIGA, unit);
	if (amount->given)
		prose_add(prose, "\a(given)");
	else if (isfinite(amount->error) && amount->total > 0)
		prose_add(prose, "\a+-%.1f%%", 100 * amount->error / amount->total);
}

static void put_work(struct screen *screen, const struct roofline *roofline)
{
	const struct work *work = roofline->work;
	struct prose totals = { 0 }, method = { 0 };

	prose_take(&totals, words_duration(work->seconds));
	prose_add(&totals, " on %.1f CPUs", work->cpus);
	put_amount(&totals, &work->flops, "GFLOP");
	put_amount(&totals, &work->bytes[LEVEL_MEMORY], "GB");
	screen_text(screen, RANK_ALWAYS, INK_PLAIN, "Command", "%s", totals.text);
	roofline_method(&method, roofline);
	if (method.text[0])
		screen_text(screen, RANK_ALWAYS, INK_PLAIN, "Traffic", "%s", method.text);
	if (roofline->tighter_cache >= 0)
		screen_text(screen, RANK_ALWAYS, INK_WARNING, "Note",
			    "Its traffic from %s would reach that ceiling sooner.",
			    level_names[roofline->tighter_cache]);
}

void render_roofline_text(FILE *out, const struct roofline *roofline, bool colour)
{
	struct screen screen = { 0 };
	struct prose heading = { 0 };

	roofline_setting(&heading, roofline->ceilings);
	prose_add(&heading, ", on ");
	prose_take(&heading, words_cpus(&roofline->ceilings->cpus));
	screen_text(&screen, RANK_ALWAYS, INK_FAINT, NULL, "Ceilings for %s", heading.text);
	if (roofline->work)
		put_verdict(&screen, roofline);
	screen_line(&screen, RANK_ALWAYS, INK_PLAIN, " ");
	put_table(&screen, roofline);
	if (roofline->work || roofline->ceilings->crowding > CROWDED)
		screen_line(&screen, RANK_ALWAYS, INK_PLAIN, " ");
	if (roofline->work)
		put_work(&screen, roofline);
	if (roofline->ceilings->crowding > CROWDED)
		screen_text(
			&screen, RANK_ALWAYS, INK_WARNING, "Note",
			"Others had these CPUs for %.0f%% of the time, so the ceilings are too low. "
			"Measure on a quiet machine.",
			100 * roofline->ceilings->crowding);
	if (roofline->work)
		screen_text(&screen, RANK_ALWAYS, INK_STRONG, "Try", "%s", advice(roofline));
	screen_flush(&screen, out, colour);
}
