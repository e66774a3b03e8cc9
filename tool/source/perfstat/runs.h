/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the runs in output that has nothing between them: CSV or JSON, appended with >>. */
#ifndef SOURCE_PERFSTAT_RUNS_H
#define SOURCE_PERFSTAT_RUNS_H

#include "source/perfstat/stat_table.h"

/* Adds runs to @table, whose samples are in the file's order, and moves the samples into them. */
void runs_split(struct stat_table *table);

/* Whether two counts of one event cannot be of the same time. */
bool counts_contradict(const struct stat_value *a, const struct stat_value *b);

#endif
