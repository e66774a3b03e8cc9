/* SPDX-License-Identifier: GPL-2.0 */
/* Names a line's uses, and merges those that differ only in thread and call path. */
#ifndef ANALYSIS_LINES_ACCESSES_H
#define ANALYSIS_LINES_ACCESSES_H

#include "analysis/lines/sharing.h"

struct named_use {
	struct sighting sighting;
	struct code code;
	struct datum datum;
	struct line_path path;
};

/* The caller frees the array, which has line->nr_uses elements. */
struct named_use *accesses_name(const struct ledger *ledger, const struct ledger_line *line,
				struct symbols *symbols);

/* Fills in the accesses of @line, and how many processes and threads it has. Reorders @uses. */
void accesses_merge(struct named_use *uses, size_t nr, struct names *names, struct line *line);

#endif
