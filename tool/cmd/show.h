/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a report as --format and --all ask, for the subcommands that end in one. */
#ifndef CMD_SHOW_H
#define CMD_SHOW_H

#include <stdio.h>

#include "analysis/per_op.h"
#include "analysis/trend.h"
#include "cmd/options.h"
#include "source/window_sum.h"

/* All zeroes is one screen of text on the whole. */
struct show_options {
	enum format format;
	bool all;
	enum scope_kind scope;
	const char *subject; /* the short name of the cgroup that was selected, or NULL */
	bool standing;	     /* the counts are those of "tmactl start" */
	const struct window_sum *window; /* that they are the sum of, or NULL */
	const struct per_op *per_op;	 /* of its runs, or NULL */

	/* HTML's timeline: given, or unless @when is NULL, read by trend_read(). */
	const struct trend *trend;
	const char *path;
	const struct when *when;
};

void show_reading(FILE *out, const struct reading *reading, const struct show_options *options);

#endif
