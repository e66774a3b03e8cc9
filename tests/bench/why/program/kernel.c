// SPDX-License-Identifier: GPL-2.0
/* Loads whose short system calls all meet on one line of the kernel's. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load.h"

static struct APART {
	int word;
} never_equal;

/* Takes tasklist_lock for reading, to find that there is no child. */
WORK poll_children(int worker UNUSED, int workers UNUSED)
{
	while (waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD)
		continue;
	err(1, "waitpid");
}

/* Takes the spinlock of the futex's hash bucket, to find that the value has changed. */
WORK poll_futex(int worker UNUSED, int workers UNUSED)
{
	while (syscall(SYS_futex, &never_equal.word, FUTEX_WAIT_PRIVATE, 1, NULL) < 0 &&
	       errno == EAGAIN)
		continue;
	err(1, "futex");
}

/* Threads share their descriptors, so each call takes and drops a reference to the file. */
WORK poll_file(int worker UNUSED, int workers UNUSED)
{
	while (fcntl(STDERR_FILENO, F_GETFL) >= 0)
		continue;
	err(1, "fcntl");
}

const struct load kernel_loads[] = {
	{ "kernel-tasklist", poll_children, .processes = true },
	{ "kernel-futex", .work = poll_futex },
	{ "kernel-file", .work = poll_file },
	{ 0 },
};
