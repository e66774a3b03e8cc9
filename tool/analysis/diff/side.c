// SPDX-License-Identifier: GPL-2.0
/* Evaluates a side as a whole, and each of its runs by itself. */
#include "analysis/diff/side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/recording/description.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"

static void forget_runs(struct side *side)
{
	for (int i = 0; i < READING_MAX_PARTS; i++) {
		free(side->spreads[i]);
		side->spreads[i] = NULL;
		side->nr_spreads[i] = 0;
	}
	memset(side->amount_spreads, 0, sizeof(side->amount_spreads));
}

/* By the model of the sum, which may have bottlenecks that the run's own lacks. */
static struct rows spread_nodes(struct side *side, const struct reading *reading, int part)
{
	struct counts run = reading->part[part];
	struct rows whole;

	run.model = side->window->sum.reading.part[part].model;
	run.planned = NULL;
	whole = tree_rows_of(&run, SCOPE_ALL);
	while (side->nr_spreads[part] < run.model->nr_values)
		*APPEND(side->spreads[part], side->nr_spreads[part]) = (struct spread){ 0 };
	for (int node = 0; node < run.model->nr_values; node++)
		spread_add(&side->spreads[part][node], whole.at->values[node].value);
	return whole;
}

int side_add(const struct interval *interval, void *context, struct error *err)
{
	const struct reading *reading = &interval->reading;
	struct rows wholes[READING_MAX_PARTS];
	struct side *side = context;

	if (side->window->sum.nr_added == 1)
		forget_runs(side);
	if (per_op_add(interval, &side->per_op, err))
		return -1;
	if (!interval->run)
		return 0;
	for (int i = 0; i < reading->nr_parts; i++)
		wholes[i] = spread_nodes(side, reading, i);
	for (int amount = 0; amount < NR_AMOUNTS; amount++)
		spread_add(&side->amount_spreads[amount],
			   amount_needs_counters(amount) ?
				   amount_of_counts(reading, wholes, amount) :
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
	per_op_finish(&side->per_op);
	side->amounts[AMOUNT_TIME] = reading->part[0].seconds > 0 ? reading->part[0].seconds : NAN;
	for (int amount = AMOUNT_CYCLES; amount < NR_AMOUNTS; amount++)
		side->amounts[amount] = amount_needs_counters(amount) ?
						amount_of_counts(reading, side->wholes, amount) :
						NAN;
	for (int amount = 0; amount < NR_AMOUNTS; amount++)
		if (side->amount_spreads[amount].nr)
			side->amounts[amount] = side->amount_spreads[amount].mean;
}

void side_free(struct side *side)
{
	forget_runs(side);
	per_op_free(&side->per_op);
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
