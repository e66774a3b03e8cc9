/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's recent slices, from which any window can be summed. */
#ifndef TMA_HISTORY_H
#define TMA_HISTORY_H

#include "sums.h"

struct tma_history;

/* The slices that ended after @from, and no later than @to. */
struct tma_window {
	u64 from, to;
	bool divides; /* those across its edges: see TMA_A_DIVIDE */
};

/* A history as it stood at one moment. Its CPU may go on writing while it is read. */
struct tma_view {
	const struct tma_history *history;
	u64 head;		     /* slices written */
	const struct tma_plan *open; /* the plan of the slice then open, or NULL */
	u64 opened;
};

size_t tma_history_size(const struct tma_plan *plan, u32 seconds);
struct tma_history *tma_history_alloc(const struct tma_plan *plan, u32 seconds, int node);
void tma_history_free(struct tma_history *history);

/* On its CPU, one writer at a time. @alike: @plan has the always-on events of the history's own. */
void tma_history_add(struct tma_history *history, const struct tma_plan *plan, bool alike,
		     const struct tma_slice *slice);
u64 tma_history_head(const struct tma_history *history);

/* When the first slice that ends after @time began; U64_MAX if there is none. */
u64 tma_history_next(const struct tma_view *view, u64 time);
/* Adds the slices of @plan within @window to @sums. Needs the module's lock. */
void tma_history_sum(const struct tma_view *view, const struct tma_plan *plan,
		     struct tma_window window, struct tma_sums *sums);

#endif
