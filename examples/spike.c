// SPDX-License-Identifier: GPL-2.0
/*
 * spike SECONDS [fixed]: serves requests, and with every fiftieth looks through all sessions for
 * those that have expired. With "fixed", each request looks through a fiftieth of them.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SESSIONS 1000000
#define SWEEP_EVERY 50
#define LIFETIME 10000 /* requests */
#define APART __attribute__((noinline))

static volatile unsigned int last_used[SESSIONS];
static volatile char reply[65536];
static int fixed;

APART static void expire_sessions(unsigned int now, unsigned int first, unsigned int nr)
{
	for (unsigned int i = first; i < first + nr; i++)
		if (last_used[i] && now - last_used[i] > LIFETIME)
			last_used[i] = 0;
}

APART static void write_reply(unsigned int seed)
{
	for (size_t i = 0; i < sizeof(reply); i++)
		reply[i] = (char)(seed + i);
}

APART static void handle_request(unsigned int now)
{
	const unsigned int share = SESSIONS / SWEEP_EVERY;

	if (fixed)
		expire_sessions(now, now % SWEEP_EVERY * share, share);
	else if (now % SWEEP_EVERY == 0)
		expire_sessions(now, 0, SESSIONS);
	write_reply(now);
	last_used[now * 7919 % SESSIONS] = now;
}

int main(int argc, char **argv)
{
	long seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	fixed = argc == 3 && !strcmp(argv[2], "fixed");
	if (seconds <= 0 || seconds > 3600 || argc > 2 + fixed)
		errx(2, "usage: spike SECONDS [fixed]");
	for (int i = 0; i < SESSIONS; i++)
		last_used[i] = 0;
	fprintf(stderr, "running %d\n", getpid());
	for (unsigned int now = 1, end = time(NULL) + seconds; time(NULL) <= end; now++) {
		handle_request(now);
		usleep(500);
	}
	return 0;
}
