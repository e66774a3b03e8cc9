// SPDX-License-Identifier: GPL-2.0
/* The waits as text: the costliest in a sentence, a table, and each one's waiters and holders. */
#include <inttypes.h>
#include <math.h>

#include "analysis/waits/waits.h"
#include "render/text/sections.h"

#define DETAILED 3
#define BRIEF_PARTIES 3
#define LEAST_PARTY 0.05

static struct cell cell_seconds(double seconds)
{
	return isnan(seconds) ? cell_format("-") : cell_elapsed(seconds);
}

/* A wait that goes by another thread's name, or by none, is told from its like by its process. */
static struct cell cell_wait(const struct wait *wait)
{
	bool by_thread = wait->kind == WAIT_PIPE || wait->kind == WAIT_NETWORK || wait->for_signal;

	if (wait->name && !by_thread)
		return cell_name(wait->name, 30);
	return cell_format("%s%s(in %s)", cell_name(wait->name ?: "", 12).text,
			   wait->name ? " " : "",
			   cell_name(wait->waiters->process, wait->name ? 12 : 25).text);
}

static void put_row(struct screen *screen, const struct wait *wait, size_t index)
{
	screen_line(screen, index < DETAILED ? RANK_ALWAYS : RANK_FINDING,
		    wait->for_work ? INK_FAINT : INK_PLAIN, "%3zu %6s %9s %9s %7d  %-9s %s",
		    index + 1,
		    wait->for_work ? "idle" : cell_format("%.1f%%", 100 * wait->share).text,
		    cell_seconds(wait->seconds).text, cell_seconds(wait->worst).text,
		    wait->nr_threads, wait_kind_name(wait->kind), cell_wait(wait).text);
}

static void put_party(struct screen *screen, int rank, const char *label,
		      const struct wait_party *party, bool holds, bool all)
{
	const struct wait_site *site = &party->site;
	STRBUF(buf);

	strbuf_add(&buf, "%.0f%% %s", 100 * party->share, cell_name(party->thread, 32).text);
	if (party->thread != party->process)
		strbuf_add(&buf, " of %s", cell_name(party->process, 32).text);
	wait_say_site(&buf, site);
	for (int i = 0; i < (all ? WAIT_CALLERS : !site->user_function) && site->callers[i]; i++)
		strbuf_add(&buf, " <\a%s", cell_phrase(site->callers[i], 40).text);
	if (holds && party->running > LEAST_PARTY && party->running < 1 - LEAST_PARTY)
		strbuf_add(&buf, ", running for %.0f%% of that", 100 * party->running);
	else if (holds)
		strbuf_add(&buf, party->running > 0.5 ? ", running" : ", itself waiting");
	screen_text(screen, rank, INK_PLAIN, label, "%s", buf.text);
}

static void put_parties(struct screen *screen, const struct wait *wait, bool holders, bool all)
{
	const struct wait_party *parties = holders ? wait->holders : wait->waiters;
	const char *label = !holders			 ? "Waiters" :
			    wait->is_lock		 ? "Holders" :
			    wait->kind == WAIT_RUN_QUEUE ? "On the CPU" :
							   "Woken by";

	for (int i = 0; i < (holders ? wait->nr_holders : wait->nr_waiters); i++)
		if (all || !i || (i < BRIEF_PARTIES && parties[i].share >= LEAST_PARTY))
			put_party(screen, i ? RANK_FINDING : RANK_ALWAYS, label, &parties[i],
				  holders, all);
}

static void put_details(struct screen *screen, const struct waits *waits, const struct wait *wait,
			bool all)
{
	size_t index = wait - waits->at;
	STRBUF(chain);

	screen_blank(screen, RANK_SPACING);
	screen_line(screen, RANK_ALWAYS, INK_STRONG, "%zu. %s%s%s", index + 1,
		    wait_kind_name(wait->kind), wait->name ? " " : "",
		    cell_name(wait->name ?: "", 60).text);
	put_parties(screen, wait, false, all);
	put_parties(screen, wait, true, all);
	/* The lead's is in the headline, and one link adds nothing to a holder that runs. */
	if (wait != waits->lead && (wait->nr_links != 1 || wait->chain->kind != WAIT_NONE))
		wait_say_chain(&chain, wait, NULL);
	if (chain.length)
		screen_say(screen, "Chain", "%s", chain.text);
}

