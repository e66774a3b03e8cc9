/* SPDX-License-Identifier: GPL-2.0 */
/* The options that describe the host of a saved file. */
#ifndef CMD_FILE_OPTIONS_H
#define CMD_FILE_OPTIONS_H

#include <getopt.h>

#include "source/source.h"

enum file_option {
	FILE_OPTION_MODEL = 0x300,
	FILE_OPTION_SMT,
	FILE_OPTION_TSC,
};

/* clang-format off */
#define FILE_LONGS \
	{ "model", required_argument, NULL, FILE_OPTION_MODEL }, \
	{ "smt", required_argument, NULL, FILE_OPTION_SMT }, \
	{ "tsc-ghz", required_argument, NULL, FILE_OPTION_TSC }
/* clang-format on */

#define FILE_HELP                                                                   \
	"  --model NAME            the CPU that perf ran on: SPR, ICX, ZEN4, ...\n" \
	"  --smt on|off            whether it had SMT on\n"                         \
	"  --tsc-ghz N             its base frequency, for nodes that assume a latency\n"

/* Takes one of FILE_LONGS. Returns -1 for a bad value, and leaves @err alone for other options. */
int file_option(struct file_hints *options, int option, const char *value, struct error *err);

#endif
