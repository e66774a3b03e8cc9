/* SPDX-License-Identifier: GPL-2.0 */
/* The options that the sampling commands share. */
#ifndef CMD_SAMPLE_OPTIONS_H
#define CMD_SAMPLE_OPTIONS_H

#include "cmd/command.h"
#include "cmd/target_options.h"
#include "os/workload.h"

/* Starts zeroed. */
struct sample_options {
	struct target_options target;
	size_t memory;
	int top;
	bool all;
};

enum {
	SAMPLE_OPTION_MEMORY = TARGET_OPTION_FOR + 0x100,
	SAMPLE_OPTION_TOP,
	SAMPLE_OPTION_ALL,
};

/* clang-format off */
#define SAMPLE_LONGS \
	TARGET_LONGS, \
	{ "memory", required_argument, NULL, SAMPLE_OPTION_MEMORY }, \
	{ "top", required_argument, NULL, SAMPLE_OPTION_TOP }, \
	{ "all", no_argument, NULL, SAMPLE_OPTION_ALL }
/* clang-format on */

#define SAMPLE_TARGET_HELP                                                          \
	"  --for TIME       sample this long (default 5s, or until COMMAND ends)\n" \
	"  --cpus LIST      only these CPUs, as in 0-3,8\n"                         \
	"  -p, --pid PID    only this process, its threads and its descendants\n"   \
	"  --memory SIZE    the most that samples may take, as in 256M (default 64M)\n"

/* For the default case of the switch on next_option(). */
int sample_option(struct sample_options *options, int option, const char *value, struct error *err);

/* --for, or its default for this target. */
uint64_t sample_duration(const struct sample_options *options);

#endif
