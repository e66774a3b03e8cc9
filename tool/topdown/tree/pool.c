// SPDX-License-Identifier: GPL-2.0
/*
 * Sums of estimates and of their covariances. Each CPU shuffles its sets by itself, so scopes are
 * independent strata, and within one only events that shared a set have a known covariance.
 */
#include "topdown/tree/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Sources with up to this share of the weight may borrow a rate or a variance from the others. */
#define MAX_BORROWED 0.1
/* Four slices of about equal weight. */
#define MIN_FREEDOM 2.5

struct pooled {
	double total;
	double weight;	 /* of all scopes */
	double rated;	 /* of those that counted the event */
	double measured; /* of those that also know its variance */
	double counted;	 /* of the slices that counted it */
	/* The denominators of Satterthwaite's degrees of freedom, by weight and by variance. */
	double weight_terms;
	double variance_terms;
};

struct pool {
	const struct model *model;
	struct pooled events[MODEL_MAX_EVENTS];
	double *covariance; /* a triangle */
	struct printed_values printed;
	double weight;
	double estimated_terms; /* each scope's estimated weight squared, over its samples */
};

static size_t pair(int a, int b)
{
	return a <= b ? TALLY_PRODUCT(a, b) : TALLY_PRODUCT(b, a);
}

struct pool *pool_new(const struct model *model)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pool->model = model;
	pool->covariance = xcalloc(TALLY_PRODUCTS(model->nr_events), sizeof(double));
	return pool;
}

void pool_free(struct pool *pool)
{
	free(pool->covariance);
	free(pool->printed.at);
	free(pool);
}

void pool_clear(struct pool *pool)
{
	int nr_events = pool->model->nr_events;

	memset(pool->events, 0, nr_events * sizeof(pool->events[0]));
	memset(pool->covariance, 0, TALLY_PRODUCTS(nr_events) * sizeof(double));
	free(pool->printed.at);
	pool->printed = (struct printed_values){ 0 };
	pool->weight = pool->estimated_terms = 0;
}

/* @scales and @variances are by event. */
static void add_covariances(struct pool *pool, const struct tally *tally,
			    const struct estimate *estimates, const double *scales,
			    double *variances)
{
	for (int j = 0; j < tally->nr_events; j++) {
		for (int i = 0; i <= j; i++) {
			int a = tally->event[i], b = tally->event[j];
			double covariance;

			if (a < 0 || b < 0 || !scales[a] || !scales[b])
				continue;
			covariance =
				scales[a] * scales[b] * estimate_residuals(tally, i, j, estimates);
			pool->covariance[pair(a, b)] += covariance;
			if (a == b)
				variances[a] += covariance;
		}
	}
}

static void add_estimate(struct pooled *pooled, const struct estimate *estimate, double weight,
			 double times, double variance)
{
	weight *= times;
	pooled->weight += weight;
	if (isnan(estimate->rate))
		return;
	pooled->total += estimate->rate * weight;
	pooled->rated += weight;
	pooled->counted += estimate->weight * times;
	if (!estimate->freedom)
		return;
	pooled->measured += weight;
	pooled->weight_terms += weight * weight / estimate->freedom;
	pooled->variance_terms += variance * variance / estimate->freedom;
}

void pool_add(struct pool *pool, const struct scope_counts *scope, const struct estimate *estimates,
	      double any_thread)
{
	double scales[MODEL_MAX_EVENTS] = { 0 }, variances[MODEL_MAX_EVENTS] = { 0 };
	const struct model *model = pool->model;

	for (int e = 0; e < model->nr_events; e++)
		scales[e] = estimates[e].scale * (model->events[e].any_thread ? any_thread : 1);
	for (size_t t = 0; t < scope->nr_tallies; t++)
		if (scope->tallies[t].products)
			add_covariances(pool, &scope->tallies[t], estimates, scales, variances);
	for (int e = 0; e < model->nr_events; e++)
		add_estimate(&pool->events[e], &estimates[e], scope->weight,
			     model->events[e].any_thread ? any_thread : 1, variances[e]);
	printed_values_add(&pool->printed, &scope->printed);
	pool->weight += scope->weight;
	pool->estimated_terms += scope->estimated * scope->estimated / fmax(scope->samples, 1);
}

static bool is_most(double part, double whole)
{
	return part > 0 && part >= whole * (1 - MAX_BORROWED);
}

void pool_totals(const struct pool *pool, double *totals)
{
	for (int e = 0; e < pool->model->nr_events; e++) {
		const struct pooled *pooled = &pool->events[e];

		totals[e] = NAN;
		if (is_most(pooled->rated, pooled->weight))
			totals[e] = pooled->total * (pooled->weight / pooled->rated);
	}
}

double pool_coverage(const struct pool *pool, int event)
{
	const struct pooled *pooled = &pool->events[event];

	return pooled->weight > 0 ? pooled->counted / pooled->weight : 0;
}

const struct printed_value *pool_printed_sums(const struct pool *pool, int node)
{
	static const struct printed_value none;

	return pool->printed.at ? &pool->printed.at[node] : &none;
}

void pool_printed(const struct pool *pool, double *values)
{
	for (int node = 0; node < pool->model->nr_values; node++) {
		const struct printed_value *sums = pool_printed_sums(pool, node);

		values[node] = is_most(sums->weight, pool->printed.weight) ?
				       sums->sum / sums->weight :
				       NAN;
	}
}

/* The 97.5th percentile of Student's t, by Cornish and Fisher's series: within 1% from 2 on. */
static double student(double freedom)
{
	double x = 1 / fmax(freedom, 2);

	return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

double pool_sampling_error(const struct pool *pool)
{
	return pool->estimated_terms > 0 ?
		       student(INFINITY) * sqrt(pool->estimated_terms) / pool->weight :
		       0;
}

static bool has_variance(const struct pooled *pooled)
{
	return is_most(pooled->measured, pooled->weight) &&
	       pooled->measured * pooled->measured >= MIN_FREEDOM * pooled->weight_terms;
}

double pool_error(const struct pool *pool, const struct model_list *events, const double *gradient)
{
	double slopes[MODEL_MAX_EVENTS], variance = 0, own_parts = 0, parts_by_freedom = 0;
	int varying[MODEL_MAX_EVENTS], nr = 0;

	for (int i = 0; i < events->nr; i++) {
		int event = events->at[i];
		const struct pooled *pooled = &pool->events[event];
		double own = pool->covariance[pair(event, event)], slope;

		if (!gradient[event])
			continue;
		if (!has_variance(pooled))
			return NAN;
		if (!(own > 0))
			continue;
		slope = gradient[event] * pooled->weight / pooled->measured;
		variance += slope * slope * own;
		for (int j = 0; j < nr; j++)
			variance +=
				2 * slope * slopes[j] * pool->covariance[pair(varying[j], event)];
		/* Events may share their slices, so their degrees of freedom do not add up. */
		own_parts += slope * slope * own;
		parts_by_freedom += slope * slope * pooled->variance_terms / own;
		slopes[nr] = slope;
		varying[nr++] = event;
	}
	return variance > 0 ? student(own_parts / parts_by_freedom) * sqrt(variance) : 0;
}
