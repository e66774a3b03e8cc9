// SPDX-License-Identifier: GPL-2.0
/* Loads with one bottleneck in each core's own pipeline. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "load.h"

/* On two sockets, each one's half is four times its L3. */
#define BIG_BYTES (128UL << 20)
#define PAGE_BYTES 4096UL
/* Twice what the TLB holds, while a line of each fills half of L2. */
#define PAGES 8192
/* Turns between two updates of the shared counter, which then takes about 1% of the time. */
#define SELDOM 2048

static struct APART {
	const volatile char *at;
} memory;

static struct APART {
	atomic_long value;
} statistics;

static void map_big(int workers UNUSED)
{
	memory.at = map_private(BIG_BYTES, MADV_HUGEPAGE);
}

static void map_small_pages(int workers UNUSED)
{
	memory.at = map_private(PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
}

/* The lines in each worker's own part of the big array: a power of two. */
static size_t own_lines(int workers)
{
	size_t lines = BIG_BYTES / LINE_BYTES;

	while (lines * workers > BIG_BYTES / LINE_BYTES)
		lines /= 2;
	return lines;
}

/* 120 KiB of ten-byte instructions. */
WORK run_long_code(int worker UNUSED, int workers UNUSED)
{
	for (;;)
		__asm__ volatile(".rept 12288; movabs $0x123456789abcdef, %%rax; .endr" ::: "rax");
}

static inline __attribute__((always_inline)) uint64_t toss(uint64_t x)
{
	x = next_random(x);
	if (x >> 63)
		__asm__ volatile("nop");
	return x;
}

WORK toss_coins(int worker, int workers UNUSED)
{
	for (uint64_t x = worker;;)
		x = toss(x);
}

WORK toss_and_count(int worker, int workers UNUSED)
{
	for (uint64_t x = worker;; atomic_fetch_add(&statistics.value, 1))
		for (int turn = 0; turn < SELDOM; turn++)
			x = toss(x);
}

/* An interpreter's jump, to one of 16 places that each lead straight back. */
WORK dispatch(int worker, int workers UNUSED)
{
	for (uint64_t x = worker;; x = next_random(x))
		__asm__ volatile("lea 1f(%%rip), %%rax; lea (%%rax, %0, 2), %%rax; jmp *%%rax\n"
				 "1: .rept 16; jmp 2f; .endr; 2:"
				 :
				 : "r"(x >> 60)
				 : "rax");
}

/* Each address depends on the last load, and the walk visits every line before it repeats. */
static inline __attribute__((always_inline, noreturn)) void chase(int worker, int workers,
								  bool counts)
{
	size_t lines = own_lines(workers), at = 0;
	const volatile char *own = memory.at + worker * lines * LINE_BYTES;

	for (;;) {
		for (int turn = 0; turn < SELDOM / 16; turn++)
			at = (next_random(at) + own[at * LINE_BYTES]) & (lines - 1);
		if (counts)
			atomic_fetch_add(&statistics.value, 1);
	}
}

WORK chase_pointers(int worker, int workers)
{
	chase(worker, workers, false);
}

WORK chase_and_count(int worker, int workers)
{
	chase(worker, workers, true);
}

WORK stream_through(int worker, int workers)
{
	size_t bytes = own_lines(workers) * LINE_BYTES;

	for (const volatile char *own = memory.at + worker * bytes;;)
		for (size_t at = 0; at < bytes; at += LINE_BYTES)
			(void)own[at];
}

/* No two workers read the same line, and each one's lines spread over all sets of L2. */
WORK touch_pages(int worker, int workers UNUSED)
{
	for (const volatile char *pages = memory.at;;)
		for (size_t page = 0; page < PAGES; page++)
			(void)pages[page * PAGE_BYTES +
				    (page / 64 + worker) * LINE_BYTES % PAGE_BYTES];
}

WORK divide(int worker, int workers UNUSED)
{
	for (uint64_t x = worker;;) {
		x = UINT64_MAX / (x | 3);
		__asm__ volatile("" : "+r"(x));
	}
}

WORK add_up(int worker UNUSED, int workers UNUSED)
{
	for (;;)
		__asm__ volatile(".rept 16; inc %%rax; inc %%rcx; inc %%rdx; inc %%rsi; .endr"
				 :
				 :
				 : "rax", "rcx", "rdx", "rsi");
}

const struct load pipeline_loads[] = {
	{ "instruction-cache", .work = run_long_code },
	{ "mispredicts", .work = toss_coins },
	{ "mispredicts-beside-counter", .work = toss_and_count },
	{ "indirect-jumps", .work = dispatch },
	{ "dram-latency", chase_pointers, .prepare = map_big },
	{ "dram-beside-counter", chase_and_count, .prepare = map_big },
	{ "dram-bandwidth", stream_through, .prepare = map_big },
	{ "tlb", touch_pages, .prepare = map_small_pages },
	{ "divider", .work = divide },
	{ "retiring", .work = add_up },
	{ 0 },
};
