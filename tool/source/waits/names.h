/* SPDX-License-Identifier: GPL-2.0 */
/* Names the disk or the cgroup behind a wait. */
#ifndef SOURCE_WAITS_NAMES_H
#define SOURCE_WAITS_NAMES_H

#include <sys/types.h>

#include "source/wait.h"

/* As source_name_wait(), but for locks. */
char *wait_name_here(const struct wait_on *on, pid_t pid);

#endif
