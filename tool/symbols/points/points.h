/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the name of a function, or of two probes, into the places at which a call begins and ends.
 */
#ifndef SYMBOLS_POINTS_POINTS_H
#define SYMBOLS_POINTS_POINTS_H

#include "os/target.h"
#include "source/call_request.h"
#include "util/names.h"
#include "util/notes.h"

struct program;

/* The strings are other people's text, in the pool of names. */
struct points {
	const char *name, *file;
	const char *until;	     /* NULL for a function's calls */
	struct call_request request; /* but for its budget and its time */
	bool ends_at_jumps;	     /* to other functions too, whose time is left out */
	struct notes notes;
	struct program *program; /* holds the files open */
};

/*
 * @name is [FILE:]FUNCTION or [FILE:]PROVIDER:PROBE, and so is @until unless it is NULL. The
 * @target is a process or a command. points_free() follows, even a failure.
 */
int points_find(struct points *points, const char *name, const char *until,
		const struct target_options *target, struct names *names, struct error *err);
void points_free(struct points *points);

#endif
