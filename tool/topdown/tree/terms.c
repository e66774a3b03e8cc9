// SPDX-License-Identifier: GPL-2.0
/* Turns a scope's estimates into terms that add up over scopes. */
#include "topdown/tree/terms.h"

#include <math.h>

#include "topdown/tree/estimate.h"
#include "util/alloc.h"

/* An event of one tally whose total is not exact. */
struct varying {
	size_t place;		/* among the tally's columns */
	const double *products; /* with the weight, and then with each column up to its own */
	size_t column;		/* in the index */
	double rate, scale;
	double *variance;
};

struct maker {
	struct terms *terms;
	struct term_index *index;
	double any_thread;
	struct estimates estimates;
	double variances[MODEL_MAX_EVENTS]; /* in the estimates' order */
};

static void add_columns(struct term_index *index, const struct tally *tally)
{
	for (int i = 0; i < tally->nr_events; i++) {
		int event = tally->event[i];

		if (event < 0 || index->column[event])
			continue;
		index->event[index->nr_columns] = event;
		index->column[event] = index->nr_columns++;
	}
}

void term_index_init(struct term_index *index, const struct counts *counts)
{
	*index = (struct term_index){ .model = counts->model, .nr_columns = 1, .nr_slots = 1 };
	for (size_t s = 0; s < counts->nr_scopes; s++)
		for (size_t t = 0; t < counts->scopes[s].nr_tallies; t++)
			add_columns(index, &counts->scopes[s].tallies[t]);
	index->slots =
		xcalloc((size_t)index->nr_columns * index->nr_columns, sizeof(*index->slots));
	for (int e = 0; e < MODEL_MAX_EVENTS; e++)
		index->no_totals[e] = NAN;
}

void term_index_free(struct term_index *index)
{
	free(index->slots);
}

static uint16_t new_slot(struct term_index *index, size_t column, size_t other)
{
	index->slots[column * index->nr_columns + other] = index->nr_slots;
	index->slots[other * index->nr_columns + column] = index->nr_slots;
	return index->nr_slots++;
}

static double times_over(const struct maker *maker, int event)
{
	return maker->index->model->events[event].any_thread ? maker->any_thread : 1;
}

static size_t find_varying(struct maker *maker, const struct tally *tally, struct varying *found)
{
	size_t nr = 0;

	for (int i = 0; i < tally->nr_events; i++) {
		int event = tally->event[i], place = event < 0 ? 0 : maker->estimates.place[event];
		const struct estimate *estimate;
		double scale;

		if (!place)
			continue;
		estimate = &maker->estimates.at[place - 1];
		scale = estimate->scale * times_over(maker, event);
		if (scale)
			found[nr++] = (struct varying){ i + 1,
							&tally->products[TALLY_PRODUCT(0, i + 1)],
							maker->index->column[event],
							estimate->rate,
							scale,
							&maker->variances[place - 1] };
	}
	return nr;
}

/* From the sum over the slices of the product of two residuals. @a is not after @b. */
static double covariance_of(const struct varying *a, const struct varying *b, double weight_squares)
{
	return a->scale * b->scale *
	       (b->products[a->place] - a->rate * b->products[0] - b->rate * a->products[0] +
		a->rate * b->rate * weight_squares);
}

static void add_covariances(struct maker *maker, const struct tally *tally)
{
	struct varying events[TALLY_MAX_EVENTS];
	const struct varying *end = events + find_varying(maker, tally, events);
	struct term_index *index = maker->index;
	struct terms *terms = maker->terms;
	double weight_squares = tally->products[TALLY_PRODUCT(0, 0)];
	double *restrict covariances = terms->covariances;
	uint16_t *slots = terms->slots;
	size_t nr = terms->nr_pairs;

	for (const struct varying *b = events; b < end; b++) {
		const uint16_t *known = &index->slots[b->column * index->nr_columns];

		for (const struct varying *a = events; a <= b; a++, nr++) {
			covariances[nr] = covariance_of(a, b, weight_squares);
			slots[nr] = known[a->column] ?: new_slot(index, b->column, a->column);
			if (a->column == b->column)
				*b->variance += covariances[nr];
		}
	}
	terms->nr_pairs = nr;
}

static struct event_sums sums_of(const struct estimate *estimate, double weight, double times,
				 double variance)
{
	struct event_sums sums = { 0 };

	weight *= times;
	if (isnan(estimate->rate))
		return sums;
	sums.total = estimate->rate * weight;
	sums.rated = weight;
	sums.counted = estimate->weight * times;
	if (!estimate->freedom)
		return sums;
	sums.measured = weight;
	sums.weight_terms = weight * weight / estimate->freedom;
	sums.variance_terms = variance * variance / estimate->freedom;
	return sums;
}

static void make_room(struct terms *terms, const struct scope_counts *scope, size_t nr_events)
{
	size_t most = 0;

	for (size_t t = 0; t < scope->nr_tallies; t++)
		if (scope->tallies[t].products)
			most += TALLY_PRODUCT(0, scope->tallies[t].nr_events);
	*terms = (struct terms){
		.nr_events = nr_events,
		.events = xreallocarray(NULL, nr_events, sizeof(*terms->events)),
		.slots = xreallocarray(NULL, most, sizeof(*terms->slots)),
		.covariances = xreallocarray(NULL, most, sizeof(*terms->covariances)),
	};
}

void terms_init(struct terms *terms, struct term_index *index, const struct scope_counts *scope,
		double any_thread)
{
	struct maker maker;

	maker.terms = terms;
	maker.index = index;
	maker.any_thread = any_thread;
	estimate_scope(scope, &maker.estimates);
	make_room(terms, scope, maker.estimates.nr);
	for (int i = 0; i < maker.estimates.nr; i++)
		maker.variances[i] = 0;
	for (size_t t = 0; t < scope->nr_tallies; t++)
		if (scope->tallies[t].products)
			add_covariances(&maker, &scope->tallies[t]);
	for (int i = 0; i < maker.estimates.nr; i++) {
		const struct estimate *estimate = &maker.estimates.at[i];

		terms->events[i].column = index->column[estimate->event];
		terms->events[i].sums =
			sums_of(estimate, scope->weight, times_over(&maker, estimate->event),
				maker.variances[i]);
	}
}

void terms_free(struct terms *terms)
{
	free(terms->events);
	free(terms->slots);
	free(terms->covariances);
	*terms = (struct terms){ 0 };
}
