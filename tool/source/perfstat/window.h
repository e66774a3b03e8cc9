/* SPDX-License-Identifier: GPL-2.0 */
/* Works out what a table covers: which of its samples belong together, over what time, and where.
 */
#ifndef SOURCE_PERFSTAT_WINDOW_H
#define SOURCE_PERFSTAT_WINDOW_H

#include "source/perfstat/stat_table.h"

struct stat_window {
	double seconds;	    /* 0 if not known */
	double cpu_seconds; /* the time counted, added over CPUs; 0 if not known */
	double tsc_hz;	    /* likewise */
	enum privilege privilege;
	enum place_kind split;
	bool follows_task;    /* as its header says */
	bool follows_cpus;    /* likewise; both are false without a header */
	bool core[CORE_NONE]; /* the core types that it has events of */
	int nr_runs;
	int untimed_line; /* the first count that was left out for having no interval; or 0 */
};

/*
 * @known says which of the table's names some model has. Leaves only their samples in the table,
 * and retire latencies, sorted by place, block and line.
 */
int window_find(struct stat_table *table, const bool *known, struct stat_window *window,
		struct error *err);

#endif
