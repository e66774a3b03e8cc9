/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the CPUs that count cycles while the kernel calls them idle, as with idle=poll. */
#ifndef ANALYSIS_WHY_POLLING_H
#define ANALYSIS_WHY_POLLING_H

#include "os/usage.h"
#include "topdown/tree/topdown.h"

/* Has @topdown leave out those that did little else. Returns the others, whose counts are mixed. */
struct cpuset polling_leave_out(struct topdown *topdown, const struct usage *usage);

#endif
