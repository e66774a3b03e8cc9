/* SPDX-License-Identifier: GPL-2.0 */
/* Finds perf's lines among other text, in each of its three formats. */
#ifndef SOURCE_PERFSTAT_SCAN_H
#define SOURCE_PERFSTAT_SCAN_H

#include "source/perfstat/stat_table.h"

#define SCAN_MAX_LINE 2048

int scan(const char *text, struct stat_table *table, struct error *err);

/* These add @text to @table if it is a count in their format, and may write to it. */
bool scan_text(char *text, struct stat_table *table, int line);
bool scan_csv(const char *text, struct stat_table *table, int line);
bool scan_json(char *text, struct stat_table *table, int line);

/* Whether @text is an interval's end as -I prints it, and not a count. */
bool is_timestamp(const char *text);

#endif
