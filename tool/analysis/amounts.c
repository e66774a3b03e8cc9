// SPDX-License-Identifier: GPL-2.0
/* Names the amounts, and finds those of a command's runs. */
#include "analysis/amounts.h"

#include <math.h>

/* A name must not be a node's as well, as page_faults is: --fail-on takes both. */
const struct amount_kind amount_kinds[NR_AMOUNTS] = {
	[AMOUNT_TIME] = { "time", .in_seconds = true },
	[AMOUNT_CYCLES] = { "cycles" },
	[AMOUNT_INSTRUCTIONS] = { "instructions" },
	[AMOUNT_CPU_TIME] = { "cpu_time", .in_seconds = true },
	[AMOUNT_USER_TIME] = { "user_time", .in_seconds = true, .is_part = true },
	[AMOUNT_SYSTEM_TIME] = { "system_time", .in_seconds = true, .is_part = true },
	[AMOUNT_SWITCHES] = { "context_switches" },
	[AMOUNT_VOLUNTARY_SWITCHES] = { "voluntary_switches", .is_part = true },
	[AMOUNT_INVOLUNTARY_SWITCHES] = { "involuntary_switches", .is_part = true },
	[AMOUNT_FAULTS] = { "faults" },
	[AMOUNT_MINOR_FAULTS] = { "minor_faults", .is_part = true },
	[AMOUNT_MAJOR_FAULTS] = { "major_faults", .is_part = true },
};

static double count_of(const struct run *run, uint64_t count)
{
	return run->has_counts ? (double)count : NAN;
}

double amount_of_run(const struct run *run, enum amount amount)
{
	switch (amount) {
	case AMOUNT_TIME:
		return (double)run->elapsed_ns / 1e9;
	case AMOUNT_USER_TIME:
		return (double)run->user_ns / 1e9;
	case AMOUNT_SYSTEM_TIME:
		return (double)run->system_ns / 1e9;
	case AMOUNT_VOLUNTARY_SWITCHES:
		return count_of(run, run->voluntary_switches);
	case AMOUNT_INVOLUNTARY_SWITCHES:
		return count_of(run, run->involuntary_switches);
	case AMOUNT_MINOR_FAULTS:
		return count_of(run, run->minor_faults);
	case AMOUNT_MAJOR_FAULTS:
		return count_of(run, run->major_faults);
	case AMOUNT_CPU_TIME:
	case AMOUNT_SWITCHES:
	case AMOUNT_FAULTS:
		return amount_of_run(run, amount + 1) + amount_of_run(run, amount + 2);
	default:
		return NAN;
	}
}

double amount_of_counts(const struct reading *reading, const struct rows *wholes,
			enum amount amount)
{
	bool any_busy = false;
	double total = 0;

	for (int i = 0; i < reading->nr_parts; i++) {
		const struct model *model = reading->part[i].model;
		int event = amount == AMOUNT_CYCLES ? model->cycles : model->instructions;

		if (wholes[i].at->idle)
			continue;
		any_busy = true;
		total += event == MODEL_NONE ? NAN : wholes[i].at->totals[event];
	}
	return any_busy ? total : NAN;
}

struct spread amount_spread(const struct window_sum *window, enum amount amount)
{
	struct spread spread = { 0 };

	for (size_t i = 0; i < window->nr_runs; i++)
		spread_add(&spread, amount_of_run(&window->runs[i], amount));
	return spread;
}
