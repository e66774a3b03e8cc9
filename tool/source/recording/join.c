// SPDX-License-Identifier: GPL-2.0
/* Adds intervals up without losing a name, a note or the spread of their counts. */
#include "source/recording/join.h"

#include <string.h>

#include "source/recording/body.h"
#include "topdown/counts/arithmetic.h"
#include "topdown/counts/sum.h"

/* These bound the recorder's memory, and keep a body with its spreads under its limit. */
#define MAX_TALLIES (1 << 17)
#define MAX_SCOPES (4 * SUM_NAMES)

static bool has_note(const struct notes *notes, const char *note)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->at[i], note))
			return true;
	return false;
}

static bool has_room(const struct counts *own, const struct counts *part)
{
	size_t notes = own->notes.nr;

	for (size_t i = 0; i < part->notes.nr; i++)
		notes += !has_note(&own->notes, part->notes.at[i]);
	return notes <= BODY_MAX_NOTES && own->nr_scopes < MAX_SCOPES;
}

bool join_accepts(const struct join *join, const struct interval *next)
{
	const struct interval *own = &join->interval;

	if (next->run || next->repeats)
		return false;
	if (!join->nr_added)
		return true;
	if (next->span.from != own->span.to || join->nr_tallies >= MAX_TALLIES ||
	    next->reading.nr_parts != own->reading.nr_parts)
		return false;
	for (int i = 0; i < own->reading.nr_parts; i++)
		if (!has_room(&own->reading.part[i], &next->reading.part[i]))
			return false;
	return true;
}

static void add_as_slices(struct scope_counts *total, const struct scope_counts *part)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)];
	struct scope_counts head = *part;

	head.nr_tallies = 0;
	scope_add(total, &head, 1);
	for (size_t i = 0; i < part->nr_tallies; i++) {
		struct tally slice = part->tallies[i];

		if (slice.products) {
			slice.products = products;
			tally_multiply_sums(&slice);
		}
		scope_add_tally(total, &slice);
	}
}

static void add_part(struct join *join, struct counts *total, const struct counts *part,
		     bool as_slices)
{
	counts_add_header(total, part);
	for (size_t i = 0; i < part->nr_scopes; i++) {
		struct scope_counts *scope = counts_scope(total, part->scopes[i].of);

		join->nr_tallies -= scope->nr_tallies;
		if (as_slices)
			add_as_slices(scope, &part->scopes[i]);
		else
			scope_add(scope, &part->scopes[i], 1);
		join->nr_tallies += scope->nr_tallies;
	}
}

void join_add(struct join *join, const struct interval *next)
{
	struct interval *own = &join->interval;
	bool as_slices = body_products(next) == PRODUCTS_OF_SUMS && !next->joined;

	if (!join->nr_added) {
		own->span.from = next->span.from;
		own->description = json_incref(next->description);
		own->reading.nr_parts = next->reading.nr_parts;
	}
	own->span.to = next->span.to;
	own->joined = join->nr_added++ || next->joined;
	for (int i = 0; i < own->reading.nr_parts; i++)
		add_part(join, &own->reading.part[i], &next->reading.part[i], as_slices);
}

bool join_is_complete(const struct join *join, int64_t length)
{
	return join->interval.span.to / length != join->interval.span.from / length;
}

void join_clear(struct join *join)
{
	reading_free(&join->interval.reading);
	json_decref(join->interval.description);
	*join = (struct join){ 0 };
}
