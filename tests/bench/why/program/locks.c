// SPDX-License-Identifier: GPL-2.0
/* Loads that lose their time spinning on a lock of their own. */
#include <pthread.h>
#include <stdatomic.h>

#include "load.h"

#define WRITER (-1)
/* Millions of instructions, so the lock changes hands about 100 times a second. */
#define LONG_HOLD 2000000
#define LONG_WRITE 2000

static struct APART {
	atomic_uint next, serving;
} ticket_lock;

static struct APART {
	pthread_spinlock_t lock;
} library_lock;

static struct APART {
	atomic_int held;
} slow_lock, bare_lock;

static struct APART {
	atomic_int holders; /* the number of readers, or WRITER */
} table_lock;

static struct APART seqlock {
	atomic_uint sequence;
	volatile long seconds, nanoseconds;
} clock_seqlock, slow_seqlock;

WORK take_ticket(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		unsigned int mine = atomic_fetch_add(&ticket_lock.next, 1);

		while (atomic_load(&ticket_lock.serving) != mine)
			relax();
		compute(10);
		atomic_store_explicit(&ticket_lock.serving, mine + 1, memory_order_release);
	}
}

static void init_library_lock(int workers UNUSED)
{
	pthread_spin_init(&library_lock.lock, PTHREAD_PROCESS_PRIVATE);
}

WORK take_library_lock(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		pthread_spin_lock(&library_lock.lock);
		compute(10);
		pthread_spin_unlock(&library_lock.lock);
	}
}

WORK hold_for_long(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		while (atomic_exchange(&slow_lock.held, 1))
			while (atomic_load(&slow_lock.held))
				relax();
		compute(LONG_HOLD);
		atomic_store_explicit(&slow_lock.held, 0, memory_order_release);
		relax();
	}
}

WORK spin_without_pause(int worker UNUSED, int workers UNUSED)
{
	for (;;) {
		while (atomic_exchange(&bare_lock.held, 1))
			continue;
		compute(10);
		atomic_store_explicit(&bare_lock.held, 0, memory_order_release);
	}
}

/* One turn in 16 writes. */
WORK use_table(int worker UNUSED, int workers UNUSED)
{
	for (unsigned int turn = 0;; turn++) {
		bool writes = turn % 16 == 0;

		for (;; relax()) {
			int seen = atomic_load(&table_lock.holders);

			if ((writes ? !seen : seen != WRITER) &&
			    atomic_compare_exchange_strong(&table_lock.holders, &seen,
							   writes ? WRITER : seen + 1))
				break;
		}
		compute(10);
		atomic_fetch_add(&table_lock.holders, writes ? -WRITER : -1);
	}
}

WORK write_clock(struct seqlock *lock, long turns)
{
	for (unsigned int sequence = 0;; compute(5)) {
		atomic_store_explicit(&lock->sequence, ++sequence, memory_order_release);
		lock->seconds = sequence;
		compute(turns);
		lock->nanoseconds = sequence;
		atomic_store_explicit(&lock->sequence, ++sequence, memory_order_release);
	}
}

WORK read_clock(struct seqlock *lock)
{
	for (;;) {
		unsigned int before;

		while ((before = atomic_load(&lock->sequence)) & 1)
			relax();
		(void)lock->seconds;
		(void)lock->nanoseconds;
		if (atomic_load(&lock->sequence) == before)
			compute(5);
	}
}

WORK use_clock(int worker, int workers UNUSED)
{
	if (worker)
		read_clock(&clock_seqlock);
	write_clock(&clock_seqlock, 1);
}

WORK use_slow_clock(int worker, int workers UNUSED)
{
	if (worker)
		read_clock(&slow_seqlock);
	write_clock(&slow_seqlock, LONG_WRITE);
}

const struct load lock_loads[] = {
	{ "spin-ticket", .work = take_ticket },
	{ "spin-pthread", take_library_lock, .prepare = init_library_lock },
	{ "spin-long-hold", .work = hold_for_long },
	{ "spin-no-pause", .work = spin_without_pause },
	{ "spin-reader-writer", .work = use_table },
	{ "seqlock", .work = use_clock },
	{ "seqlock-long-write", .work = use_slow_clock },
	{ 0 },
};
