/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subcommands, in the order of "tmactl --help". X(name) stands for the struct command called
 * cmd_name, which cmd/name.c defines.
 */
#ifndef CMD_LIST_H
#define CMD_LIST_H

#include "cmd/command.h"

/* clang-format off */
#define COMMANDS(X) \
	/* collecting */ \
	X(start) X(status) X(pause) X(resume) X(stop) X(record) \
	\
	/* reporting */ \
	X(report) X(top) X(run) X(diff) X(export) \
	\
	/* finding the cause */ \
	X(why) X(lines) X(profile) X(waits) X(latency) X(roofline) X(whatif) \
	\
	/* looking things up */ \
	X(explain) \
	\
	/* checking the host */ \
	X(doctor) X(selftest) \
	/* end */
/* clang-format on */

#define DECLARE_COMMAND(name) extern const struct command cmd_##name;
COMMANDS(DECLARE_COMMAND)

#endif
