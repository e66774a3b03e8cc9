/* SPDX-License-Identifier: GPL-2.0 */
/* Adds a table's samples up into counts for one model. */
#ifndef SOURCE_PERFSTAT_TOTALS_H
#define SOURCE_PERFSTAT_TOTALS_H

#include "source/perfstat/window.h"

/* What one of the table's names is in a model. */
struct event_map {
	int event; /* MODEL_NONE if it is nothing there */
	double factor;
};

/* Adds a scope for each place to @counts, which has its model. @maps is by name. */
void totals_add(const struct stat_table *table, const struct event_map *maps,
		struct counts *counts);
/* Finds or adds the scope of @place. Valid until the next call. */
struct scope_counts *totals_scope(struct counts *counts, const struct stat_place *place);

#endif
