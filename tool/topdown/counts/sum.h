/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up any number of readings in bounded memory. */
#ifndef TOPDOWN_COUNTS_SUM_H
#define TOPDOWN_COUNTS_SUM_H

#include "topdown/counts/counts.h"
#include "util/error.h"

/* Past twice this many cgroups or processes, all but this many of the busiest become "other". */
#define SUM_NAMES 4096

/* Starts zeroed. */
struct sum {
	struct reading reading;
	bool skip_names;  /* leave out cgroups and processes */
	bool totals;	  /* they are running totals: see counts_join_cgroups() */
	bool all_names;	  /* keep them however many they are */
	bool bottlenecks; /* have that view if the model can, though its events were not planned */
	struct key_filter filter; /* leave out what it cannot mean: see reading_select_cgroup() */
	size_t nr_added;
	size_t nr_tallies;
};

/* Whether @reading has the same models and modes as what was added before, bottlenecks aside. */
bool sum_fits(const struct sum *sum, const struct reading *reading);

/* Starts afresh if @reading does not fit. */
int sum_add(struct sum *sum, const struct reading *reading, struct error *err);

/* Frees what was added, and keeps the settings. */
void sum_clear(struct sum *sum);

#endif
