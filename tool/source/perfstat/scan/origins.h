/* SPDX-License-Identifier: GPL-2.0 */
/* Tells from a log's prefixes whether its lines are of several hosts, containers or processes. */
#ifndef SOURCE_PERFSTAT_SCAN_ORIGINS_H
#define SOURCE_PERFSTAT_SCAN_ORIGINS_H

#include "source/perfstat/stat_table.h"

/* What a line has, if not a sample of one of the table's names. */
enum {
	ORIGIN_HEADER = STAT_MAX_NAMES,
	ORIGIN_FOOTER,
	ORIGIN_SUBJECTS,
};

struct origins;

/* Blanks the prefixes of @text, which must outlive the result. NULL if it has none. */
struct origins *origins_take_prefixes(char *text);
/* A line of the text has @subject, which starts at @own. */
void origins_add(struct origins *origins, const char *own, int subject, int line);
/* Fails if the lines of two are mixed, or else tells @table of them. Frees @origins, or NULL. */
int origins_finish(struct origins *origins, struct stat_table *table, struct error *err);

#endif
