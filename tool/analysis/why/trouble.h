/* SPDX-License-Identifier: GPL-2.0 */
/* Judges usage: is the trouble in the CPUs' pipelines at all? */
#ifndef ANALYSIS_WHY_TROUBLE_H
#define ANALYSIS_WHY_TROUBLE_H

#include "os/usage.h"

#define TROUBLE_GRAVE_QUEUE 0.75 /* tasks queued for each that runs */

/* Of two that are equally grave, the earlier is the likelier cause of the other. */
enum trouble {
	TROUBLE_THROTTLED,
	TROUBLE_MEMORY, /* swapping, reclaim, or the OOM killer */
	TROUBLE_IO,
	TROUBLE_STEAL,
	TROUBLE_BLOCKED,
	TROUBLE_RUN_QUEUE,
	TROUBLE_IDLE,
	NR_TROUBLES,
	TROUBLE_NONE = NR_TROUBLES,
};

enum gravity {
	GRAVITY_NONE,
	GRAVITY_NOTABLE,
	/*
	 * The answer, unless the CPUs turn out to be fighting over memory: tasks that spin fill the
	 * run queue, and those behind them pile up on sleeping locks.
	 */
	GRAVITY_GRAVE,
	GRAVITY_DECISIVE, /* the answer, whatever the pipelines do */
};

struct troubles {
	enum gravity gravity[NR_TROUBLES];
	enum trouble worst;
};

struct troubles troubles_of(const struct usage *usage);

enum gravity troubles_gravity(const struct troubles *troubles);

/* For JSON: "throttled", "io_wait" and so on. */
const char *trouble_name(enum trouble trouble);

#endif
