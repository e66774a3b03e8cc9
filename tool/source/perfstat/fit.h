/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a table its meaning: finds the model that its events belong to, and adds up its counts. */
#ifndef SOURCE_PERFSTAT_FIT_H
#define SOURCE_PERFSTAT_FIT_H

#include "source/perfstat/stat_table.h"
#include "source/source.h"

/* Drops samples that do not belong from @table, and sorts the rest. */
int fit(struct stat_table *table, const struct file_hints *options, struct reading *reading,
	struct error *err);

#endif
