/* SPDX-License-Identifier: GPL-2.0 */
/* Says in live counts which machine and plan they come from. */
#ifndef SOURCE_COMMON_DESCRIBE_H
#define SOURCE_COMMON_DESCRIBE_H

#include "os/host.h"
#include "topdown/plan/plan.h"

/* Starts @counts afresh, with no scope, for @model on @host. */
void counts_begin(struct counts *counts, const struct host *host, struct model *model);
/* Adds @plan's modes, events and notes. */
void counts_describe_plan(struct counts *counts, const struct plan *plan);

#endif
