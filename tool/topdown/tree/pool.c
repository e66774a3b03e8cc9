// SPDX-License-Identifier: GPL-2.0
/*
 * Sums of estimates and of their covariances. Each CPU shuffles its sets by itself, so scopes are
 * independent strata, and within one only events that shared a set have a known covariance.
 */
#include "topdown/tree/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/tree/terms.h"
#include "util/alloc.h"

/* Sources with up to this share of the weight may borrow a rate or a variance from the others. */
#define MAX_BORROWED 0.1
/* Four slices of about equal weight. */
#define MIN_FREEDOM 2.5

struct pool {
	const struct counts *counts;
	struct terms *terms; /* by scope, made when first added; a CPU is in several rows */
	struct term_index index;

	double weight[2];	 /* of all scopes; the second is for AnyThread events */
	struct event_sums *sums; /* by the index's column */
	double *covariance;	 /* by the index's slot */
	size_t covariance_room;
	struct printed_values printed;
	/* By event, from pool_totals(). */
	double coverage[MODEL_MAX_EVENTS]; /* NaN without a total */
	bool lacks_variance[MODEL_MAX_EVENTS];
	bool any_lacks_variance;
	double estimated_terms; /* each scope's estimated weight squared, over its samples */
};

struct pool *pool_new(const struct counts *counts)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pool->counts = counts;
	pool->terms = xcalloc(counts->nr_scopes, sizeof(*pool->terms));
	term_index_init(&pool->index, counts);
	pool->sums = xcalloc(pool->index.nr_columns, sizeof(*pool->sums));
	pool->covariance = xcalloc(1, sizeof(*pool->covariance));
	pool->covariance_room = 1;
	return pool;
}

void pool_free(struct pool *pool)
{
	for (size_t i = 0; i < pool->counts->nr_scopes; i++)
		terms_free(&pool->terms[i]);
	free(pool->terms);
	term_index_free(&pool->index);
	free(pool->sums);
	free(pool->covariance);
	free(pool->printed.at);
	free(pool);
}

void pool_clear(struct pool *pool)
{
	pool->weight[0] = pool->weight[1] = 0;
	memset(pool->sums, 0, pool->index.nr_columns * sizeof(*pool->sums));
	memset(pool->covariance, 0, pool->covariance_room * sizeof(*pool->covariance));
	free(pool->printed.at);
	pool->printed = (struct printed_values){ 0 };
	pool->estimated_terms = 0;
}

static void make_room_for_slots(struct pool *pool)
{
	size_t had = pool->covariance_room, room = pool->index.nr_slots;

	if (room <= had)
		return;
	pool->covariance = xreallocarray(pool->covariance, room, sizeof(*pool->covariance));
	memset(pool->covariance + had, 0, (room - had) * sizeof(*pool->covariance));
	pool->covariance_room = room;
}

static void add_sums(struct event_sums *restrict sums, const struct event_sums *restrict more)
{
	sums->total += more->total;
	sums->rated += more->rated;
	sums->counted += more->counted;
	sums->measured += more->measured;
	sums->weight_terms += more->weight_terms;
	sums->variance_terms += more->variance_terms;
}

static void add_terms(struct pool *pool, struct terms terms)
{
	struct event_sums *sums = pool->sums;
	double *covariance = pool->covariance;

	for (size_t i = 0; i < terms.nr_events; i++)
		add_sums(&sums[terms.events[i].column], &terms.events[i].sums);
#pragma GCC unroll 4
	for (size_t i = 0; i < terms.nr_pairs; i++)
		covariance[terms.slots[i]] += terms.covariances[i];
}

void pool_add(struct pool *pool, const struct scope_counts *scope, double any_thread)
{
	struct terms *terms = &pool->terms[scope - pool->counts->scopes];

	if (!terms->events) {
		terms_init(terms, &pool->index, scope, any_thread);
		make_room_for_slots(pool);
	}
	pool->weight[0] += scope->weight;
	pool->weight[1] += scope->weight * any_thread;
	if (scope->estimated)
		pool->estimated_terms +=
			scope->estimated * scope->estimated / fmax(scope->samples, 1);
	add_terms(pool, *terms);
	if (scope->printed.nr || scope->printed.weight)
		printed_values_add(&pool->printed, &scope->printed);
	if (scope_cpu(&scope->of) < 0)
		terms_free(terms);
}

static bool is_most(double part, double whole)
{
	return part > 0 && part >= whole * (1 - MAX_BORROWED);
}

static bool has_variance(const struct event_sums *sums, double weight)
{
	return is_most(sums->measured, weight) &&
	       sums->measured * sums->measured >= MIN_FREEDOM * sums->weight_terms;
}

