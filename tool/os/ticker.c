// SPDX-License-Identifier: GPL-2.0
/* Starts, paces and ends a ticker's thread. */
#include "os/ticker.h"

#include <errno.h>
#include <signal.h>

#include "util/clock.h"

static void *keep_ticking(void *context)
{
	struct ticker *ticker = context;
	uint64_t rest = ticker->first_ns;

	pthread_mutex_lock(&ticker->lock);
	while (!ticker->stopping) {
		uint64_t due = clock_now() + rest;
		struct timespec until = { due / NS_PER_S, due % NS_PER_S };

		if (pthread_cond_clockwait(&ticker->wake, &ticker->lock, CLOCK_MONOTONIC, &until) ==
		    ETIMEDOUT)
			rest = ticker->tick(ticker->context);
	}
	pthread_mutex_unlock(&ticker->lock);
	return NULL;
}

/* Signals stay the business of the caller's thread. */
void ticker_start(struct ticker *ticker, uint64_t first_ns, tick_function *tick, void *context)
{
	sigset_t all, before;

	ticker->first_ns = first_ns;
	ticker->tick = tick;
	ticker->context = context;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ticker->running = !pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ticker_stop(struct ticker *ticker)
{
	pthread_mutex_lock(&ticker->lock);
	ticker->stopping = true;
	pthread_cond_signal(&ticker->wake);
	pthread_mutex_unlock(&ticker->lock);
	if (ticker->running)
		pthread_join(ticker->thread, NULL);
	ticker->running = false;
}
