/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the table of cache lines into the result. */
#ifndef ANALYSIS_LINES_DESCRIBE_H
#define ANALYSIS_LINES_DESCRIBE_H

#include "analysis/lines/cacheline_table.h"
#include "analysis/lines/locks.h"

/* Adds the @top hottest contended lines to @lines, which has its names and its summary's seconds.
 */
void lines_describe(const struct cacheline_table *table, const struct locks *locks,
		    struct symbols *symbols, size_t top, struct lines *lines);

#endif
