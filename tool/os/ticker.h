/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that calls a function again and again, whatever the caller's own thread waits for. */
#ifndef OS_TICKER_H
#define OS_TICKER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Runs under the ticker's lock. Returns how many nanoseconds to rest before the next call. */
typedef uint64_t tick_function(void *context);

struct ticker {
	pthread_mutex_t lock; /* guards @stopping, and for the caller whatever @tick touches */
	pthread_cond_t wake;
	pthread_t thread;
	bool running, stopping;
	tick_function *tick;
	void *context;
	uint64_t first_ns;
};

#define TICKER_INIT \
	((struct ticker){ .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER })

/* If no thread can be had, @tick is never called. */
void ticker_start(struct ticker *ticker, uint64_t first_ns, tick_function *tick, void *context);
/* Also for one that was never started. */
void ticker_stop(struct ticker *ticker);

#endif
