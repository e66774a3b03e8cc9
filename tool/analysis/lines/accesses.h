/* SPDX-License-Identifier: GPL-2.0 */
/* Names a line's accesses, and merges those that differ only in thread and call path. */
#ifndef ANALYSIS_LINES_ACCESSES_H
#define ANALYSIS_LINES_ACCESSES_H

#include "analysis/lines/cacheline_table.h"
#include "analysis/lines/locks.h"
#include "analysis/lines/sharing.h"

struct named_access {
	struct sized_access sized;
	struct code code;
	struct datum datum;
	struct line_path path;
};

/* The caller frees the array, which has line->nr_accesses elements. */
struct named_access *accesses_name(const struct cacheline_table *table,
				   const struct cacheline *line, struct symbols *symbols);

/* Fills in the accesses of @line, and how many processes and threads it has. Reorders @accesses. */
void accesses_merge(struct named_access *accesses, size_t nr, struct names *names,
		    struct line *line);

/* describe.c */

/* Adds the @top hottest contended lines to @lines, which has its names and its summary's seconds.
 */
void lines_describe(const struct cacheline_table *table, const struct locks *locks,
		    struct symbols *symbols, size_t top, struct lines *lines);

#endif
