/* SPDX-License-Identifier: GPL-2.0 */
/* Rules out those of Intel's big cores that do not have a file's events at all. */
#ifndef SOURCE_PERFSTAT_GENERATION_H
#define SOURCE_PERFSTAT_GENERATION_H

#include "source/perfstat/stat_table.h"

/* The set of the generations that lack the fewest of the table's events. */
unsigned int generations_of(const struct stat_table *table);
/* Whether the model @name is in that set, or is no big core of Intel's. */
bool generations_allow(unsigned int generations, const char *name);

#endif
