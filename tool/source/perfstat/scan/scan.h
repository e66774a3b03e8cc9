/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the lines of perf, toplev and PerfSpect among other text, in each of their formats. */
#ifndef SOURCE_PERFSTAT_SCAN_SCAN_H
#define SOURCE_PERFSTAT_SCAN_SCAN_H

#include "source/perfstat/stat_table.h"

/* Writes to @text. */
int scan(char *text, struct stat_table *table, struct error *err);

#endif
