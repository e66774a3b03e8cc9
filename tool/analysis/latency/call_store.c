// SPDX-License-Identifier: GPL-2.0
/* Once the sample is full, each new call replaces one at random, with the odds that keep it fair.
 */
#include "analysis/latency/call_store.h"

#include <math.h>
#include <string.h>

#include "analysis/latency/figures.h"
#include "util/alloc.h"
#include "util/order.h"

#define THREAD_MEMORY ((size_t)1 << 20)

void call_store_init(struct call_store *store, size_t top)
{
	*store = (struct call_store){ .sample = xcalloc(CALLS_KEPT, sizeof(*store->sample)),
				      .worst = xcalloc(top + 1, sizeof(*store->worst)),
				      .top = top };
	hashmap_init(&store->threads, sizeof(uint64_t), sizeof(uint64_t), THREAD_MEMORY);
}

void call_store_free(struct call_store *store)
{
	free(store->sample);
	free(store->worst);
	hashmap_free(&store->threads);
}

static void add_to_worst(struct call_store *store, const struct kept_call *kept)
{
	size_t place = store->nr_worst;

	while (place && store->worst[place - 1].ns < kept->ns)
		place--;
	if (place == store->top)
		return;
	memmove(&store->worst[place + 1], &store->worst[place],
		(store->nr_worst - place) * sizeof(*kept));
	store->worst[place] = *kept;
	store->nr_worst += store->nr_worst < store->top;
}

double call_store_add(struct call_store *store, const struct timed_call *call, int cause,
		      const struct call_summary *summary)
{
	struct call_figures figures = call_figures_of(call, summary);
	struct kept_call kept = { *call, figures.measures[MEASURE_NS], cause };
	uint64_t place = store->nr_sampled;

	for (int i = 0; i < NR_MEASURES; i++)
		distribution_add(&store->distributions[i], figures.measures[i]);
	hashmap_get(&store->threads, &(uint64_t){ call->thread.tid });
	store->nested += call->nested;
	if (place < CALLS_KEPT)
		store->nr_sampled++;
	else
		place = (uint64_t)(drand48() * (double)store->distributions[MEASURE_NS].count);
	if (place < CALLS_KEPT)
		store->sample[place] = kept;
	add_to_worst(store, &kept);
	return kept.ns;
}

static int quickest_first(const void *a, const void *b)
{
	return ORDER(((const struct kept_call *)a)->ns, ((const struct kept_call *)b)->ns);
}

void call_store_rank(struct call_store *store, const struct call_summary *summary)
{
	AUTO_FREE double *values = xcalloc(store->nr_sampled + 1, sizeof(*values));

	qsort(store->sample, store->nr_sampled, sizeof(*store->sample), quickest_first);
	for (int measure = 0; measure < NR_MEASURES; measure++) {
		size_t nr = 0;

		for (size_t i = 0; i < store->nr_sampled; i++) {
			values[nr] =
				call_figures_of(&store->sample[i].call, summary).measures[measure];
			nr += !isnan(values[nr]);
		}
		distribution_rank(&store->distributions[measure], values, nr);
	}
}
