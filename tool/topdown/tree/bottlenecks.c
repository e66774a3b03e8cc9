// SPDX-License-Identifier: GPL-2.0
/* Ranks a row's bottlenecks, and bounds the gain of each by Amdahl's law. */
#include "topdown/tree/bottlenecks.h"

#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/order.h"

/* In percent. A smaller loss is not named as the largest. */
#define LEAST_LOSS 0.5

double bottleneck_speedup(const struct model_node *node, const struct value *value)
{
	if (value->state != VALUE_OK || node->traits & TRAIT_USEFUL || value->value >= 100)
		return NAN;
	return 100 / (100 - fmax(value->value, 0));
}

static double rank_of(const struct bottleneck *bottleneck)
{
	return bottleneck->value->state == VALUE_OK ? bottleneck->value->value : -INFINITY;
}

static int largest_first(const void *left, const void *right)
{
	const struct bottleneck *a = left, *b = right;

	return ORDER(rank_of(b), rank_of(a)) ?: a->node->index - b->node->index;
}

static void judge(struct bottlenecks *view, struct bottleneck *bottleneck)
{
	double share = bottleneck->value->value;

	view->nr_valued++;
	view->sum += share;
	view->overlap += fmax(-share, 0);
	if (bottleneck->node->traits & TRAIT_USEFUL || share < LEAST_LOSS)
		return;
	bottleneck->advised = bottleneck->value->over || !view->largest;
	view->largest = view->largest ?: bottleneck;
}

struct bottlenecks bottlenecks_of(const struct model *model, const struct row *row)
{
	struct bottlenecks view = { .nr = model->nr_values - model->first_bottleneck };

	view.at = xcalloc(view.nr + 1, sizeof(*view.at));
	for (int i = 0; i < view.nr; i++) {
		const struct model_node *node = &model->nodes[model->first_bottleneck + i];
		const struct value *value = &row->values[node->index];

		view.at[i] = (struct bottleneck){ node, value,
						  .speedup = bottleneck_speedup(node, value) };
	}
	qsort(view.at, view.nr, sizeof(*view.at), largest_first);
	for (int i = 0; i < view.nr && view.at[i].value->state == VALUE_OK; i++)
		judge(&view, &view.at[i]);
	return view;
}
