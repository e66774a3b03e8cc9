/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a table's figures for the nodes that its counts do not give. */
#ifndef SOURCE_PERFSTAT_AS_PRINTED_H
#define SOURCE_PERFSTAT_AS_PRINTED_H

#include "source/perfstat/window.h"

/* Whether it has figures of nodes, and they can be trusted. */
bool as_printed_is_usable(const struct stat_table *table);

/* Fills @reading, which starts zeroed, without a model of any CPU. */
int as_printed_read(const struct stat_table *table, const struct stat_window *window,
		    struct reading *reading, struct error *err);

/* Adds to a @reading by a CPU's model, if its counts leave out what the figures have. */
void as_printed_fill(const struct stat_table *table, const struct stat_window *window,
		     struct reading *reading);

#endif
