// SPDX-License-Identifier: GPL-2.0
/* Adds slices, and other sums, to sums. */
#include "sums.h"

static void add_wide(u64 *sum, u64 low, u64 high)
{
	asm("addq %2, %0; adcq %3, %1" : "+m"(sum[0]), "+m"(sum[1]) : "r"(low), "r"(high) : "cc");
}

static void add_product(u64 *sum, u64 a, u64 b)
{
	u64 low, high;

	asm("mulq %3" : "=a"(low), "=d"(high) : "a"(a), "rm"(b) : "cc");
	add_wide(sum, low, high);
}

static void add_set(u64 *word, unsigned int columns, u64 cycles, const u64 *lanes)
{
	u64 *sum = word + 1, *product = sum + columns;
	u64 column[1 + TMA_MAX_LANES];

	word[0]++;
	for (unsigned int j = 0; j < columns; j++) {
		column[j] = j ? lanes[j - 1] : cycles;
		sum[j] += column[j];
		for (unsigned int i = 0; i <= j; i++, product += 2)
			add_product(product, column[i], column[j]);
	}
}

/* Each field of PERF_METRICS is a share of the slots, in 255ths. */
void tma_metrics_add(u64 *sums, u64 slots, u64 metrics)
{
	for (; metrics; metrics >>= 8)
		*sums++ += slots * (u8)metrics / U8_MAX;
}

void tma_sums_add_always(struct tma_sums *sums, const struct tma_plan *plan,
			 const struct tma_slice *slice)
{
	for (unsigned int i = 0; i < plan->nr_always; i++)
		sums->always[i] += slice->count[i];
	if (plan->slots >= 0)
		tma_metrics_add(sums->metrics, slice->count[plan->slots], slice->metrics);
}

void tma_sums_add_lanes(struct tma_sums *sums, const struct tma_plan *plan,
			const struct tma_slice *slice)
{
	sums->slices++;
	if (slice->set < plan->nr_sets) {
		const struct tma_set *set = &plan->set[slice->set];

		add_set(&sums->word[set->offset], set->columns, slice->count[0],
			&slice->count[plan->nr_always]);
	} else if (slice->set == TMA_SET_DROPPED) {
		sums->dropped++;
	} else if (plan->nr_sets) {
		sums->lent++;
	}
}

void tma_sums_merge(struct tma_sums *sums, const struct tma_sums *more, const struct tma_plan *plan)
{
	sums->held_ns += more->held_ns;
	sums->slices += more->slices;
	sums->dropped += more->dropped;
	sums->lent += more->lent;
	sums->estimated += more->estimated;
	sums->samples += more->samples;
	for (unsigned int i = 0; i < plan->nr_always; i++)
		sums->always[i] += more->always[i];
	for (unsigned int i = 0; i < TMA_METRICS; i++)
		sums->metrics[i] += more->metrics[i];
	for (const struct tma_set *set = plan->set; set < plan->set + plan->nr_sets; set++) {
		unsigned int at = set->offset;

		for (; at < set->offset + tma_set_words(set->columns, false); at++)
			sums->word[at] += more->word[at];
		for (; at < set->offset + tma_set_words(set->columns, true); at += 2)
			add_wide(&sums->word[at], more->word[at], more->word[at + 1]);
	}
}
