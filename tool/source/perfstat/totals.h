/* SPDX-License-Identifier: GPL-2.0 */
/* Adds a sheet's samples up into counts for one model. */
#ifndef SOURCE_PERFSTAT_TOTALS_H
#define SOURCE_PERFSTAT_TOTALS_H

#include "source/perfstat/window.h"

/* What one of the sheet's names is in a model. */
struct meaning {
	int event; /* MODEL_NONE if it is nothing there */
	double factor;
};

/* Adds a source for each place to @counts, which has its model. @meanings is by name. */
void totals_add(const struct sheet *sheet, const struct meaning *meanings, struct counts *counts);

#endif
