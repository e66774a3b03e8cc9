/* SPDX-License-Identifier: GPL-2.0 */
/* What a subcommand is. Its list of options gives both its parser and its help. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "cmd/options.h"

struct command {
	const char *name;
	const char *summary;		  /* one line of "tmactl --help" */
	const char *usage;		  /* the head of "tmactl NAME --help" */
	const struct option_use *options; /* NULL for none */
	int operands;			  /* at most */
	enum {
		RUNS_NOTHING,
		RUNS_AFTER_DASHES, /* a command may follow "--" */
		RUNS_THE_REST,	   /* it begins at the first operand */
	} runs;
	/* Returns an exit status, or -1 with @err filled in. */
	int (*run)(const struct options *options, struct error *err);
};

#define OPTIONS(...) ((const struct option_use[]){ __VA_ARGS__, { 0 } })

/*
 * argv[0] is the name. @options starts zeroed; whether this fails or not, options_free() follows.
 */
int command_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct error *err);
void options_free(struct options *options);

void command_help(const struct command *command);

/* Fails if more than @allowed operands were given to the command @name. */
int limit_operands(const char *name, const struct options *options, int allowed, struct error *err);

/* Fails if more than one of --cpus, -p, --cgroup and a command was given. */
int target_check(const struct target_options *target, struct error *err);

#endif
