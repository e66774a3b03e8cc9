/* SPDX-License-Identifier: GPL-2.0 */
/* Names a line's accesses, and merges those that differ only in thread and call path. */
#ifndef ANALYSIS_LINES_ACCESSES_H
#define ANALYSIS_LINES_ACCESSES_H

#include "analysis/lines/sharing.h"
#include "analysis/lines/weigh.h"

struct named_access {
	struct sized_access sized;
	struct code code;
	struct datum datum;
	struct line_path path;
};

/* Those that tell something, in an array that the caller frees. */
struct named_access *accesses_name(const struct evidence *evidence, const struct cacheline *line,
				   size_t *nr);

/*
 * Fills in the accesses of @line, and how many processes and threads it has. Reorders @accesses.
 * @cycles are the target's.
 */
void accesses_merge(struct named_access *accesses, size_t nr, double cycles, struct names *names,
		    struct line *line);

/* naming.c */

/* Fills in @line from its title to its lock, and the fields of @accesses that a lock explains. */
void line_name(const struct evidence *evidence, const struct cacheline *entry,
	       struct named_access *accesses, size_t nr, struct names *names, struct line *line);

/* verdict.c */

/*
 * Fills in the kind of sharing, its reason, and whether @line is polled or paired. Returns whether
 * one core was seen to modify what another uses.
 */
bool line_judge(const struct evidence *evidence, const struct cacheline *entry,
		const struct named_access *accesses, size_t nr, struct names *names,
		struct line *line);

/* describe.c */

/* Whether a line that has been weighed is worth a closer look. */
bool line_stands_out(const struct evidence *evidence, const struct cacheline *line, double seconds);

/* Adds the @top costliest lines, and the sums, to @lines, which has its names and its summary. */
void lines_describe(struct evidence *evidence, size_t top, struct lines *lines);

#endif
