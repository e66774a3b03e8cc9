/* SPDX-License-Identifier: GPL-2.0 */
/* Opens files that other people's processes name. */
#ifndef SYMBOLS_FILES_H
#define SYMBOLS_FILES_H

#include <stdint.h>
#include <stdio.h>

/* For reading. A device or a pipe is never opened. Returns -1 on any failure. */
int file_open(int flags, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes over @fd. NULL if that is -1. */
FILE *file_stream(int fd);

#endif
