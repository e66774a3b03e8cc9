/* SPDX-License-Identifier: GPL-2.0 */
/* What the scorecard's loads have in common. Each has one worker on every CPU that it may use. */
#ifndef BENCH_WHY_LOAD_H
#define BENCH_WHY_LOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_WORKERS 64
#define LINE_BYTES 64
/* Two lines, since Intel's prefetcher fetches them in pairs. */
#define APART __attribute__((aligned(2 * LINE_BYTES)))
/* A worker's function, which the verdict may have to name. It never returns. */
#define WORK __attribute__((noinline, noreturn)) static void
#define UNUSED __attribute__((unused))

struct load {
	const char *name;
	void (*work)(int worker, int workers);
	void (*prepare)(int workers); /* optional; runs once, before any worker */
	bool processes;		      /* in place of threads */
};

/* Each ends with an entry that has no name. */
extern const struct load sharing_loads[], lock_loads[], kernel_loads[], pipeline_loads[],
	healthy_loads[];

/* Zeroed and present. @advice is madvise()'s. */
void *map_private(size_t size, int advice);

static inline uint64_t next_random(uint64_t x)
{
	return x * 6364136223846793005ULL + 1442695040888963407ULL;
}

/* About five instructions a turn, and no memory. */
static inline __attribute__((always_inline)) void compute(long turns)
{
	for (uint64_t x = 1; turns > 0; turns--) {
		x = next_random(x);
		__asm__ volatile("" : "+r"(x));
	}
}

static inline __attribute__((always_inline)) void relax(void)
{
	__asm__ volatile("pause");
}

#endif
