// SPDX-License-Identifier: GPL-2.0
/*
 * A server whose hottest line does not matter. One thread answers requests: it parses, then waits
 * for a disk. The other tidies up in the background, and uses more CPU, but nobody waits for it.
 */
#define _GNU_SOURCE 1
#include <coz.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define DISK_US 5000
#define TIDY_REST_US 5000

/* One statement, so that all of its time belongs to the line that uses it. */
#define COMPUTE(steps)                                       \
	for (unsigned long i = 0, x = 1; i < (steps); i++) { \
		x = x * x + i;                               \
		__asm__ volatile("" : "+r"(x));              \
	}

static void *tidy(void *unused)
{
	for (;;) {
		COMPUTE(6000000) /* tidying: the hottest line */
		usleep(TIDY_REST_US);
	}
	return unused;
}

__attribute__((noinline)) static void answer(void)
{
	COMPUTE(3000000) /* parsing: the line that requests wait for */
	usleep(DISK_US);
	COZ_PROGRESS_NAMED("requests");
}

int main(int argc, char **argv)
{
	char *rest = "";
	long seconds = argc == 2 ? strtol(argv[1], &rest, 10) : 0;
	time_t start = time(NULL);
	pthread_t thread;

	if (*rest || seconds < 1)
		errx(2, "usage: critical-path SECONDS");
	errno = pthread_create(&thread, NULL, tidy, NULL);
	if (errno)
		err(1, "cannot start a thread");
	while (time(NULL) - start < seconds)
		answer();
	return 0;
}
