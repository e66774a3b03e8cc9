// SPDX-License-Identifier: GPL-2.0
/*
 * A benchmark of threads that count, and get in each other's way in one of several ways:
 *
 *   lock        one counter behind one spinlock        true sharing
 *   atomic      one counter, incremented atomically    true sharing
 *   neighbours  a counter each, side by side           false sharing
 *   padded      a counter each, on a line of its own   none
 *
 * Thread n runs on the nth CPU that the process may use, so taskset chooses the placement.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_THREADS 1024
#define BATCH 1000
/* Two lines, since Intel's prefetcher fetches them in pairs. */
#define APART 128

static struct {
	alignas(APART) atomic_int lock;
	long count;
} guarded;

static alignas(APART) atomic_long total;

static struct {
	alignas(APART) volatile long count[MAX_THREADS];
} neighbours;

static struct {
	alignas(APART) volatile long count;
} padded[MAX_THREADS];

static struct {
	alignas(APART) atomic_bool stop;
} control;

struct worker {
	pthread_t thread;
	int number;
	void (*batch)(int number);
	long batches;
};

static void relax(void)
{
#if defined(__x86_64__)
	__asm__ volatile("pause");
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

static void count_under_lock(int number __attribute__((unused)))
{
	for (int i = 0; i < BATCH; i++) {
		while (atomic_exchange_explicit(&guarded.lock, 1, memory_order_acquire))
			while (atomic_load_explicit(&guarded.lock, memory_order_relaxed))
				relax();
		guarded.count++;
		atomic_store_explicit(&guarded.lock, 0, memory_order_release);
	}
}

static void count_atomically(int number __attribute__((unused)))
{
	for (int i = 0; i < BATCH; i++)
		atomic_fetch_add_explicit(&total, 1, memory_order_relaxed);
}

static void count_side_by_side(int number)
{
	for (int i = 0; i < BATCH; i++)
		neighbours.count[number]++;
}

static void count_apart(int number)
{
	for (int i = 0; i < BATCH; i++)
		padded[number].count++;
}

static const struct mode {
	const char *name;
	void (*batch)(int number);
} modes[] = {
	{ "lock", count_under_lock },
	{ "atomic", count_atomically },
	{ "neighbours", count_side_by_side },
	{ "padded", count_apart },
	{ NULL, NULL },
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	long batches = 0;

	for (; !atomic_load_explicit(&control.stop, memory_order_relaxed); batches++)
		worker->batch(worker->number);
	worker->batches = batches;
	return NULL;
}

static void start(struct worker *worker, const cpu_set_t *allowed)
{
	int cpu = -1;
	pthread_attr_t attributes;
	cpu_set_t one;

	for (int left = worker->number % CPU_COUNT(allowed); left >= 0;)
		if (cpu++, CPU_ISSET(cpu, allowed))
			left--;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(one), &one);
	errno = pthread_create(&worker->thread, &attributes, work, worker);
	if (errno)
		err(1, "cannot start a thread on CPU %d", cpu);
	pthread_attr_destroy(&attributes);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* 0 unless it is above that and at most @max. */
static double number(const char *text, double max)
{
	char *end;
	double value = strtod(text, &end);

	return !*end && value > 0 && value <= max ? value : 0;
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_THREADS];
	const struct mode *mode = modes;
	long threads = argc == 4 ? (long)number(argv[2], MAX_THREADS) : 0, batches = 0;
	double seconds = argc == 4 ? number(argv[3], 86400) : 0, began = now();
	long ns = (long)(seconds * 1e9);
	cpu_set_t allowed;

	while (threads && mode->name && strcmp(mode->name, argv[1]) != 0)
		mode++;
	if (!threads || !seconds || !mode->name)
		errx(2, "usage: contend lock|atomic|neighbours|padded THREADS SECONDS");
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot tell which CPUs to use");
	for (int i = 0; i < threads; i++) {
		workers[i] = (struct worker){ .number = i, .batch = mode->batch };
		start(&workers[i], &allowed);
	}
	fputs("contend: running\n", stderr);
	nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
	control.stop = true;
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		batches += workers[i].batches;
	}
	printf("%.0f increments a second\n", (double)batches * BATCH / (now() - began));
	return 0;
}
