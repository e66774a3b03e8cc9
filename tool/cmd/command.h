/* SPDX-License-Identifier: GPL-2.0 */
/* What a subcommand is, and the option handling that they all share. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include <getopt.h>

#include "util/error.h"

struct command {
	const char *name;
	const char *summary; /* one line of "tmactl --help" */
	const char *help;    /* "tmactl NAME --help", from "Usage:" on; main prints it */
	/* argv[0] is the name. Returns an exit status, or -1 with @err filled in. */
	int (*run)(int argc, char **argv, struct error *err);
};

#define OPTIONS_END (-1)
#define OPTIONS_BAD (-2)

/*
 * getopt_long() with our own messages. Returns the next option's value (its argument is in
 * optarg), OPTIONS_END (operands start at optind), or OPTIONS_BAD with @err filled in.
 * A "+" at the start of @shorts stops at the first operand, as a "-- COMMAND" form needs.
 */
int next_option(int argc, char **argv, const char *shorts, const struct option *longs,
		struct error *err);

/* After the options: fails if more than @allowed operands are left. */
int limit_operands(int argc, char **argv, int allowed, struct error *err);

/* For a subcommand that takes neither options nor operands. */
int no_arguments(int argc, char **argv, struct error *err);

#endif
