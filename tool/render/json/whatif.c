// SPDX-License-Identifier: GPL-2.0
/* A causal profile as JSON. */
#include "analysis/whatif/whatif.h"

#include "render/json/sampled.h"
#include "render/text/sections.h"

void render_whatif_json(FILE *out, const struct whatif *whatif)
{
	json_t *lines = json_array();
	STRBUF(verdict);

	for (int i = 0; i < whatif->nr_candidates; i++) {
		const struct candidate *candidate = &whatif->candidates[i];
		const struct gain *gain = &candidate->gain;
		json_t *line = json_pack(
			"{s:o, s:o, s:o, s:o, s:i, s:o}", "cpu_share",
			json_of_percent(candidate->share), "gain", json_of_percent(gain->value),
			"gain_low", json_of_percent(gain->low), "gain_high",
			json_of_percent(gain->high), "experiments", gain->experiments, "reason",
			json_of_text(candidate->reason));

		json_array_append_new(lines, sampled_add_code(line, &candidate->code));
	}
	whatif_verdict(&verdict, whatif);
	json_print_report(out,
			  json_pack("{s:f, s:o, s:o, s:o, s:b, s:o, s:s}", "seconds",
				    whatif->seconds, "progress_point", json_of_text(whatif->point),
				    "time_removed", json_of_percent(WHATIF_SPEEDUP),
				    "queued_percent", json_of_percent(whatif->crowding),
				    "interrupted", whatif->interrupted, "lines", lines, "summary",
				    verdict.text),
			  SAMPLED_LAYOUT);
}
