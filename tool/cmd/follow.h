/* SPDX-License-Identifier: GPL-2.0 */
/* A report on each interval of the standing collection, as it ends. */
#ifndef CMD_FOLLOW_H
#define CMD_FOLLOW_H

#include "cmd/show.h"
#include "util/error.h"

/* Prints to standard output until a signal ends the process, so it returns only a failure. */
int follow(uint64_t step_ns, const struct show_options *options, struct error *err);

#endif
