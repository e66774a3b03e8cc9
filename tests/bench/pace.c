// SPDX-License-Identifier: GPL-2.0
/*
 * Frames a measured run in the emulated machine: pace ROOT WINDOWS SECONDS [COMMAND...] 3>LOG
 *
 * Runs COMMAND, under ROOT, at the end of a first second, which only warms up, and of each window
 * after it. The log is lines of JSON: the time of day at the start, the loads' true totals at each
 * of those edges, and last the machine's costs. The third line is extra: the totals as they are
 * zeroed, with the costs. A shell loop would cost more than what is being measured.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/machine/hypercall.h"

#define LOG_FD 3
#define MS_PER_S 1000
#define NS_PER_MS 1000000
/* Costs are taken from and to this long after an edge, when no report is under way. */
#define LAG_MS 500

static char text[32768];

static void log_report(enum hypercall which)
{
	int64_t length = hypercall(which, text, sizeof(text));

	if (length <= 0 || (size_t)length > sizeof(text))
		errx(1, "no report from the emulated machine");
	if (write(LOG_FD, text, length) != length)
		err(1, "descriptor %d", LOG_FD);
}

static void sleep_until(struct timespec time, long later_ms)
{
	later_ms += time.tv_nsec / NS_PER_MS;
	time.tv_sec += later_ms / MS_PER_S;
	time.tv_nsec = time.tv_nsec % NS_PER_MS + later_ms % MS_PER_S * NS_PER_MS;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void run(char **command)
{
	int status;
	pid_t pid;

	if (posix_spawn(&pid, command[0], NULL, NULL, command, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", command[0]);
}

int main(int argc, char **argv)
{
	long windows = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
	long seconds = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	struct timespec start, day;

	if (windows < 1 || seconds < 1)
		errx(2, "usage: pace ROOT WINDOWS SECONDS [COMMAND...] 3>LOG");
	if (chroot(argv[1]) || chdir("/"))
		err(1, "%s", argv[1]);
	clock_gettime(CLOCK_MONOTONIC, &start);
	clock_gettime(CLOCK_REALTIME, &day);
	dprintf(LOG_FD, "%ld.%09ld\n", day.tv_sec, day.tv_nsec);
	/* The machine writes only to pages that are present. */
	explicit_bzero(text, sizeof(text));
	for (long window = 0; window <= windows; window++) {
		long edge_ms = (1 + window * seconds) * MS_PER_S;

		sleep_until(start, edge_ms);
		log_report(HYPERCALL_TRUTH);
		if (argc > 4)
			run(argv + 4);
		if (window == 0 || window == windows)
			sleep_until(start, edge_ms + LAG_MS);
		if (window == 0) {
			log_report(HYPERCALL_TRUTH);
			hypercall(HYPERCALL_RESET_STATS, NULL, 0);
		}
	}
	log_report(HYPERCALL_STATS);
	return 0;
}
