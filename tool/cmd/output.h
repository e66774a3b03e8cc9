/* SPDX-License-Identifier: GPL-2.0 */
/* Files that a command writes besides its report. Each function does nothing for a NULL @path. */
#ifndef CMD_OUTPUT_H
#define CMD_OUTPUT_H

#include <stdio.h>

#include "analysis/profile/stacks.h"
#include "cmd/options.h"
#include "util/file.h"

/* Fails if @path is one of the inputs: an operand, or the target's program, argument or input. */
int output_spare_inputs(const char *path, const struct options *options, struct error *err);

/* The same, and fails if it cannot be written. For before a run, which may be long. */
int output_check(const char *path, const struct options *options, struct error *err);

int output_write(const char *path, enum file_flags flags,
		 void (*print)(FILE *out, const void *what), const void *what, struct error *err);

/* These three serve --flame, --folded, and the formats of the same kinds. */
bool output_wants_stacks(const struct options *options);
int output_check_stacks(const struct options *options, struct error *err);
/* After any other report. Such a format has no place for @notes, so they go to standard error. */
int output_stacks(const struct options *options, const struct stacks *stacks, const char *title,
		  const struct notes *notes, struct error *err);

#endif
