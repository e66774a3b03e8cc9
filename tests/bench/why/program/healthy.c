// SPDX-License-Identifier: GPL-2.0
/* Loads that resemble contention in some count, though no worker is in another's way. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "load.h"

/* Four times L2, so that readers keep fetching lines that another core has too. */
#define TABLE_BYTES (4UL << 20)
#define WORK_EVERY_NS 20000000
#define MEMCACHED_PORT 11211

static struct APART {
	pthread_mutex_t mutex;
	atomic_long count;
} own[MAX_WORKERS];

static struct APART {
	const volatile char *at;
} table;

WORK count_alone(int worker, int workers UNUSED)
{
	for (;;)
		atomic_fetch_add(&own[worker].count, 1);
}

static void init_mutexes(int workers)
{
	for (int worker = 0; worker < workers; worker++)
		pthread_mutex_init(&own[worker].mutex, NULL);
}

WORK lock_alone(int worker, int workers UNUSED)
{
	for (;;) {
		pthread_mutex_lock(&own[worker].mutex);
		compute(4);
		pthread_mutex_unlock(&own[worker].mutex);
	}
}

static void map_table(int workers UNUSED)
{
	table.at = map_private(TABLE_BYTES, MADV_HUGEPAGE);
}

WORK look_up(int worker, int workers UNUSED)
{
	const volatile char *entries = table.at;

	for (uint64_t x = worker;; x = next_random(x))
		(void)entries[(x >> 32) % TABLE_BYTES];
}

WORK post_work(int workers)
{
	for (;;) {
		nanosleep(&(struct timespec){ .tv_nsec = WORK_EVERY_NS }, NULL);
		for (int other = 1; other < workers; other++)
			atomic_fetch_add(&own[other].count, 1);
	}
}

/* As in a poll-mode driver. The first worker now and then posts to each of the others. */
WORK poll_for_work(int worker, int workers)
{
	if (!worker)
		post_work(workers);
	for (long done = 0;; done++) {
		while (atomic_load(&own[worker].count) == done)
			relax();
		compute(200);
	}
}

static void ask(int server, const char *request, const char *expected)
{
	char reply[128];
	ssize_t length = (ssize_t)strlen(expected);

	if (write(server, request, strlen(request)) < 0)
		err(1, "cannot write to memcached");
	if (recv(server, reply, length, MSG_WAITALL) != length ||
	    memcmp(reply, expected, length) != 0)
		errx(1, "memcached did not answer %s", request);
}

/* Each client has a connection and a key of its own. */
WORK ask_memcached(int worker, int workers UNUSED)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(MEMCACHED_PORT),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, SOCK_STREAM, 0);
	char request[64], reply[64];

	if (server < 0 || connect(server, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot connect to memcached");
	snprintf(request, sizeof(request), "set key%d 0 0 5\r\nvalue\r\n", worker);
	ask(server, request, "STORED\r\n");
	snprintf(request, sizeof(request), "get key%d\r\n", worker);
	snprintf(reply, sizeof(reply), "VALUE key%d 0 5\r\nvalue\r\nEND\r\n", worker);
	for (;;)
		ask(server, request, reply);
}

const struct load healthy_loads[] = {
	{ "own-atomics", .work = count_alone },
	{ "own-mutexes", lock_alone, .prepare = init_mutexes },
	{ "read-only", look_up, .prepare = map_table },
	{ "poll-loop", .work = poll_for_work },
	{ "memcached-clients", .work = ask_memcached },
	{ 0 },
};
