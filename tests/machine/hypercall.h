/* SPDX-License-Identifier: GPL-2.0 */
/* How programs in the guest call the PMU model: CPUID, with a leaf that no processor has. */
#ifndef MACHINE_HYPERCALL_H
#define MACHINE_HYPERCALL_H

#include <stddef.h>
#include <stdint.h>

#define HYPERCALL_LEAF 0x746d6163
#define HYPERCALL_ANSWERED 0x6f6b6179

enum hypercall {
	HYPERCALL_ADD_LOAD, /* in: struct load_line[]; returns the load's number, from 1 */
	HYPERCALL_STATS,    /* out: JSON; returns the size that it needs */
	HYPERCALL_TRUTH,    /* likewise */
	HYPERCALL_RESET_STATS,
	HYPERCALL_AWAIT_HOST, /* after each of the agent's messages; may stop the machine */
};

/*
 * The kernel switches the FS base with the task, kernel threads included, so a task runs load N for
 * exactly as long as its FS base is LOAD_FS_BASE + N.
 */
#define LOAD_FS_BASE 0x10ad00000000
#define MAX_LOADS 0x100000

/* In place of an event: the cycles in each tick of the TSC, for a CPU that runs slower. */
#define LOAD_CLOCK 0xc10c

/* An event's rate, or with @phase_ms the start of a phase. */
struct load_line {
	double phase_ms;
	uint64_t config;
	uint64_t config1;
	double rate;
};

/* The buffer's pages must be present. Returns -1 outside the machine. */
static inline int64_t hypercall(enum hypercall call, void *buffer, size_t size)
{
	uint64_t ax = HYPERCALL_LEAF, bx = (uintptr_t)buffer, cx = call, dx = size;

	__asm__ volatile("cpuid" : "+a"(ax), "+b"(bx), "+c"(cx), "+d"(dx) : : "memory");
	return bx == HYPERCALL_ANSWERED ? (int64_t)ax : -1;
}

#endif
