/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks, the text that flame graph tools exchange: "process;main;work 1234" a line. */
#ifndef ANALYSIS_PROFILE_FOLDED_H
#define ANALYSIS_PROFILE_FOLDED_H

#include "analysis/profile/stacks.h"

void folded_write(FILE *out, const struct stacks *stacks);

/* Adds the file at @path to @stacks as @run. */
int folded_read(const char *path, enum run_index run, struct stacks *stacks, struct names *names,
		struct error *err);

#endif
