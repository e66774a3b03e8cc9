/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a report as --format and --all ask, for the subcommands that end in one. */
#ifndef CMD_SHOW_H
#define CMD_SHOW_H

#include <getopt.h>
#include <stdio.h>

#include "analysis/trend.h"
#include "source/window_sum.h"

enum show_format {
	SHOW_TEXT,
	SHOW_JSON,
	SHOW_CSV,
	SHOW_HTML,
};

/* All zeroes is one screen of text on the whole. */
struct show_options {
	enum show_format format;
	bool all;
	enum scope_kind scope;
	bool standing;			 /* the counts are those of "tmactl start" */
	const struct window_sum *window; /* that they are the sum of, or NULL */

	/* HTML's timeline: given, or unless @when is NULL, read by trend_read(). */
	const struct trend *trend;
	const char *path;
	const struct when *when;
};

enum {
	SHOW_OPTION_FORMAT = 0x400,
	SHOW_OPTION_ALL,
};

/* clang-format off */
#define SHOW_LONGS \
	{ "format", required_argument, NULL, SHOW_OPTION_FORMAT }, \
	{ "all", no_argument, NULL, SHOW_OPTION_ALL }
/* clang-format on */

/* Takes one of SHOW_LONGS. */
int show_option(struct show_options *options, int option, const char *value, struct error *err);

void show_reading(FILE *out, const struct reading *reading, const struct show_options *options);

#endif
