/* SPDX-License-Identifier: GPL-2.0 */
/* Why a file gives no values, or too few. */
#ifndef SOURCE_PERFSTAT_REFUSAL_H
#define SOURCE_PERFSTAT_REFUSAL_H

#include "source/perfstat/window.h"

struct shortfall {
	char cause[256];
	const char *remedy; /* static; NULL if perf counted all that it was asked to */
};

struct shortfall shortfall_of(const struct stat_table *table, const struct stat_window *window);

int refuse_without_values(const struct stat_table *table, const struct stat_window *window,
			  struct error *err);

/* What to do about @line, or NULL if it is none of perf's errors. */
const char *complaint_remedy(const char *line);

#endif
