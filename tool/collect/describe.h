/* SPDX-License-Identifier: GPL-2.0 */
/* What the live collectors do alike to counts: say where they come from, and add or subtract them.
 */
#ifndef COLLECT_DESCRIBE_H
#define COLLECT_DESCRIBE_H

#include "host/host.h"
#include "plan/plan.h"

/* Starts @counts afresh, with no source, for @model on @host. */
void counts_begin(struct counts *counts, const struct host *host, struct model *model);
/* Adds @plan's modes, events and notes. */
void counts_describe_plan(struct counts *counts, const struct plan *plan);

/* Adds @sign, 1 or -1, times the sources of @other. A tally that is left with no slice goes. */
void counts_add_sources(struct counts *counts, const struct counts *other, int sign);

#endif
