/* SPDX-License-Identifier: GPL-2.0 */
/* What was counted between two readings of the same collection's running totals. */
#ifndef TOPDOWN_COUNTS_GROWTH_H
#define TOPDOWN_COUNTS_GROWTH_H

#include "topdown/counts/counts.h"

/*
 * Gives @growth, which is zeroed, the time and the scopes of @now less those of @before. Cgroups
 * and processes that did not run are left out.
 */
void counts_growth(struct counts *growth, const struct counts *now, const struct counts *before);

#endif