void section_wait(struct screen *screen, const struct wait *wait)
{
	STRBUF(buf);

	wait_say_waiters(&buf, wait);
	wait_say_chain(&buf, wait, NULL);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", buf.text);
	screen_say(screen, "Time", "%s in all, %.1f%% of the target's; the worst wait took %s.",
		   cell_seconds(wait->seconds).text, 100 * wait->share,
		   cell_seconds(wait->worst).text);
	put_parties(screen, wait, false, true);
	put_parties(screen, wait, true, true);
}

void section_wait_notes(struct screen *screen, const struct waits *waits)
{
	for (size_t i = 0; i < waits->notes.nr; i++)
		screen_note(screen, i ? RANK_NOTE : RANK_FIRST_NOTE, waits->notes.at[i]);
}

static void put_headline(struct screen *screen, const struct waits *waits, const char *target)
{
	STRBUF(buf);

	screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL,
		    "%s, %s: threads ran for %s and waited for %s", target,
		    cell_duration(waits->seconds).text, cell_duration(waits->ran).text,
		    cell_duration(waits->waited).text);
	if (waits->lead) {
		wait_say_waiters(&buf, waits->lead);
		wait_say_chain(&buf, waits->lead, NULL);
	} else {
		strbuf_add(&buf, "Nothing holds the threads up: they run, or wait for work.");
	}
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", buf.text);
}

static struct screen lay_out(const struct waits *waits, const char *target, size_t detailed,
			     bool all)
{
	const struct wait_summary *summary = &waits->summary;
	struct screen screen = { 0 };

	put_headline(&screen, waits, target);
	screen_blank(&screen, RANK_FIRST_NOTE);
	if (waits->nr)
		screen_line(&screen, RANK_ALWAYS, INK_FAINT, "%3s %6s %9s %9s %7s  %-9s %s", "#",
			    "Share", "Total", "Worst", "Threads", "Kind", "Name");
	for (size_t i = 0; i < waits->nr; i++)
		put_row(&screen, &waits->at[i], i);
	if (waits->lead)
		put_details(&screen, waits, waits->lead, all);
	for (size_t i = 0, shown = !!waits->lead; i < waits->nr && shown < detailed; i++) {
		if (&waits->at[i] != waits->lead) {
			put_details(&screen, waits, &waits->at[i], all);
			shown++;
		}
	}
	if (waits->nr)
		screen_blank(&screen, RANK_FIRST_NOTE);
	if (waits->lead)
		screen_text(&screen, RANK_ALWAYS, INK_STRONG, "Try", "%s",
			    wait_advice(waits->lead));
	if (!all && waits->waited_for_work >= LEAST_PARTY * waits->seconds)
		screen_text(&screen, waits->nr ? RANK_NOTE : RANK_ALWAYS, INK_PLAIN, "Left out",
			    "%s of waiting for work, and small waits; --all lists them.",
			    cell_duration(waits->waited_for_work).text);
	section_wait_notes(&screen, waits);
	screen_text(&screen, RANK_NOTE, INK_FAINT, "Cost",
		    "%" PRIu64 " snapshots and %" PRIu64 " stacks, in %s of CPU time.",
		    summary->snapshots, summary->stacks,
		    cell_duration((double)summary->cpu_ns / NS_PER_S).text);
	return screen;
}

/* Details give way before the table's rows do, and a wait's as a whole. */
void render_waits_text(FILE *out, const struct waits *waits, const char *target, bool all,
		       bool colour)
{
	size_t detailed = all ? waits->nr : DETAILED;
	struct screen screen = lay_out(waits, target, detailed, all);

	while (!all) {
		int lost = screen_fit(&screen, SCREEN_HEIGHT - 1);

		if (lost < 0 || detailed == 1)
			break;
		screen_discard(&screen);
		screen = lay_out(waits, target, --detailed, all);
	}
	screen_flush(&screen, out, colour);
}
