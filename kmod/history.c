// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a ring of packed slices. At the default slice that takes less room than sums and products
 * for each second would, it costs the same at every swap, and it leaves the summing to the reader.
 */
#include "history.h"

#include "alloc.h"
#include "plan_list.h"
#include "share.h"

struct record {
	u64 end;
	u64 metrics;
	u32 count[TMA_MAX_COUNTERS]; /* shifted right, if one would not fit */
	u32 us;
	u16 plan; /* the low half of its id; a plan's lifetime settles the rest */
	u8 set;
	u8 shift : 7;
	u8 alike : 1; /* its always-on events are those of the history's own plan */
};

#define RECORDS_PER_PAGE ((u32)(PAGE_SIZE / sizeof(struct record)))

/*
 * Written by its CPU alone. Readers take no lock, and discard what was overwritten meanwhile.
 * It is in single pages, since no vmalloc that all kernels export takes a node and fails quietly.
 */
struct tma_history {
	const struct tma_plan *plan;
	u64 head;
	u32 capacity;
	u32 next; /* head % capacity */
	struct record *page[];
};

static u32 capacity_for(const struct tma_plan *plan, u32 seconds)
{
	/* One more for the slice across the edge, and one for the record being written. */
	return DIV_ROUND_UP(seconds * HZ, plan->ticks) + 2;
}

static u32 pages_for(u32 capacity)
{
	return DIV_ROUND_UP(capacity, RECORDS_PER_PAGE);
}

static struct record *record_at(const struct tma_history *history, u32 place)
{
	return &history->page[place / RECORDS_PER_PAGE][place % RECORDS_PER_PAGE];
}

size_t tma_history_size(const struct tma_plan *plan, u32 seconds)
{
	if (!seconds || !plan->ticks || !plan->nr_always)
		return 0;
	return sizeof(struct tma_history) +
	       pages_for(capacity_for(plan, seconds)) * (PAGE_SIZE + sizeof(struct record *));
}

struct tma_history *tma_history_alloc(const struct tma_plan *plan, u32 seconds, int node)
{
	u32 capacity = capacity_for(plan, seconds);
	struct tma_history *history;

	history = kvzalloc_node(struct_size(history, page, pages_for(capacity)), TMA_GFP, node);
	if (!history)
		return NULL;
	history->plan = plan;
	history->capacity = capacity;
	for (u32 i = 0; i < pages_for(capacity); i++) {
		history->page[i] = kzalloc_node(PAGE_SIZE, TMA_GFP, node);
		if (!history->page[i]) {
			tma_history_free(history);
			return NULL;
		}
		cond_resched();
	}
	return history;
}

void tma_history_free(struct tma_history *history)
{
	for (u32 i = 0; history && i < pages_for(history->capacity); i++) {
		kfree(history->page[i]);
		cond_resched();
	}
	kvfree(history);
}

void tma_history_add(struct tma_history *history, const struct tma_plan *plan, bool alike,
		     const struct tma_slice *slice)
{
	struct record *record = record_at(history, history->next);
	unsigned int shift;
	u64 bits = 0;

	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		bits |= slice->count[i];
	shift = fls(upper_32_bits(bits));
	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		record->count[i] = slice->count[i] >> shift;
	record->shift = shift;
	record->alike = alike;
	record->end = slice->end;
	record->metrics = slice->metrics;
	record->us = min_t(u64, slice->ns / NSEC_PER_USEC, U32_MAX);
	record->plan = plan->id;
	record->set = slice->set;

	if (++history->next == history->capacity)
		history->next = 0;
	smp_store_release(&history->head, history->head + 1);
	smp_wmb(); /* before the next record overwrites an old one; pairs with fetch() */
}

u64 tma_history_head(const struct tma_history *history)
{
	return smp_load_acquire(&history->head);
}

/* Returns false if slice number @index has been overwritten. */
static bool fetch(const struct tma_history *history, u64 index, struct record *record)
{
	*record = data_race(*record_at(history, index % history->capacity));
	smp_rmb(); /* pairs with tma_history_add() */
	return READ_ONCE(history->head) - index < history->capacity;
}

static u64 first_ending_after(const struct tma_view *view, u64 time)
{
	u64 low = view->head - min_t(u64, view->head, view->history->capacity), high = view->head;

	while (low < high) {
		u64 middle = low + (high - low) / 2;
		struct record record;

		if (fetch(view->history, middle, &record) && record.end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static u64 start_of(const struct record *record)
{
	return record->end - (u64)record->us * NSEC_PER_USEC;
}

u64 tma_history_next(const struct tma_view *view, u64 time)
{
	struct record record;

	for (u64 i = first_ending_after(view, time); i < view->head; i++)
		if (fetch(view->history, i, &record))
			return start_of(&record);
	return view->open ? view->opened : U64_MAX;
}

static u64 overlap(struct tma_window window, u64 start, u64 end)
{
	start = max(start, window.from);
	end = min(end, window.to);
	return end > start ? end - start : 0;
}

/* Rounded so that neighbouring windows add up to the whole. */
static void cut_to(struct tma_slice *slice, const struct tma_plan *plan, struct tma_window window)
{
	u64 start = slice->end - slice->ns;
	u64 from = clamp(window.from, start, slice->end) - start;
	u64 to = clamp(window.to, start, slice->end) - start;

	for (unsigned int i = 0; i < plan->nr_always; i++)
		slice->count[i] = tma_scale(slice->count[i], to, slice->ns) -
				  tma_scale(slice->count[i], from, slice->ns);
}

static void add_record(struct tma_sums *sums, const struct tma_plan *plan,
		       const struct record *record, struct tma_window window)
{
	u64 start = start_of(record), ns = record->end - start;
	struct tma_slice slice = { record->end, ns, record->metrics, .set = record->set };
	bool ends_within = record->end <= window.to;
	bool divided = window.divides && ns && ns <= TMA_DIVIDED_NS &&
		       (start < window.from || !ends_within);

	if (divided || tma_slept_through(plan, ns))
		sums->held_ns += overlap(window, start, record->end);
	else if (ends_within)
		sums->held_ns += ns;
	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		slice.count[i] = (u64)record->count[i] << record->shift;
	if (ends_within)
		tma_sums_add_lanes(sums, plan, &slice);
	if (divided)
		cut_to(&slice, plan, window);
	if (divided || ends_within)
		tma_sums_add_always(sums, plan, &slice);
}

/* The standing plan takes over the slices of a lease whose own plan has been forgotten. */
static bool inherits(const struct tma_history *history, const struct tma_plan *plan,
		     struct record *record)
{
	if (plan != history->plan || !record->alike || tma_plan_list_has_low_half(record->plan))
		return false;
	record->set = TMA_SET_NONE;
	return true;
}

void tma_history_sum(const struct tma_view *view, const struct tma_plan *plan,
		     struct tma_window window, struct tma_sums *sums)
{
	struct record record;

	for (u64 i = first_ending_after(view, max(window.from, plan->born)); i < view->head; i++) {
		if (!fetch(view->history, i, &record))
			continue;
		if (record.end > plan->ended)
			return;
		if (record.plan == (u16)plan->id || inherits(view->history, plan, &record))
			add_record(sums, plan, &record, window);
		if (record.end > window.to)
			return;
		if (i % 1024 == 0)
			cond_resched();
	}
	if (view->open == plan && tma_slept_through(plan, ktime_get_boottime_ns() - view->opened))
		sums->held_ns += overlap(window, view->opened, U64_MAX);
}
