// SPDX-License-Identifier: GPL-2.0
/* The lines, ranked by what making them faster would gain. */

#include "analysis/whatif/whatif.h"
#include "render/text/sections.h"

#define PLACE_WIDTH 24
#define FUNCTION_WIDTH 16

static struct cell place(const struct candidate *candidate)
{
	return cell_source(&candidate->code.source, PLACE_WIDTH);
}

void whatif_verdict(struct strbuf *buf, const struct whatif *whatif)
{
	const struct candidate *best = whatif->best, *hottest = whatif->decoy;

	if (!best) {
		strbuf_add(buf, "%s If one should, give --for more time.",
			   whatif->candidates->reason ?
				   "There is too little data to say which line would pay." :
				   "No line shows a gain that stands out from the noise.");
		return;
	}
	strbuf_add(buf, "Making %s twice as fast would raise throughput by about %.0f%%.",
		   place(best).text, 100 * best->gain.value);
	if (hottest)
		strbuf_add(buf, " The hottest line, %s, would gain %s.", place(hottest).text,
			   hottest->pays ? "less" : "nothing that can be measured");
}

static void put_row(struct screen *screen, const struct candidate *candidate)
{
	const struct gain *gain = &candidate->gain;
	STRBUF(result);

	if (candidate->reason)
		strbuf_add(&result, "%s", cell_name(candidate->reason, 31).text);
	else
		strbuf_add(&result, "%+5.0f%%  %+5.0f to %+4.0f %8d", 100 * gain->value,
			   100 * gain->low, 100 * gain->high, gain->experiments);
	screen_line(screen, RANK_ALWAYS, candidate->pays ? INK_WARNING : INK_PLAIN,
		    "%-*s %-*s %4.0f%%  %s", PLACE_WIDTH, place(candidate).text, FUNCTION_WIDTH,
		    cell_function(&candidate->code, FUNCTION_WIDTH).text, 100 * candidate->share,
		    result.text);
}

void render_whatif_text(FILE *out, const struct whatif *whatif, bool colour)
{
	struct strbuf verdict = { 0 };
	struct screen screen = { 0 };

	whatif_verdict(&verdict, whatif);
	screen_text(&screen, RANK_ALWAYS, INK_FAINT, NULL,
		    "Causal profile, %s%s, throughput at the progress point '%s'",
		    cell_duration(whatif->seconds).text,
		    whatif->interrupted ? " until interrupted" : "",
		    cell_path(whatif->point, 24).text);
	screen_text(&screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", verdict.text);
	screen_blank(&screen, RANK_ALWAYS);
	screen_line(&screen, RANK_ALWAYS, INK_FAINT, "%-*s %-*s %5s  %6s  %13s %8s", PLACE_WIDTH,
		    "line, if twice as fast", FUNCTION_WIDTH, "function", "CPU", "gain", "95% CI",
		    "trials");
	for (int i = 0; i < whatif->nr_candidates; i++)
		put_row(&screen, &whatif->candidates[i]);
	if (whatif->crowded) {
		screen_blank(&screen, RANK_ALWAYS);
		screen_text(
			&screen, RANK_ALWAYS, INK_WARNING, "Note",
			"Its threads waited %.1f s for a CPU for each second that they ran, which "
			"blurs the experiments. Give them CPUs of their own.",
			whatif->crowding);
	}
	screen_flush(&screen, out, colour);
}
