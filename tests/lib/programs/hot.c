// SPDX-License-Identifier: GPL-2.0
/* Spends the CPU seconds of its second argument in the way that the first names. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static void
#define ROUND 1000000L
#define CELLS (1 << 20) /* a line each: 64 MiB */

static volatile uint64_t sink;

static inline __attribute__((always_inline)) uint64_t stir(uint64_t x)
{
	return x * x * x * x * x + 1; /* stir */
}

static inline __attribute__((always_inline)) void churn(long turns)
{
	uint64_t x = sink;

	while (turns--)
		x = stir(x);
	sink = x;
	/* A leaf without a frame would hide its caller. */
	getppid();
	sink++;
}

APART heavy(void)
{
	churn(3 * ROUND);
}

APART light(void)
{
	churn(ROUND);
}

APART split(void)
{
	heavy();
	light();
	sink++;
}

APART syscalls(void)
{
	for (int i = 0; i < 10000; i++)
		getppid();
}

APART library(void)
{
	for (int i = 0; i < 10000; i++)
		sink += (uint64_t)strtod("3.14159265358979323846e100", NULL);
}

APART generated(void)
{
	/* mov $ROUND,%ecx; 1: dec %ecx; jne 1b; ret */
	static const unsigned char bytes[] = { 0xb9, 0x40, 0x42, 0x0f, 0,
					       0xff, 0xc9, 0x75, 0xfc, 0xc3 };
	static void *code;
	char path[64];
	FILE *map;

	if (!code) {
		code = mmap(NULL, sizeof(bytes), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(code, bytes, sizeof(bytes));
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
		map = getenv("JIT_NAME") ? fopen(path, "w") : NULL;
		if (map) {
			fprintf(map, "%lx %zx %s\n", (uintptr_t)code, sizeof(bytes),
				getenv("JIT_NAME"));
			fclose(map);
			puts(path);
		}
	}
	((void (*)(void))code)();
}

APART toss(void)
{
	static uint64_t x = 1;

	for (long i = 0; i < ROUND / 10; i++) {
		x = x * 6364136223846793005ULL + 1442695040888963407ULL;
		if (x >> 63) /* toss */
			sink++;
	}
}

APART gather(void)
{
	static volatile char *cells;
	static uint32_t at;

	if (!cells)
		cells = mmap(NULL, 64L * CELLS, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	for (long i = 0; i < ROUND / 10; i++)
		at = (at * 1664525 + 1013904223 + cells[64L * at]) % CELLS; /* gather */
}

/* Most instructions are in one function, and the cache misses in another. */
APART mix(void)
{
	gather();
	light();
	sink++;
}

static void *split_for_ever(void *unused)
{
	fputs("ready\n", stderr);
	for (;;)
		split();
	return unused;
}

/* The main thread leaves, and another goes on until it is killed. */
APART orphan(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, split_for_ever, NULL);
	pthread_exit(NULL);
}

static void handler(int number __attribute__((unused)))
{
	light();
	sink++;
}

APART signalled(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sink++;
}

/* Its frame is larger than what a sample copies of the stack. */
APART wide(void)
{
	volatile char room[20000];

	room[0] = 0;
	split();
	sink += room[0];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*work)(void);
	} modes[] = {
		{ "split", split },	    { "light", light },	  { "syscalls", syscalls },
		{ "library", library },	    { "jit", generated }, { "toss", toss },
		{ "gather", gather },	    { "mix", mix },	  { "orphan", orphan },
		{ "signalled", signalled }, { "wide", wide },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		modes[i].work();
		fputs("ready\n", stderr);
		while ((double)clock() < strtod(argv[2], NULL) * CLOCKS_PER_SEC)
			modes[i].work();
		return 0;
	}
	fputs("usage: hot MODE SECONDS\n", stderr);
	return 2;
}
