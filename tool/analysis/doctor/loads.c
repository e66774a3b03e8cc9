// SPDX-License-Identifier: GPL-2.0
/* The loads. What the compiler must not change is in assembly, for x86-64 and arm64. */
#include "analysis/doctor/loads.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/cpuset.h"

#define LINE 64
#define CHAIN_LINES (1U << 20)
#define JUMP_LINES (1U << 15)
#define STEPS_PER_CHUNK JUMP_LINES /* between looks at the clock */

struct load {
	enum load_kind kind;
	char *memory;
	size_t size;
	uint64_t state; /* where the last chunk left off */
	int partner_cpu;
	atomic_bool stop;
};

/* Visits every one of a power of two of lines, in an order that no prefetcher follows. */
static uint32_t next_line(uint32_t line, uint32_t nr_lines)
{
	return (line * 1664525 + 1013904223) & (nr_lines - 1);
}

#if defined(__aarch64__)

static void retire(uint64_t steps)
{
	__asm__ volatile("1: .rept 64; nop; .endr; subs %0, %0, 1; b.ne 1b" : "+r"(steps) : : "cc");
}

static void branch_on(uint64_t bit)
{
	__asm__ volatile("cbz %0, 1f; nop; 1:" : : "r"(bit));
}

/* With a @distance of 0, a return. */
static void write_jump(char *at, int32_t distance)
{
	uint32_t code = distance ? 0x14000000 | (distance / 4 & 0x03ffffff) : 0xd65f03c0;

	memcpy(at, &code, sizeof(code));
}

#else

/* Four-byte NOPs, since shorter ones would not fit the cache of decoded instructions. */
static void retire(uint64_t steps)
{
	__asm__ volatile("1: .rept 64; .byte 0x0f, 0x1f, 0x40, 0; .endr; dec %0; jnz 1b"
			 : "+r"(steps)
			 :
			 : "cc");
}

static void branch_on(uint64_t bit)
{
	__asm__ volatile("test %0, %0; jz 1f; nop; 1:" : : "r"(bit) : "cc");
}

/* With a @distance of 0, a return. */
static void write_jump(char *at, int32_t distance)
{
	int32_t from_end = distance - 5;

	at[0] = (char)(distance ? 0xe9 : 0xc3);
	memcpy(at + 1, &from_end, sizeof(from_end));
}

#endif

static void mispredict(struct load *load)
{
	uint64_t bits = load->state | 1;

	for (uint32_t step = 0; step < STEPS_PER_CHUNK; step++) {
		bits = bits * 6364136223846793005ULL + 1442695040888963407ULL;
		branch_on(bits >> 63);
	}
	load->state = bits;
}

static void chase(struct load *load)
{
	uint64_t at = load->state;

	for (uint32_t step = 0; step < STEPS_PER_CHUNK; step++)
		at = *(volatile uint64_t *)(load->memory + at);
	load->state = at;
}

static void share(struct load *load, int own)
{
	atomic_ulong *words = (atomic_ulong *)load->memory;

	for (uint32_t step = 0; step < STEPS_PER_CHUNK; step++)
		atomic_fetch_add(&words[own], atomic_load(&words[!own]) & 1);
}

static void *keep_sharing(void *context)
{
	struct load *load = context;

	load_pin(load->partner_cpu);
	while (!load->stop)
		share(load, 1);
	return NULL;
}

static void run_chunk(struct load *load)
{
	switch (load->kind) {
	case LOAD_RETIRING:
		retire(STEPS_PER_CHUNK);
		break;
	case LOAD_MISPREDICT:
		mispredict(load);
		break;
	case LOAD_MEMORY:
		chase(load);
		break;
	case LOAD_FRONT_END:
		((void (*)(void))load->memory)();
		break;
	case LOAD_SHARING:
		share(load, 0);
		break;
	}
}

uint64_t load_run(struct load *load, uint64_t cpu_ns)
{
	uint64_t end = clock_thread() + cpu_ns, steps = 0;
	pthread_t partner;
	bool partnered;

	load->stop = false;
	partnered =
		load->kind == LOAD_SHARING && !pthread_create(&partner, NULL, keep_sharing, load);
	for (; clock_thread() < end; steps += STEPS_PER_CHUNK)
		run_chunk(load);
	load->stop = true;
	if (partnered)
		pthread_join(partner, NULL);
	return steps;
}

static int fill(struct load *load)
{
	uint32_t nr_lines = load->size / LINE;

	for (uint32_t line = 0; line < nr_lines; line++) {
		uint64_t next = (uint64_t)next_line(line, nr_lines) * LINE;
		char *at = load->memory + (size_t)line * LINE;

		if (load->kind == LOAD_FRONT_END)
			write_jump(at, next ? (int32_t)(load->memory + next - at) : 0);
		else
			memcpy(at, &next, sizeof(next));
	}
	if (load->kind != LOAD_FRONT_END)
		return 0;
	__builtin___clear_cache(load->memory, load->memory + load->size);
	return mprotect(load->memory, load->size, PROT_READ | PROT_EXEC);
}

struct load *load_prepare(enum load_kind kind, int partner_cpu, struct error *err)
{
	struct load *load = xcalloc(1, sizeof(*load));

	load->kind = kind;
	load->partner_cpu = partner_cpu;
	load->size = LINE;
	if (kind == LOAD_MEMORY || kind == LOAD_FRONT_END)
		load->size *= kind == LOAD_MEMORY ? CHAIN_LINES : JUMP_LINES;
	load->memory =
		mmap(NULL, load->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (load->memory != MAP_FAILED && !fill(load))
		return load;
	fail(err, errno, "cannot allocate the load's memory: %s", strerror(errno));
	load_free(load);
	return NULL;
}

bool load_owns(const struct load *load, uint64_t address)
{
	return address - (uintptr_t)load->memory < load->size;
}

void load_free(struct load *load)
{
	if (load->memory != MAP_FAILED)
		munmap(load->memory, load->size);
	free(load);
}

bool load_pin(int cpu)
{
	struct cpuset only = { 0 };

	cpuset_add(&only, cpu);
	return !sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only);
}
