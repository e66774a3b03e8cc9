/* SPDX-License-Identifier: GPL-2.0 */
/* Finds separate debug files, on this machine only: no server is ever asked. */
#ifndef SYMBOLS_DEBUGFILE_H
#define SYMBOLS_DEBUGFILE_H

#include <sys/types.h>

#include "symbols/image.h"

/* For @image, which process @pid knows as @path. Looks in that process's root, and in ours. */
struct image debugfile_find(const struct image *image, const char *path, pid_t pid);

/* The running kernel's vmlinux. */
struct image debugfile_find_kernel(void);

#endif
