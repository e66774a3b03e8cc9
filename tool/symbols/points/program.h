/* SPDX-License-Identifier: GPL-2.0 */
/* The files that hold a target's code: a running process's, or those that a command needs. */
#ifndef SYMBOLS_POINTS_PROGRAM_H
#define SYMBOLS_POINTS_PROGRAM_H

#include "symbols/object.h"
#include "util/error.h"

struct program_file {
	struct object object; /* its code is loaded */
	uint64_t device, inode;
};

struct program {
	struct program_file **files; /* the main one first */
	size_t nr_files;
	size_t nr_commands; /* the first so many are programs among a command's words */
	pid_t pid;	    /* 0 for a command */
	struct names *names;
};

/* Of the process and its descendants. program_free() follows these two, even a failure. */
int program_of_process(struct program *program, pid_t pid, struct names *names, struct error *err);
/* Its program and, for a wrapper's sake, any other among its words; and their libraries. */
int program_of_command(struct program *program, char *const *command, struct names *names,
		       struct error *err);
void program_free(struct program *program);

/* By its path, or by its name up to a dot or a dash. A file that it lacks is added. NULL if none.
 */
struct object *program_file(struct program *program, const char *name);

#endif
