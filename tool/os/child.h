/* SPDX-License-Identifier: GPL-2.0 */
/* A child process that waits before exec, so that counters can be attached to it first. */
#ifndef OS_CHILD_H
#define OS_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

struct child {
	pid_t pid;
	int gate; /* -1 once it is released */
	const char *name;
};

/* The executable that execvp() would run for @name, or NULL. The caller frees it. */
char *child_find_program(const char *name);

/* The child gets the signal mask @mask, and @output as its standard output. */
int child_hold(struct child *child, char *const *command, const sigset_t *mask, int output,
	       struct error *err);

/* Returns once exec is done. If it failed, err->code is its errno. */
int child_release(struct child *child, struct error *err);

/* Leaves it a zombie, whose entry in /proc can still be read. */
bool child_has_ended(const struct child *child);

/* Waits for its end, and returns its wait status. One that is still held never runs. */
int child_reap(struct child *child);

#endif
