// SPDX-License-Identifier: GPL-2.0
/* A roofline as JSON. */

#include "analysis/roofline/roofline.h"
#include "render/json/sampled.h"

static json_t *ceilings_json(const struct roofline *roofline)
{
	static const struct bus_ceilings none;
	const struct ceilings *ceilings = roofline->ceilings;
	json_t *levels = json_object();

	for (int level = 0; level < NR_LEVELS; level++)
		if (ceilings->working_set[level])
			json_object_set_new(levels, level_names[level],
					    json_pack("{s:o, s:I}", "bytes_per_second",
						      json_of_number(ceilings->bandwidth[level]),
						      "working_set",
						      (json_int_t)ceilings->working_set[level]));
	return json_pack("{s:i, s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "threads",
			 cpuset_count(&ceilings->cpus), "cpus", json_of_cpus(&ceilings->cpus),
			 "instructions", ceilings->instructions, "precision",
			 ceilings->precision == PRECISION_DOUBLE ? "double" : "single",
			 "flops_per_second", json_of_number(ceilings->flops), "levels", levels,
			 "ridge", json_of_number(roofline->ridge), "crowded_percent",
			 json_of_percent(ceilings->crowding), "kept",
			 bus_ceilings_json(roofline->kept ? &ceilings->buses : &none));
}

static json_t *amount_json(const struct work_amount *amount)
{
	return json_pack("{s:o, s:o, s:b}", "value", json_of_number(amount->total), "error",
			 json_of_number(amount->error), "given", amount->given);
}

static json_t *work_json(const struct roofline *roofline)
{
	static const char *const bounds[] = { [BOUND_NO_FLOPS] = "no_flops",
					      [BOUND_MEMORY] = "memory",
					      [BOUND_COMPUTE] = "compute" };
	const struct work *work = roofline->work;
	json_t *bytes = json_object();

	for (int level = LEVEL_L2; level < NR_LEVELS; level++)
		json_object_set_new(bytes, level_names[level], amount_json(&work->bytes[level]));
	json_object_update_new(json_object_get(bytes, level_names[LEVEL_MEMORY]),
			       json_pack("{s:b, s:s?}", "at_controllers", work->at_controllers,
					 "reason", roofline->no_controllers));
	return json_pack(
		"{s:o, s:s?, s:o*, s:o, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:s}", "name",
		json_of_text(roofline->command), "bound", bounds[roofline->bound], "reason",
		roofline->bound ? NULL : json_of_text(work->missing.message), "seconds",
		json_of_number(work->seconds), "cpus", json_of_number(work->cpus), "flops",
		amount_json(&work->flops), "bytes", bytes, "traffic_method", roofline->method,
		"intensity", json_of_number(roofline->intensity), "flops_per_second",
		json_of_number(roofline->flops), "roof", json_of_number(roofline->roof), "headroom",
		json_of_number(roofline->headroom), "advice", roofline->advice);
}

void render_roofline_json(FILE *out, const struct roofline *roofline)
{
	json_print_report(out,
			  json_pack("{s:o, s:o?}", "ceilings", ceilings_json(roofline), "command",
				    roofline->work ? work_json(roofline) : NULL),
			  SAMPLED_LAYOUT);
}
