/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what to measure, for every subcommand that measures. */
#ifndef CMD_REQUEST_OPTIONS_H
#define CMD_REQUEST_OPTIONS_H

#include <getopt.h>

#include "source/source.h"
#include "topdown/plan/request.h"
#include "util/cpuset.h"

enum {
	OPTION_LEVEL = 0x1000, /* clear of each subcommand's own */
	OPTION_FOCUS,
	OPTION_SLICE,
	OPTION_COUNTERS,
	OPTION_USER,
	OPTION_KERNEL,
	OPTION_BY,
	OPTION_KEYS,
};

/* For the subcommand's table of options. */
/* clang-format off */
#define REQUEST_OPTIONS \
	{ "level", required_argument, NULL, OPTION_LEVEL }, \
	{ "focus", required_argument, NULL, OPTION_FOCUS }, \
	{ "slice", required_argument, NULL, OPTION_SLICE }, \
	{ "counters", required_argument, NULL, OPTION_COUNTERS }, \
	{ "user", no_argument, NULL, OPTION_USER }, \
	{ "kernel", no_argument, NULL, OPTION_KERNEL }
/* Only for those that can show cgroups and processes. */
#define KEY_OPTIONS \
	{ "by", required_argument, NULL, OPTION_BY }, \
	{ "keys", required_argument, NULL, OPTION_KEYS }
/* clang-format on */

/* And for its help. */
#define REQUEST_HELP                                                                         \
	"  --level N         the whole tree down to level N, 1 to 6 (default: 2 or 3)\n"     \
	"  --focus NODE      this node and its children, more exactly; may be repeated.\n"   \
	"                    Without --level, little else is measured\n"                     \
	"  --user, --kernel  count in that mode only\n"                                      \
	"  --slice TIME      how long each set of events counts at a turn (default: 24ms)\n" \
	"  --counters N|all  general counters to hold on each CPU (default: all but one)\n"

#define KEY_HELP                                                                \
	"  --by WHAT         also count for each cgroup, or for each process\n" \
	"  --keys N          how many of them; the rest go to 'other' (default: 4096)\n"

/*
 * Takes what next_option() returned, for a switch's default case: fails for OPTIONS_BAD. The
 * request keeps pointers into @value, in which commas become string ends.
 */
int request_option(struct request *request, int option, char *value, struct error *err);

/* For --collector. */
int collector_parse(const char *text, enum collector *collector, struct error *err);

/* For --cpus, which must name at least one. */
int parse_cpus(const char *text, struct cpuset *cpus, struct error *err);

/* For a subcommand that takes nothing but --format text|json. */
int parse_format_only(int argc, char **argv, bool *json, struct error *err);

#endif
