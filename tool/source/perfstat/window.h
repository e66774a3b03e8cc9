/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Works out what a table covers: which of its samples belong together, over what time, and where.
 */
#ifndef SOURCE_PERFSTAT_WINDOW_H
#define SOURCE_PERFSTAT_WINDOW_H

#include "source/perfstat/stat_table.h"

struct stat_window {
	double seconds;	    /* 0 if not known */
	double cpu_seconds; /* the time counted, added over CPUs; 0 if not known */
	double run_seconds; /* the time that there was for turns on the counters; likewise */
	double tsc_hz;	    /* likewise */
	enum privilege privilege;
	enum place_kind split;
	bool follows_task;    /* as its header says */
	bool follows_cpus;    /* likewise; both are false without a header */
	bool core[CORE_NONE]; /* the core types that it has events of */
	int nr_runs;
	int nr_blocks;		     /* which are numbered from 1 */
	struct line_tally untimed;   /* samples left out for having no interval, */
	struct line_tally misplaced; /* or for not being split as the others are */
};

/*
 * Leaves only the samples of known names in the table, and retire latencies. Those and its figures
 * are then sorted by place, block and line.
 */
int window_find(struct stat_table *table, struct stat_window *window, struct error *err);

/* Whether a name of the type @core is of the hybrid's @small core, or else of the other or only
 * one. */
bool window_core_matches(const struct stat_window *window, enum core_type core, bool small);

#endif
