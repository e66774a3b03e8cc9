/* SPDX-License-Identifier: GPL-2.0 */
/* The one check of sense: finds counts that no CPU can have made, whatever their source. */
#ifndef TOPDOWN_TREE_SENSE_H
#define TOPDOWN_TREE_SENSE_H

#include "topdown/tree/tree.h"

/* No CPU is sold that runs at this clock. */
#define SENSE_MAX_GHZ 8

/* Whether the time and the instructions of @scope allow that number of @cycles. */
struct flaw sense_of_cycles(const struct counts *counts, const struct scope_counts *scope,
			    double cycles);

/* Whether level 1's events count at all. Both need only @row's totals and values of level 1. */
struct flaw sense_of_events(const struct model *model, const struct row *row);
/* That, and whether the shares of level 1 are possible. */
struct flaw sense_of_level_1(const struct model *model, const struct row *row);

/* Sets @row's flaw, unless it has one, and withholds the values that cannot be trusted. */
void sense_apply(const struct model *model, struct row *row);

/* Whether a node of level 1 can come to @percent, from events that took many turns. */
bool sense_allows_share(double percent);

#endif
