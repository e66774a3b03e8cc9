/* SPDX-License-Identifier: GPL-2.0 */
/* Work on thousands of descriptors, which must not keep a signal waiting. */
#ifndef OS_DESCRIPTORS_H
#define OS_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether a loop that has dealt with @done descriptors is to give up, because a signal to stop has
 * come. A short loop never is.
 */
bool descriptors_interrupted(size_t done);

/*
 * Closes them in order. The kernel takes long over a perf event, even at exit. So once a signal to
 * stop has come, a child process closes the rest, and outlives us by that long.
 */
void descriptors_close(const int *fds, size_t nr);

#endif
