// SPDX-License-Identifier: GPL-2.0
/* patterns NAME CPU...: ordinary programs, each with one plain bottleneck, to test the model on. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_THREADS 64
#define BIG (48 << 20)
#define TABLE (4 << 20) /* more than L2, and less than L3 */
#define LINE_WORDS 8

static _Alignas(64) volatile uint64_t neighbours[MAX_THREADS];
static _Alignas(64) volatile uint64_t apart[MAX_THREADS][LINE_WORDS];
static _Alignas(64) uint64_t lock[LINE_WORDS];
static _Alignas(64) uint32_t total[2 * LINE_WORDS];
static _Alignas(64) volatile uint64_t guarded[LINE_WORDS]; /* the first is the sequence number */
static _Alignas(64) volatile uint64_t table[TABLE / sizeof(uint64_t)];

static void ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void share_line(int thread)
{
	for (ready();;)
		neighbours[thread]++;
}

static void pad_lines(int thread)
{
	for (ready();;)
		apart[thread][0]++;
}

static void take_lock(int thread)
{
	for (ready();;) {
		while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
			__builtin_ia32_pause();
		apart[thread][0]++;
		__atomic_store_n(lock, 0, __ATOMIC_RELEASE);
	}
}

static void add_atomically(int thread)
{
	for (ready();; apart[thread][0]++)
		__atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
}

static void write_sequence(void)
{
	for (ready();;) {
		guarded[0]++;
		guarded[1] = guarded[0];
		for (int i = 0; i < 1000; i++)
			apart[0][0]++;
		guarded[0]++;
	}
}

/* The first thread writes, and the others spin until it has finished. */
static void use_seqlock(int thread)
{
	if (!thread)
		write_sequence();
	for (ready();; apart[thread][0] += guarded[1])
		while (guarded[0] & 1)
			__builtin_ia32_pause();
}

/* A round is one pause and some 960 other instructions. */
static void work_and_pause(int thread)
{
	for (ready();; apart[thread][0]++)
		__asm__ volatile("mov $480, %%ecx; 1: dec %%ecx; jnz 1b; the_pause: pause"
				 :
				 :
				 : "ecx", "cc");
}

static volatile uint64_t *big_array(void)
{
	void *array = mmap(NULL, BIG, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (array == MAP_FAILED)
		err(1, "mmap");
	return array;
}

static void stream(int thread)
{
	volatile uint64_t *array = big_array();

	for (ready();;)
		for (size_t i = 0; i < BIG / sizeof(*array); i += LINE_WORDS)
			apart[thread][0] += array[i];
}

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005 + 1;
	return *state >> 33;
}

static void scatter(int thread)
{
	volatile uint64_t *array = big_array();
	uint64_t state = thread;

	for (ready();;)
		state += array[next_random(&state) % (BIG / sizeof(*array))];
}

/* All threads read both ends of lines of one table. */
static void look_up(int thread)
{
	uint64_t state = thread;

	for (size_t i = 0; !thread && i < TABLE / sizeof(*table); i += LINE_WORDS)
		table[i] = i;
	for (ready();;) {
		size_t first = next_random(&state) % (TABLE / 64) * LINE_WORDS;

		state += table[first] + table[first + LINE_WORDS - 1];
	}
}

static void toss_coins(int thread)
{
	uint64_t state = thread;

	for (ready();;)
		if (next_random(&state) & 64)
			apart[thread][0]++;
}

static void run_long_code(int thread)
{
	for (ready();;)
		__asm__ volatile(".rept 16384; addq $0x12345678, %0; .endr"
				 : "+m"(apart[thread][0]));
}

/* Each round has one scalar operation, and two on 128 bits of floats. */
static void calculate(int thread)
{
	for (ready();; apart[thread][0]++)
		__asm__ volatile("addsd %%xmm0, %%xmm0; addps %%xmm1, %%xmm1; mulps %%xmm1, %%xmm1"
				 :
				 :
				 : "xmm0", "xmm1");
}

static const struct pattern {
	const char *name;
	void (*run)(int thread);
} patterns[] = {
	{ "share", share_line },
	{ "pad", pad_lines },
	{ "lock", take_lock },
	{ "stream", stream },
	{ "scatter", scatter },
	{ "coins", toss_coins },
	{ "code", run_long_code },
	{ "float", calculate },
	{ "atomic", add_atomically },
	{ "seqlock", use_seqlock },
	{ "pause", work_and_pause },
	{ "table", look_up },
	{ NULL, NULL },
};

struct worker {
	const struct pattern *pattern;
	int thread;
	int cpu;
};

static void *work(void *argument)
{
	const struct worker *worker = argument;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(worker->cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d", worker->cpu);
	worker->pattern->run(worker->thread);
	return NULL;
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_THREADS];
	const struct pattern *pattern = patterns;
	pthread_t thread;

	if (argc < 3 || argc > 2 + MAX_THREADS)
		errx(2, "usage: patterns NAME CPU...");
	while (pattern->name && strcmp(pattern->name, argv[1]) != 0)
		pattern++;
	if (!pattern->name)
		errx(2, "no pattern '%s'", argv[1]);
	for (int i = 0; i < argc - 2; i++) {
		workers[i] = (struct worker){ pattern, i, atoi(argv[i + 2]) };
		if (pthread_create(&thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	pause();
}
