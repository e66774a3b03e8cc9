// SPDX-License-Identifier: GPL-2.0
/* The findings of doctor and selftest as JSON. */
#include "analysis/doctor/findings.h"
#include "render/render.h"
#include "render/words.h"
#include "util/json.h"

void render_checks_json(const struct findings *findings)
{
	json_t *checks = json_object();

	for (size_t i = 0; i < findings->nr; i++) {
		const struct finding *finding = &findings->at[i];

		json_object_set_new(
			checks, finding->topic,
			json_pack("{s:s, s:o?, s:o?}", "grade", grade_names[finding->grade], "text",
				  json_string(finding->text), "remedy",
				  finding->remedy[0] ? json_string(finding->remedy) : NULL));
	}
	json_print_report(stdout, json_pack("{s:o}", "checks", checks), JSON_INDENT(2));
}
