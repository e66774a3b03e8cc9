/* SPDX-License-Identifier: GPL-2.0 */
/* What one scope adds to a pool's sums. Only events that were counted take room or time. */
#ifndef TOPDOWN_TREE_TERMS_H
#define TOPDOWN_TREE_TERMS_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"

/*
 * Numbers the events that any scope has, and the pairs that have a covariance. 0 stands for none.
 */
struct term_index {
	const struct model *model;
	int nr_columns;
	uint16_t column[MODEL_MAX_EVENTS];   /* by event */
	uint8_t event[MODEL_MAX_EVENTS + 1]; /* by column */
	size_t nr_slots;
	uint16_t *slots;		    /* a square, by two columns */
	double no_totals[MODEL_MAX_EVENTS]; /* NaN for every event */
};

struct event_sums {
	double total;
	double rated;	 /* the weight of the scopes that counted the event */
	double counted;	 /* of the slices that counted it */
	double measured; /* of the scopes that also know its variance */
	/* The denominators of Satterthwaite's degrees of freedom, by weight and by variance. */
	double weight_terms;
	double variance_terms;
};

struct event_term {
	struct event_sums sums;
	size_t column;
};

struct terms {
	size_t nr_events;
	struct event_term *events; /* NULL until the terms are made */
	size_t nr_pairs;
	uint16_t *slots;
	double *covariances;
};

void term_index_init(struct term_index *index, const struct counts *counts);
void term_index_free(struct term_index *index);

static inline size_t term_slot(const struct term_index *index, int column, int other)
{
	return index->slots[column * index->nr_columns + other];
}

/* The scope's AnyThread events count @any_thread times over. New pairs get slots in @index. */
void terms_init(struct terms *terms, struct term_index *index, const struct scope_counts *scope,
		double any_thread);
/* Leaves them zeroed. */
void terms_free(struct terms *terms);

#endif
