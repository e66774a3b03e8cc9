/* SPDX-License-Identifier: GPL-2.0 */
/* Adds and subtracts counts. Every tally has its own weight, so those of different plans add up. */
#ifndef TOPDOWN_COUNTS_ARITHMETIC_H
#define TOPDOWN_COUNTS_ARITHMETIC_H

#include "topdown/counts/counts.h"

/*
 * Adds @sign, 1 or -1, times @part. A tally that a subtraction leaves with no slice goes. The sum
 * of one cgroup's counts takes on the latest of its names.
 */
void scope_add(struct scope_counts *sum, const struct scope_counts *part, int sign);

/* Gives @counts, which have no printed values, @model: their own, but with MODEL_BOTTLENECKS. */
void counts_widen(struct counts *counts, struct model *model);

/*
 * Adds all of @part but its scopes. A @sum that is zeroed takes on its model and modes, and any sum
 * takes on its bottlenecks.
 */
void counts_add_header(struct counts *sum, const struct counts *part);
void counts_add_scopes(struct counts *sum, const struct counts *part);
/* Hands over the scopes of @part, of which @sum has none. */
void counts_move_scopes(struct counts *sum, struct counts *part);
/* The first two. Onto a zeroed @sum, this makes a copy. */
void counts_add(struct counts *sum, const struct counts *part);

/* Running totals keep apart the cgroups that had one path after another. This makes them one. */
void counts_join_cgroups(struct counts *counts);

/* Turns running totals into what was counted since they were @before, with cgroups joined. */
void counts_subtract(struct counts *counts, struct counts *before);

/* The same for a series of readings: @before, zeroed at first, then takes on the totals. */
void counts_advance(struct counts *counts, struct counts *before);

/*
 * The same, if @counts leave out the keys that have not run since. Those are marked in @unchanged,
 * which has an entry for each scope of @before, or is NULL. They cost next to nothing.
 */
void counts_advance_changed(struct counts *counts, struct counts *before, const bool *unchanged);

/* For counts_filter(): whether a key ran, or a CPU was at least held. */
bool scope_was_active(const struct scope_counts *scope, const void *unused);

#endif
