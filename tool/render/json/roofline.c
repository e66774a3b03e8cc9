// SPDX-License-Identifier: GPL-2.0
/* A roofline as JSON. */
#include <math.h>
#include <stdlib.h>

#include "render/roofline.h"
#include "render/sampled.h"

static json_t *figure(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *ceilings_json(const struct roofline *roofline)
{
	const struct ceilings *ceilings = roofline->ceilings;
	char *cpus = cpuset_format(&ceilings->cpus);
	json_t *levels = json_object(), *object;

	for (int level = 0; level < NR_LEVELS; level++)
		if (ceilings->working_set[level])
			json_object_set_new(levels, level_names[level],
					    json_pack("{s:o, s:I}", "bytes_per_second",
						      figure(ceilings->bandwidth[level]),
						      "working_set",
						      (json_int_t)ceilings->working_set[level]));
	object = json_pack(
		"{s:i, s:s, s:s, s:s, s:o, s:o, s:o, s:o}", "threads",
		cpuset_count(&ceilings->cpus), "cpus", cpus, "instructions", ceilings->instructions,
		"precision", ceilings->precision == PRECISION_DOUBLE ? "double" : "single",
		"flops_per_second", figure(ceilings->flops), "levels", levels, "ridge",
		figure(roofline->ridge), "crowded_percent", sampled_percent(ceilings->crowding));
	free(cpus);
	return object;
}

static json_t *amount_json(const struct work_amount *amount)
{
	return json_pack("{s:o, s:o, s:b}", "value", figure(amount->total), "error",
			 figure(amount->error), "given", amount->given);
}

static json_t *work_json(const struct roofline *roofline)
{
	static const char *const bounds[] = { [BOUND_NO_FLOPS] = "no_flops",
					      [BOUND_MEMORY] = "memory",
					      [BOUND_COMPUTE] = "compute" };
	const struct work *work = roofline->work;
	struct prose method = { 0 };
	json_t *bytes = json_object();

	for (int level = LEVEL_L2; level < NR_LEVELS; level++)
		json_object_set_new(bytes, level_names[level], amount_json(&work->bytes[level]));
	roofline_method(&method, roofline);
	return json_pack("{s:o, s:s?, s:o*, s:o, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:o}", "name",
			 sampled_string(roofline->command), "bound", bounds[roofline->bound],
			 "reason", roofline->bound ? NULL : sampled_string(work->missing.message),
			 "seconds", figure(work->seconds), "cpus", figure(work->cpus), "flops",
			 amount_json(&work->flops), "bytes", bytes, "traffic_method",
			 method.text[0] ? method.text : NULL, "intensity",
			 figure(roofline->intensity), "flops_per_second", figure(roofline->flops),
			 "roof", figure(roofline->roof), "headroom", figure(roofline->headroom));
}

void render_roofline_json(FILE *out, const struct roofline *roofline)
{
	sampled_print(out, json_pack("{s:i, s:o, s:o?}", "schema", 1, "ceilings",
				     ceilings_json(roofline), "command",
				     roofline->work ? work_json(roofline) : NULL));
}
