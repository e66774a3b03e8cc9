// SPDX-License-Identifier: GPL-2.0
/* Each round opens the branch that the one before found over its threshold. */
#include "analysis/profile/search.h"

#include "os/workload.h"
#include "topdown/tree/drill.h"
#include "util/alloc.h"
#include "util/clock.h"

#define ROUND_NS (300 * NS_PER_MS)
#define SLICE_NS (4 * NS_PER_MS)
#define MAX_ROUNDS 6
#define MAX_FRUITLESS_ROUNDS 2

int search_open(struct search *search, const struct target *target, struct error *err)
{
	search->plan.slice_ns = SLICE_NS;
	search->measure = measure_open(COLLECTOR_AUTO, target, &search->plan, err);
	search->round_end = clock_now() + ROUND_NS;
	return search->measure ? 0 : -1;
}

/* A failure only ends the search: what the earlier rounds found still stands. */
static const struct breakdown *take_stock(struct search *search)
{
	struct reading reading;
	struct error ignored;
	int failed;

	if (measure_read(search->measure, SINCE_READ, &reading, &ignored))
		return NULL;
	failed = topdown_add(&search->topdown, &reading, &ignored);
	reading_free(&reading);
	return failed ? NULL : topdown_main(&search->topdown);
}

bool search_step(void *context)
{
	struct search *search = context;
	const struct breakdown *breakdown;
	struct error ignored;

	if (clock_now() < search->round_end)
		return false;
	breakdown = take_stock(search);
	if (!breakdown || ++search->rounds == MAX_ROUNDS)
		return true;
	if (breakdown->verdict.bottleneck == MODEL_NONE) {
		if (search->rounds >= MAX_FRUITLESS_ROUNDS)
			return true;
	} else if ((!drill_next(breakdown, &search->plan) && !breakdown->verdict.tentative) ||
		   measure_replan(search->measure, &search->plan, &ignored)) {
		return true;
	}
	search->round_end = clock_now() + ROUND_NS;
	return false;
}

char *search_close(struct search *search)
{
	const struct breakdown *breakdown = topdown_main(&search->topdown);
	char *name = NULL;

	if (breakdown && breakdown->verdict.bottleneck != MODEL_NONE)
		name = xstrdup(breakdown->model->nodes[breakdown->verdict.bottleneck].name);
	measure_close(search->measure);
	topdown_free(&search->topdown);
	return name;
}
