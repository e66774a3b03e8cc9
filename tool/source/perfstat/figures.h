/* SPDX-License-Identifier: GPL-2.0 */
/* Adds a table's figures up into the printed values of one core type. */
#ifndef SOURCE_PERFSTAT_FIGURES_H
#define SOURCE_PERFSTAT_FIGURES_H

#include "source/perfstat/window.h"

/*
 * Adds them to the scopes of @counts, with notes on how. @nodes says for each of the table's names
 * which node of the model it gives, or MODEL_NONE.
 */
void figures_add(const struct stat_table *table, const struct stat_window *window, const int *nodes,
		 struct counts *counts);

#endif
