// SPDX-License-Identifier: GPL-2.0
/*
 * make-way GROUP COMMAND...: runs COMMAND in the emulated machine, and stops the process group
 * GROUP for as long as COMMAND computes without measuring, and once it has ended.
 *
 * On counted time, N busy CPUs make a program N times slower, and all of them have to be emulated
 * while it reads symbols. COMMAND is taken to measure if it sleeps or any counter is in use.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/machine/hypercall.h"

#define POLL_US 5000
#define STOPPED_POLL_US 250
#define PATIENCE 6 /* polls, which together outlast the module's longest slice */

static char text[32768];

static long sum_of(const char *name)
{
	char *at = strstr(text, name);
	long sum = 0;

	if (!at)
		errx(1, "the emulated machine has no total '%s'", name);
	for (at = strchr(at, '['); *at != ']';)
		sum += strtol(at + 1, &at, 10);
	return sum;
}

/* Grows while counters take turns or sample. */
static long pmu_activity(void)
{
	int64_t length = hypercall(HYPERCALL_STATS, text, sizeof(text));

	if (length <= 0 || (size_t)length >= sizeof(text))
		errx(1, "no report from the emulated machine");
	text[length] = '\0';
	return sum_of("pmu_writes") + sum_of("overflows");
}

static bool sleeps(int stat_fd)
{
	char line[64] = "";

	return pread(stat_fd, line, sizeof(line) - 1, 0) < 0 || strstr(line, ") S ");
}

static int watch(pid_t child, pid_t group)
{
	long activity = 0;
	int stat_fd, status, quiet = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	stat_fd = open(path, O_RDONLY);
	if (stat_fd < 0)
		err(1, "%s", path);
	while (waitpid(child, &status, WNOHANG) != child) {
		long before = activity;
		bool measures = sleeps(stat_fd);

		if (!measures) {
			activity = pmu_activity();
			measures = activity != before;
		}
		if (measures && quiet >= PATIENCE)
			killpg(group, SIGCONT);
		quiet = measures ? 0 : quiet + 1;
		if (quiet == PATIENCE)
			killpg(group, SIGSTOP);
		usleep(quiet < PATIENCE ? POLL_US : STOPPED_POLL_US);
	}
	killpg(group, SIGSTOP);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	pid_t group = argc > 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0, child;

	if (group <= 1)
		errx(2, "usage: make-way GROUP COMMAND...");
	/* The machine writes only to pages that are present. */
	explicit_bzero(text, sizeof(text));
	errno = posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environ);
	if (errno)
		err(1, "%s", argv[2]);
	return watch(child, group);
}
