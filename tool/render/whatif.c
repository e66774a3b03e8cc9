// SPDX-License-Identifier: GPL-2.0
/* The lines, ranked by what making them faster would gain. */
#include "render/whatif.h"

#include <math.h>

#include "render/prose.h"
#include "render/sampled.h"
#include "render/words.h"

#define PLACE_WIDTH 24
#define FUNCTION_WIDTH 16
#define CROWDED 0.2

static bool pays(const struct candidate *candidate)
{
	return candidate->gain.low > 0;
}

static struct cell place(const struct candidate *candidate)
{
	return cell_source(&candidate->code.source, PLACE_WIDTH);
}

static void say_verdict(struct prose *prose, const struct whatif *whatif)
{
	const struct candidate *best = NULL, *hottest = whatif->candidates;

	for (int i = whatif->nr_candidates; i--;) {
		best = pays(&whatif->candidates[i]) ? &whatif->candidates[i] : best;
		hottest = whatif->candidates[i].hottest ? &whatif->candidates[i] : hottest;
	}
	if (!best) {
		prose_add(prose, "%s If one should, give --for more time.",
			  whatif->candidates->reason ?
				  "There is too little data to say which line would pay." :
				  "No line shows a gain that stands out from the noise.");
		return;
	}
	prose_add(prose, "Making %s twice as fast would raise throughput by about %.0f%%.",
		  place(best).text, 100 * best->gain.value);
	if (hottest->gain.high < best->gain.low)
		prose_add(prose, " The hottest line, %s, would gain %s.", place(hottest).text,
			  pays(hottest) ? "less" : "nothing that can be measured");
}

static void put_row(struct screen *screen, const struct candidate *candidate)
{
	const struct gain *gain = &candidate->gain;
	struct prose result = { 0 };

	if (candidate->reason)
		prose_add(&result, "%s", cell_name(candidate->reason, 31).text);
	else
		prose_add(&result, "%+5.0f%%  %+5.0f to %+4.0f %8d", 100 * gain->value,
			  100 * gain->low, 100 * gain->high, gain->experiments);
	screen_line(screen, RANK_ALWAYS, pays(candidate) ? INK_WARNING : INK_PLAIN,
		    "%-*s %-*s %4.0f%%  %s", PLACE_WIDTH, place(candidate).text, FUNCTION_WIDTH,
		    cell_function(&candidate->code, FUNCTION_WIDTH).text, 100 * candidate->share,
		    result.text);
}

void render_whatif_text(FILE *out, const struct whatif *whatif, bool colour)
{
	struct prose heading = { 0 }, verdict = { 0 };
	struct screen screen = { 0 };

	prose_take(&heading, words_duration(whatif->seconds));
	prose_add(&heading, "%s, throughput at the progress point '%s'",
		  whatif->interrupted ? " until interrupted" : "",
		  cell_path(whatif->point, 24).text);
	say_verdict(&verdict, whatif);
	screen_text(&screen, RANK_ALWAYS, INK_FAINT, NULL, "Causal profile, %s", heading.text);
	screen_text(&screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", verdict.text);
	screen_line(&screen, RANK_ALWAYS, INK_PLAIN, " ");
	screen_line(&screen, RANK_ALWAYS, INK_FAINT, "%-*s %-*s %5s  %6s  %13s %8s", PLACE_WIDTH,
		    "line, if twice as fast", FUNCTION_WIDTH, "function", "CPU", "gain", "95% CI",
		    "trials");
	for (int i = 0; i < whatif->nr_candidates; i++)
		put_row(&screen, &whatif->candidates[i]);
	if (whatif->crowding > CROWDED) {
		screen_line(&screen, RANK_ALWAYS, INK_PLAIN, " ");
		screen_text(
			&screen, RANK_ALWAYS, INK_WARNING, "Note",
			"Its threads waited %.1f s for a CPU for each second that they ran, which "
			"blurs the experiments. Give them CPUs of their own.",
			whatif->crowding);
	}
	screen_flush(&screen, out, colour);
}

static json_t *percent(double share)
{
	return sampled_percent(isfinite(share) ? share : NAN);
}

void render_whatif_json(FILE *out, const struct whatif *whatif)
{
	json_t *lines = json_array();

	for (int i = 0; i < whatif->nr_candidates; i++) {
		const struct candidate *candidate = &whatif->candidates[i];
		const struct gain *gain = &candidate->gain;
		json_t *line = json_pack("{s:o, s:o, s:o, s:o, s:i, s:o}", "cpu_share",
					 percent(candidate->share), "gain", percent(gain->value),
					 "gain_low", percent(gain->low), "gain_high",
					 percent(gain->high), "experiments", gain->experiments,
					 "reason", sampled_string(candidate->reason));

		json_array_append_new(lines, sampled_add_code(line, &candidate->code));
	}
	sampled_print(out,
		      json_pack("{s:i, s:f, s:o, s:o, s:o, s:b, s:o}", "schema", 1, "seconds",
				whatif->seconds, "progress_point", sampled_string(whatif->point),
				"time_removed", percent(WHATIF_SPEEDUP), "queued_percent",
				percent(whatif->crowding), "interrupted", whatif->interrupted,
				"lines", lines));
}
