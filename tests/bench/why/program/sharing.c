// SPDX-License-Identifier: GPL-2.0
/* Loads that lose their time to a cache line that is shared, truly or falsely, without a lock. */
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "load.h"

static struct APART {
	atomic_int references;
} session = { 1 };

static struct APART {
	atomic_ulong head, tail;
} ring_indices;

static struct APART {
	atomic_ulong value;
} sequence_number;

static struct APART {
	atomic_long value;
} requests_served;

static struct APART {
	volatile long at[MAX_WORKERS];
} last_seen;

static struct APART {
	volatile long hits;
	volatile long limit;
} settings;

static struct APART {
	volatile int at[MAX_WORKERS];
} small_counts;

static struct APART {
	atomic_long at[MAX_WORKERS];
} atomic_slots;

static struct APART {
	volatile long *at;
} cells;

WORK hold_session(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		atomic_fetch_add(&session.references, 1);
		compute(4);
		if (atomic_fetch_sub(&session.references, 1) == 1)
			abort();
	}
}

/* Every worker both adds to the queue and takes from it. */
WORK pass_through_ring(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		atomic_fetch_add(&ring_indices.head, 1);
		compute(4);
		if (atomic_load(&ring_indices.tail) < atomic_load(&ring_indices.head))
			atomic_fetch_add(&ring_indices.tail, 1);
	}
}

WORK draw_number(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		unsigned long seen = atomic_load(&sequence_number.value);

		while (!atomic_compare_exchange_weak(&sequence_number.value, &seen,
						     next_random(seen)))
			continue;
	}
}

/* Most instructions are elsewhere, but they take less time than the line does. */
WORK serve_requests(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		compute(20);
		atomic_fetch_add(&requests_served.value, 1);
	}
}

WORK note_progress(int worker, int workers UNUSED)
{
	for (long step = 0;; step++)
		last_seen.at[worker] = step;
}

WORK read_limit(void)
{
	for (;;)
		(void)settings.limit;
}

WORK count_hits(int worker, int workers UNUSED)
{
	if (worker)
		read_limit();
	for (;;)
		settings.hits++;
}

WORK count_small(int worker, int workers UNUSED)
{
	for (;;)
		small_counts.at[worker]++;
}

WORK count_own_atomic(int worker, int workers UNUSED)
{
	for (;;)
		atomic_fetch_add(&atomic_slots.at[worker], 1);
}

WORK count_in_cell(int worker, int workers UNUSED)
{
	for (volatile long *cell = cells.at + worker;;)
		++*cell;
}

WORK count_in_one_cell(int worker UNUSED, int workers UNUSED)
{
	for (volatile long *cell = cells.at;;)
		__atomic_fetch_add(cell, 1, __ATOMIC_RELAXED);
}

static void cells_on_heap(int workers UNUSED)
{
	cells.at = aligned_alloc(LINE_BYTES, MAX_WORKERS * sizeof(*cells.at));
	if (!cells.at)
		err(1, "cannot allocate the cells");
}

static void cells_in_shared_memory(int workers UNUSED)
{
	cells.at = mmap(NULL, MAX_WORKERS * sizeof(*cells.at), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (cells.at == MAP_FAILED)
		err(1, "cannot map the cells");
}

const struct load sharing_loads[] = {
	{ "refcount", .work = hold_session },
	{ "queue-indices", .work = pass_through_ring },
	{ "compare-exchange", .work = draw_number },
	{ "counter-amid-work", .work = serve_requests },
	{ "true-processes", count_in_one_cell, cells_in_shared_memory, .processes = true },
	{ "false-stores", .work = note_progress },
	{ "false-readers", .work = count_hits },
	{ "false-4-bytes", .work = count_small },
	{ "false-atomics", .work = count_own_atomic },
	{ "false-heap", count_in_cell, .prepare = cells_on_heap },
	{ "false-processes", count_in_cell, cells_in_shared_memory, .processes = true },
	{ 0 },
};
