/* SPDX-License-Identifier: GPL-2.0 */
/* Notes where values stand for much more of a file than they were counted in. */
#ifndef SOURCE_PERFSTAT_COVERAGE_H
#define SOURCE_PERFSTAT_COVERAGE_H

#include "source/perfstat/window.h"
#include "topdown/counts/counts.h"

void coverage_note(const struct stat_table *table, const struct stat_window *window,
		   struct counts *counts);

#endif
