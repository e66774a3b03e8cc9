// SPDX-License-Identifier: GPL-2.0
/* The units that values come in. */
#include <string.h>

#include "topdown/model/data_files.h"
#include "util/alloc.h"

static const struct {
	const char *name;
	const char *text;
} units[] = {
	[MODEL_UNIT_SLOTS] = { "slots", "% of pipeline slots" },
	[MODEL_UNIT_STALLS] = { "stalls", "% of cycles, stalled" },
	[MODEL_UNIT_CYCLES] = { "cycles", "% of cycles" },
	[MODEL_UNIT_CORE_CYCLES] = { "core_cycles", "% of the core's cycles" },
	[MODEL_UNIT_UOPS] = { "uops", "% of micro-operations" },
	[MODEL_UNIT_CYCLES_ESTIMATE] = { "cycles_estimate", "% of cycles, estimated" },
	[MODEL_UNIT_SLOTS_ESTIMATE] = { "slots_estimate", "% of pipeline slots, estimated" },
	[MODEL_UNIT_PERCENT] = { "percent", "%" },
	[MODEL_UNIT_PER_CYCLE] = { "per_cycle", "per cycle" },
	[MODEL_UNIT_GHZ] = { "ghz", "GHz" },
	[MODEL_UNIT_PER_KILO_INSTRUCTION] = { "per_kilo_instruction", "per 1000 instructions" },
	[MODEL_UNIT_GB_PER_SECOND] = { "gb_per_second", "GB/s" },
};

const char *model_unit_name(enum model_unit unit)
{
	return units[unit].name;
}

const char *model_unit_text(enum model_unit unit)
{
	return units[unit].text;
}

bool model_unit_is_estimate(enum model_unit unit)
{
	return unit == MODEL_UNIT_CYCLES_ESTIMATE || unit == MODEL_UNIT_SLOTS_ESTIMATE;
}

int unit_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(units[i].name, name))
			return i;
	return -1;
}

double unit_scale(enum model_unit unit)
{
	return units[unit].text[0] == '%' ? 100 : 1;
}
