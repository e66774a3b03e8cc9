// SPDX-License-Identifier: GPL-2.0
/*
 * convoy SECONDS [fixed]: sixteen threads look things up in a cache, which another rebuilds from a
 * large table with the cache's lock held. With "fixed", it takes the lock only to put the result
 * in.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORKERS 16
#define ROWS (1 << 20)
#define ROW_BYTES 64L

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int cache;
static atomic_long lookups;
static volatile char *table;
static int fixed;

__attribute__((noinline)) static void lookup(void)
{
	pthread_mutex_lock(&cache_lock);
	cache++;
	pthread_mutex_unlock(&cache_lock);
	lookups++;
}

__attribute__((noinline)) static void rebuild(void)
{
	unsigned int row = 1;

	if (!fixed)
		pthread_mutex_lock(&cache_lock);
	for (int i = 0; i < ROWS; i++)
		row = (row * 1664525 + 1013904223 + table[ROW_BYTES * row]) % ROWS;
	if (fixed)
		pthread_mutex_lock(&cache_lock);
	cache = row;
	pthread_mutex_unlock(&cache_lock);
	usleep(100);
}

__attribute__((noreturn)) static void *work(void *flushes)
{
	pthread_setname_np(pthread_self(), flushes ? "flusher" : "worker");
	for (;;) {
		(flushes ? rebuild : lookup)();
		usleep(500);
	}
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
	pthread_t thread;

	fixed = argc == 3 && !strcmp(argv[2], "fixed");
	if (seconds <= 0 || seconds > 3600 || argc > 2 + fixed)
		errx(2, "usage: convoy SECONDS [fixed]");
	table = mmap(NULL, ROW_BYTES * ROWS, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (table == MAP_FAILED)
		err(1, "cannot map the table");
	for (int i = 0; i <= WORKERS; i++)
		if (pthread_create(&thread, NULL, work, i ? NULL : &fixed))
			errx(1, "cannot start a thread");
	fprintf(stderr, "running %d\n", getpid());
	usleep((useconds_t)(seconds * 1e6));
	printf("%.0f lookups a second\n", (double)lookups / seconds);
	return 0;
}
