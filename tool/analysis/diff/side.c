// SPDX-License-Identifier: GPL-2.0
/* Evaluates a side as a whole, and each of its runs by itself. */
#include "analysis/diff/side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/recording/description.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"

static double total_of(const struct reading *reading, const struct rows *wholes, enum amount amount)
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

static void forget_runs(struct side *side)
{
	for (int i = 0; i < READING_MAX_PARTS; i++) {
		free(side->spreads[i]);
		side->spreads[i] = NULL;
	}
	memset(side->amount_spreads, 0, sizeof(side->amount_spreads));
}

int side_add(const struct interval *interval, void *context,
	     struct error *err __attribute__((unused)))
{
	const struct reading *reading = &interval->reading;
	struct rows wholes[READING_MAX_PARTS];
	struct side *side = context;

	if (side->window->sum.nr_added == 1)
		forget_runs(side);
	if (!interval->run)
		return 0;
	for (int i = 0; i < reading->nr_parts; i++) {
		int nr_values = reading->part[i].model->nr_values;

		wholes[i] = tree_rows_of(&reading->part[i], SCOPE_ALL);
		if (!side->spreads[i])
			side->spreads[i] = xcalloc(nr_values, sizeof(*side->spreads[i]));
		for (int node = 0; node < nr_values; node++)
			spread_add(&side->spreads[i][node], wholes[i].at->values[node].value);
	}
	for (int amount = 0; amount < NR_AMOUNTS; amount++)
		spread_add(&side->amount_spreads[amount],
			   amount_needs_counters(amount) ? total_of(reading, wholes, amount) :
							   amount_of_run(interval->run, amount));
	for (int i = 0; i < reading->nr_parts; i++)
		rows_free(&wholes[i]);
	return 0;
}

void side_finish(struct side *side)
{
	const struct reading *reading = side->reading;

	for (int i = 0; i < reading->nr_parts; i++)
		side->wholes[i] = tree_rows_of(&reading->part[i], SCOPE_ALL);
	side->amounts[AMOUNT_TIME] = reading->part[0].seconds > 0 ? reading->part[0].seconds : NAN;
	for (int amount = AMOUNT_CYCLES; amount < NR_AMOUNTS; amount++)
		side->amounts[amount] = amount_needs_counters(amount) ?
						total_of(reading, side->wholes, amount) :
						NAN;
	for (int amount = 0; amount < NR_AMOUNTS; amount++)
		if (side->amount_spreads[amount].nr)
			side->amounts[amount] = side->amount_spreads[amount].mean;
}

void side_free(struct side *side)
{
	forget_runs(side);
	for (int i = 0; i < READING_MAX_PARTS; i++)
		rows_free(&side->wholes[i]);
}

bool side_is_window(const struct side *side)
{
	return side->window && !side->window->nr_runs;
}

const char *side_formulas(const struct side *side, int part)
{
	const char *recorded =
		side->window ? description_formulas(side->window->description, part) : NULL;

	return recorded ?: counts_formulas(&side->reading->part[part]);
}
