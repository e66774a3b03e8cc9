// SPDX-License-Identifier: GPL-2.0
/* A profile as JSON. */

#include "analysis/profile/profile.h"
#include "render/json/sampled.h"

static json_t *weight_json(uint64_t samples, double share)
{
	return json_pack("{s:I, s:o}", "samples", (json_int_t)samples, "share",
			 json_of_percent(share));
}

static json_t *instructions_json(const struct hot_code *function)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct hot_instruction *row = &function->instructions[i];
		json_t *object = json_pack(
			"{s:o, s:o, s:o, s:o?}", "address", sampled_address(row->address), "text",
			json_of_text(row->text), "file", json_of_text(row->source.file), "line",
			row->source.file ? json_integer(row->source.line) : NULL);

		json_object_update_new(object, weight_json(row->samples, row->share));
		json_array_append_new(rows, object);
	}
	return rows;
}

static json_t *code_json(const struct hot_code *list, size_t nr)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < nr; i++) {
		json_t *object = sampled_add_code(weight_json(list[i].samples, list[i].share),
						  &list[i].code);

		if (list[i].nr_instructions)
			json_object_set_new(object, "instructions", instructions_json(&list[i]));
		json_array_append_new(rows, object);
	}
	return rows;
}

static json_t *branches_json(const struct profile *profile)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < profile->nr_branches; i++) {
		const struct hot_branch *branch = &profile->branches[i];

		json_array_append_new(
			rows, json_pack("{s:o, s:I, s:I, s:o, s:o}", "share",
					json_of_percent(branch->share), "taken",
					(json_int_t)branch->taken, "mispredicted",
					(json_int_t)branch->mispredicted, "from",
					sampled_add_code(json_object(), &branch->from), "to",
					sampled_add_code(json_object(), &branch->to)));
	}
	return rows;
}

json_t *profile_json(const struct profile *profile)
{
	static const char *const bases[] = { [BASIS_NODE] = "node",
					     [BASIS_CYCLES] = "cycles",
					     [BASIS_CLOCK] = "clock",
					     [BASIS_EVENT] = "event" };
	json_t *report = sampled_head(profile->model, &profile->summary);

	json_object_update_new(
		report, json_pack("{s:s, s:s?, s:b, s:I, s:f, s:o, s:o, s:o}", "basis",
				  bases[profile->summary.basis], "node", profile->node,
				  "is_bottleneck", profile->is_bottleneck, "samples",
				  (json_int_t)profile->samples, "events", profile->events,
				  "functions", code_json(profile->functions, profile->nr_functions),
				  "source_lines", code_json(profile->lines, profile->nr_lines),
				  "branches", branches_json(profile)));
	return report;
}

void render_profile_json(FILE *out, const struct profile *profile)
{
	json_print_report(out, profile_json(profile), SAMPLED_LAYOUT);
}

void render_changes_json(FILE *out, const struct profile_changes *changes)
{
	json_t *rows = json_array();

	for (const struct share_change *at = changes->at; at < changes->at + changes->nr; at++)
		json_array_append_new(
			rows, json_pack("{s:o, s:o, s:o}", "function", json_of_text(at->name),
					"before", json_of_percent(at->share[RUN_BEFORE]), "after",
					json_of_percent(at->share[RUN_AFTER])));
	json_print_report(out,
			  json_pack("{s:f, s:f, s:o}", "events_before", changes->totals[RUN_BEFORE],
				    "events_after", changes->totals[RUN_AFTER], "functions", rows),
			  SAMPLED_LAYOUT);
}
