/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what to measure: [--for TIME] [--cpus LIST] [-p PID] [-- COMMAND]. */
#ifndef CMD_TARGET_OPTIONS_H
#define CMD_TARGET_OPTIONS_H

#include <getopt.h>

#include "os/target.h"

/* Clear of the values that a subcommand gives its own options, and of the request's. */
enum {
	TARGET_OPTION_FOR = 0x2000,
	TARGET_OPTION_CPUS,
};

#define TARGET_SHORTS "p:"
/* clang-format off */
#define TARGET_LONGS \
	{ "for", required_argument, NULL, TARGET_OPTION_FOR }, \
	{ "cpus", required_argument, NULL, TARGET_OPTION_CPUS }, \
	{ "pid", required_argument, NULL, 'p' }
/* clang-format on */

/* First: takes what follows "--" as the command, and returns how many words precede it, or -1. */
int target_split(struct target_options *options, int argc, char **argv, struct error *err);

/* For the default case of the switch on next_option(). Also passes OPTIONS_BAD on, as -1. */
int target_option(struct target_options *options, int option, const char *value, struct error *err);

/* Last: fails if more than one of --cpus, -p and a command was given. */
int target_check(const struct target_options *options, struct error *err);

#endif