static double weight_of(const struct pool *pool, int event)
{
	return pool->weight[pool->index.model->events[event].any_thread];
}

void pool_totals(struct pool *pool, double *restrict totals)
{
	const struct term_index *index = &pool->index;
	const struct event_sums *sums = pool->sums + 1;
	bool any_lacks_variance = false;

	memcpy(totals, index->no_totals, index->model->nr_events * sizeof(*totals));
	memcpy(pool->coverage, index->no_totals, index->model->nr_events * sizeof(*totals));
	for (int column = 1, end = index->nr_columns; column < end; column++, sums++) {
		size_t event = index->event[column];
		double weight = weight_of(pool, event);

		if (!is_most(sums->rated, weight))
			continue;
		totals[event] = sums->total * (weight / sums->rated);
		pool->coverage[event] = sums->counted / weight;
		pool->lacks_variance[event] = !has_variance(sums, weight);
		any_lacks_variance |= pool->lacks_variance[event];
	}
	pool->any_lacks_variance = any_lacks_variance;
}

const bool *pool_lacks_variance(const struct pool *pool)
{
	return pool->any_lacks_variance ? pool->lacks_variance : NULL;
}

double pool_coverage(const struct pool *pool, const struct model_list *events)
{
	double least = 1;

	for (int i = 0; i < events->nr; i++)
		least = pool->coverage[events->at[i]] < least ? pool->coverage[events->at[i]] :
								least;
	return least;
}

const struct printed_value *pool_printed_sums(const struct pool *pool, int node)
{
	static const struct printed_value none;

	return pool->printed.at ? &pool->printed.at[node] : &none;
}

static const struct printed_value *bound_sums(const struct pool *pool, enum printed_part part,
					      int node)
{
	static const struct printed_value none;
	int at = (int)part * pool->counts->model->nr_values + node;

	return at < pool->printed.nr ? &pool->printed.at[at] : &none;
}

double pool_printed_error(const struct pool *pool, int node)
{
	const struct printed_value *most = bound_sums(pool, PRINTED_MOST, node);
	double span = most->sum - bound_sums(pool, PRINTED_LEAST, node)->sum;

	return span > 0 ? span / 2 / (pool_printed_sums(pool, node)->weight + most->weight) : NAN;
}

void pool_printed(const struct pool *pool, double *values)
{
	for (int node = 0; node < pool->counts->model->nr_values; node++) {
		const struct printed_value *sums = pool_printed_sums(pool, node);
		const struct printed_value *most = bound_sums(pool, PRINTED_MOST, node);
		double middle = (bound_sums(pool, PRINTED_LEAST, node)->sum + most->sum) / 2;
		double known = sums->weight + most->weight;

		values[node] = sums->weight > 0 && is_most(known, pool->printed.weight) ?
				       (sums->sum + middle) / known :
				       NAN;
	}
}

/* The 97.5th percentile of Student's t, by Cornish and Fisher's series: within 1% from 2 on. */
static double student(double freedom)
{
	double x = 1 / (freedom > 2 ? freedom : 2);

	return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

double pool_sampling_error(const struct pool *pool)
{
	return pool->estimated_terms > 0 ?
		       student(INFINITY) * sqrt(pool->estimated_terms) / pool->weight[0] :
		       0;
}

double pool_error(const struct pool *pool, const struct model_list *events, const double *gradient)
{
	double slopes[MODEL_MAX_EVENTS], variance = 0, own_parts = 0, parts_by_freedom = 0;
	int varying[MODEL_MAX_EVENTS], nr = 0;

	for (int i = 0; i < events->nr; i++) {
		int event = events->at[i], column = pool->index.column[event];
		double own, slope;

		if (!gradient[event])
			continue;
		if (pool->lacks_variance[event])
			return NAN;
		own = pool->covariance[term_slot(&pool->index, column, column)];
		if (!(own > 0))
			continue;
		slope = gradient[event] * weight_of(pool, event) / pool->sums[column].measured;
		variance += slope * slope * own;
		for (int j = 0; j < nr; j++)
			variance += 2 * slope * slopes[j] *
				    pool->covariance[term_slot(&pool->index, varying[j], column)];
		/* Events may share their slices, so their degrees of freedom do not add up. */
		own_parts += slope * slope * own;
		parts_by_freedom += slope * slope * pool->sums[column].variance_terms / own;
		slopes[nr] = slope;
		varying[nr++] = column;
	}
	return variance > 0 ? student(own_parts / parts_by_freedom) * sqrt(variance) : 0;
}
