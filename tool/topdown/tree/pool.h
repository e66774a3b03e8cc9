/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up several scopes' estimates, and says how far a function of the totals can be trusted. */
#ifndef TOPDOWN_TREE_POOL_H
#define TOPDOWN_TREE_POOL_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"

struct pool;

/* @counts must outlive the pool, and stay as it is. */
struct pool *pool_new(const struct counts *counts);
void pool_free(struct pool *pool);
void pool_clear(struct pool *pool);

/*
 * One of the counts' scopes. Its AnyThread events are added @any_thread times over, always alike.
 */
void pool_add(struct pool *pool, const struct scope_counts *scope, double any_thread);

/*
 * Fills @totals[nr_events], with NaN for an event that too much of the pool lacks. It comes before
 * the functions below.
 */
void pool_totals(struct pool *pool, double *totals);

/* By event, of those with a total: it has had too few slices for an interval. NULL if none has. */
const bool *pool_lacks_variance(const struct pool *pool);

/* The least share of the pool's weight in which one of @events that has a total was counted. */
double pool_coverage(const struct pool *pool, const struct model_list *events);

/*
 * Fills @values[nr_values] with the means of the printed values, and with NaN for one that too much
 * of the pool lacks. Where one was left out as low, it counts as the middle of its bounds.
 */
void pool_printed(const struct pool *pool, double *values);
/* Half the distance between the bounds of one of them; NaN if it was never left out. */
double pool_printed_error(const struct pool *pool, int node);
/* The sums behind one of them. */
const struct printed_value *pool_printed_sums(const struct pool *pool, int node);

/*
 * Half the width of the 95% interval of a function of @events' totals that has this @gradient,
 * by event. NaN if there were too few slices to tell.
 */
double pool_error(const struct pool *pool, const struct model_list *events, const double *gradient);
/* The same for estimates from samples of a key's runs, if a run's value has a deviation of 1. */
double pool_sampling_error(const struct pool *pool);

#endif
