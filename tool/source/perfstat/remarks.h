/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the reader how a file was added up, and what of it was left out. */
#ifndef SOURCE_PERFSTAT_REMARKS_H
#define SOURCE_PERFSTAT_REMARKS_H

#include "source/perfstat/window.h"

/* Adds to the notes and omissions of the first part of @reading. */
void remarks_add(const struct stat_table *table, const struct stat_window *window,
		 struct reading *reading);

#endif
