/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a table its meaning: finds the model that its events belong to, and adds up its counts. */
#ifndef SOURCE_PERFSTAT_FIT_H
#define SOURCE_PERFSTAT_FIT_H

#include <errno.h>

#include "source/perfstat/window.h"
#include "source/source.h"

#define FIT_AMBIGUOUS ENOTUNIQ /* the error's code if several readings differ */

int fit(const struct stat_table *table, const struct stat_window *window,
	const struct file_hints *options, struct reading *reading, struct error *err);

#endif
