/* SPDX-License-Identifier: GPL-2.0 */
/* Opens a file as counts, whatever kind of file it is. */
#ifndef SOURCE_FILE_H
#define SOURCE_FILE_H

#include <getopt.h>

#include "source/window_sum.h"

enum smt {
	SMT_UNKNOWN,
	SMT_OFF,
	SMT_ON,
};

/* What the user knows of the host, for files that do not say, and wants of a recording. */
struct file_options {
	const char *model;
	enum smt smt;
	double tsc_hz;

	/* For recordings, as struct window_query has them: */
	struct when when;
	enum key_kind keys;
	struct key_filter filter;
	interval_visitor *visit;
	void *context;
};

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
int file_option(struct file_options *options, int option, const char *value, struct error *err);

struct saved {
	struct reading reading; /* its models belong to it */
	/* What its named scopes are, as --per would say: "cgroup", "core", ...; or NULL. */
	const char *names;
	struct window_sum window; /* of a recording, whose sum the reading then is */
};

/*
 * @path may be "-", a directory of recordings, or NULL for this host's past. After a failure there
 * is nothing to free.
 */
int file_read(const char *path, const struct file_options *options, struct saved *saved,
	      struct error *err);
void saved_free(struct saved *saved);

/* NULL unless it is a recording. */
const struct window_sum *saved_window(const struct saved *saved);

#endif
