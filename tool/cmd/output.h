/* SPDX-License-Identifier: GPL-2.0 */
/* Files that a command writes besides its report. Each function does nothing for a NULL @path. */
#ifndef CMD_OUTPUT_H
#define CMD_OUTPUT_H

#include <stdio.h>

#include "util/error.h"

/* For before a run, which may be long. It leaves a file that is there untouched. */
int output_check(const char *path, struct error *err);

int output_write(const char *path, void (*print)(FILE *out, const void *what), const void *what,
		 struct error *err);

#endif
