/* SPDX-License-Identifier: GPL-2.0 */
/* The memory controllers' traffic for an export of the module's totals, which have none. */
#ifndef CMD_EXPORT_WINDOW_TRAFFIC_H
#define CMD_EXPORT_WINDOW_TRAFFIC_H

#include "cmd/export/state.h"

/*
 * What the recorder has saved since the export before, or failing that what is counted now, for a
 * moment. @state notes how far that reaches, so that no time is exported twice.
 */
struct traffic window_traffic(struct export_state *state, const struct counts *totals,
			      struct workload *workload);

#endif
