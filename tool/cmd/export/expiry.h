/* SPDX-License-Identifier: GPL-2.0 */
/* Decides when the series of a cgroup or process leave the export. */
#ifndef CMD_EXPORT_EXPIRY_H
#define CMD_EXPORT_EXPIRY_H

#include <jansson.h>

#include "topdown/counts/counts.h"

/*
 * Drops the keys that have ended, once an export has had their last counts. @totals are the
 * module's, and @window is their growth in the @seconds since the export before.
 */
void series_expire(json_t *series, const struct counts *totals, const struct counts *window,
		   double seconds);

#endif
