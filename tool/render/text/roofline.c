// SPDX-License-Identifier: GPL-2.0
/* A roofline on one screen: the verdict, each ceiling beside its use, and what to try. */
#include <math.h>

#include "analysis/roofline/roofline.h"
#include "render/text/traffic.h"

#define GIGA 1e9

struct cell cell_ceilings(const struct roofline *roofline)
{
	const struct ceilings *ceilings = roofline->ceilings;
	int nr = cpuset_count(&ceilings->cpus);

	return cell_format("%d thread%s, %s, %s precision", nr, plural(nr), ceilings->instructions,
			   ceilings->precision == PRECISION_DOUBLE ? "double" : "single");
}

static void say_placed(struct strbuf *buf, const struct roofline *roofline)
{
	bool memory = roofline->bound == BOUND_MEMORY;

	strbuf_add(buf, " is %s bound: ", memory ? "memory" : "compute");
	if (isinf(roofline->intensity))
		strbuf_add(buf, "it read nothing from memory.");
	else
		strbuf_add(buf, "its %.3g FLOP a byte is %s the ridge point of %.3g.",
			   roofline->intensity, memory ? "below" : "above", roofline->ridge);
	strbuf_add(buf, " It reaches %.3g of the %.3g GFLOP/s that this allows, so ",
		   roofline->flops / GIGA, roofline->roof / GIGA);
	if (roofline->headroom > 1)
		strbuf_add(buf, "the headroom is %.1fx.", roofline->headroom);
	else
		strbuf_add(buf, "there is no headroom.");
}

static void put_verdict(struct screen *screen, const struct roofline *roofline)
{
	STRBUF(buf);

	strbuf_add(&buf, "'%s'", cell_phrase(roofline->command, 40).text);
	if (roofline->bound == BOUND_UNKNOWN)
		strbuf_add(&buf, " cannot be placed: %s.", roofline->work->missing.message);
	else if (roofline->bound == BOUND_NO_FLOPS)
		strbuf_add(&buf, " did no floating-point work, so it has no place on a roofline.");
	else
		say_placed(&buf, roofline);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", buf.text);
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

static void put_amount(struct strbuf *buf, const struct work_amount *amount, const char *unit)
{
	if (isnan(amount->total))
		return;
	strbuf_add(buf, ", %.4g\a%s", amount->total / GIGA, unit);
	if (amount->given)
		strbuf_add(buf, "\a(given)");
	else if (isfinite(amount->error) && amount->total > 0)
		strbuf_add(buf, "\a+-%.1f%%", 100 * amount->error / amount->total);
}

static void put_work(struct screen *screen, const struct roofline *roofline)
{
	const struct work *work = roofline->work;
	STRBUF(totals);

	strbuf_add(&totals, "%s on %.1f CPUs", cell_duration(work->seconds).text, work->cpus);
	put_amount(&totals, &work->flops, "GFLOP");
	put_amount(&totals, &work->bytes[LEVEL_MEMORY], "GB");
	screen_say(screen, "Command", "%s", totals.text);
	if (roofline->method)
		screen_say(screen, "Traffic", "%s", roofline->method);
	if (roofline->no_controllers && work->lack != TRAFFIC_NO_PMU)
		screen_say(screen, "Traffic", "The memory controllers were not used: %s.",
			   roofline->no_controllers);
	if (roofline->tighter_cache >= 0)
		screen_text(screen, RANK_ALWAYS, INK_WARNING, "Note",
			    "Its traffic from %s would reach that ceiling sooner.",
			    level_names[roofline->tighter_cache]);
}

static void put_kept(struct screen *screen, const struct bus_ceilings *buses)
{
	STRBUF(list);

	for (int i = 0; i < buses->nr; i++)
		strbuf_join(&list, ", ", "%s\aGB/s on socket\a%d",
			    cell_bandwidth(buses->at[i].rate).text, buses->at[i].socket);
	screen_say(screen, "Kept", "For 'tmactl why', memory's ceiling: %s.", list.text);
}

void render_roofline_text(FILE *out, const struct roofline *roofline, bool colour)
{
	struct screen screen = { 0 };

	screen_text(&screen, RANK_ALWAYS, INK_FAINT, NULL, "Ceilings for %s, on %s",
		    cell_ceilings(roofline).text, cell_cpus(&roofline->ceilings->cpus).text);
	if (roofline->work)
		put_verdict(&screen, roofline);
	screen_blank(&screen, RANK_ALWAYS);
	put_table(&screen, roofline);
	if (roofline->work || roofline->crowded || roofline->kept)
		screen_blank(&screen, RANK_ALWAYS);
	if (roofline->work)
		put_work(&screen, roofline);
	if (roofline->kept)
		put_kept(&screen, &roofline->ceilings->buses);
	if (roofline->crowded)
		screen_text(
			&screen, RANK_ALWAYS, INK_WARNING, "Note",
			"Others had these CPUs for %.0f%% of the time, so the ceilings are too low. "
			"Measure on a quiet machine.",
			100 * roofline->ceilings->crowding);
	if (roofline->work)
		screen_text(&screen, RANK_ALWAYS, INK_STRONG, "Try", "%s", roofline->advice);
	screen_flush(&screen, out, colour);
}
