// SPDX-License-Identifier: GPL-2.0
/* Each round opens the branch that the one before found over its threshold. */
#include "analysis/profile/search.h"

#include "topdown/tree/drill.h"
#include "util/alloc.h"

#define ROUND_NS (300 * NS_PER_MS)
#define SLICE_NS (4 * NS_PER_MS)
#define MAX_ROUNDS 6
#define MAX_FRUITLESS_ROUNDS 2

int search_open(struct search *search, const struct target *target, struct error *err)
{
	struct source_spec spec = { SOURCE_MEASURE, .target = *target, .counts = &search->plan,
				    .step_ns = ROUND_NS };

	search->plan.slice_ns = SLICE_NS;
	search->source = source_open(&spec, err);
	return search->source ? 0 : -1;
}

/* A failure only ends the search: what the earlier rounds found still stands. */
void search_step(struct search *search, const struct interval *interval)
{
	const struct breakdown *breakdown;

	if (search->done)
		return;
	topdown_add(&search->topdown, &interval->reading);
	breakdown = topdown_main(&search->topdown);
	if (++search->rounds == MAX_ROUNDS)
		search->done = true;
	else if (breakdown->verdict.bottleneck == MODEL_NONE)
		search->done = search->rounds >= MAX_FRUITLESS_ROUNDS;
	else
		search->done =
			(!drill_next(breakdown, &search->plan) && !breakdown->verdict.tentative) ||
			source_replan(search->source, &search->plan, IGNORE_ERROR);
}

char *search_close(struct search *search)
{
	const struct breakdown *breakdown = topdown_main(&search->topdown);
	char *name = NULL;

	if (breakdown && breakdown->verdict.bottleneck != MODEL_NONE)
		name = xstrdup(breakdown->model->nodes[breakdown->verdict.bottleneck].name);
	source_close(search->source);
	topdown_free(&search->topdown);
	return name;
}
