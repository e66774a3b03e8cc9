// SPDX-License-Identifier: GPL-2.0
/* Each contended load is held against the writes of the other threads. */
#include "analysis/lines/sharing.h"

#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"

#define RARE 50 /* bytes that get under one in this many of the writes do not explain the moves */
#define MIN_MINORITY 0.2
#define WIDEST_SCALAR 8
#define WATCHED_PART 20 /* a watchpoint sees its word for about this part of a run */

/* One kind of write by others, and how many of them touch the bytes in question. */
struct writes {
	uint64_t samples;
	double all, surely, maybe;
};

const char *sharing_name(enum sharing sharing)
{
	static const char *const names[] = {
		[SHARING_UNKNOWN] = "unknown",
		[SHARING_TRUE] = "true",
		[SHARING_FALSE] = "false",
		[SHARING_MIXED] = "mixed",
	};

	return names[sharing];
}

bool are_rivals(const struct access *a, const struct access *b)
{
	return a->key.tid != b->key.tid && (a->core != b->core || a->core == SEVERAL_CORES);
}

/* An access of unknown size is at least one byte, and at most what its alignment allows. */
static unsigned int end_of(const struct sized_access *sized, bool at_most)
{
	unsigned int offset = sized->access->key.offset;

	if (sized->size)
		return offset + sized->size;
	return offset + (at_most ? 1U << __builtin_ctz(offset | WIDEST_SCALAR) : 1);
}

static bool covers(const struct sized_access *a, const struct sized_access *b)
{
	return a->access->key.offset <= b->access->key.offset &&
	       end_of(a, false) >= end_of(b, true);
}

static bool overlap(const struct sized_access *a, const struct sized_access *b, bool at_most)
{
	if (!at_most && (a->vague || b->vague))
		return (!a->vague && covers(a, b)) || (!b->vague && covers(b, a));
	return a->access->key.offset < end_of(b, at_most) &&
	       b->access->key.offset < end_of(a, at_most);
}

bool is_write(const struct sized_access *sized)
{
	return sized->access->key.store || sized->modifies;
}

static bool often_hit(const struct writes *writes, double at_least)
{
	return writes->surely >= at_least && writes->surely * RARE >= writes->all;
}

static bool was_watched(const struct cacheline *line, const struct sized_access *sized)
{
	for (unsigned int at = sized->access->key.offset;
	     at < end_of(sized, true) && at < LINE_SIZE; at++)
		if (!(line->watched >> at / WATCHED_BYTES & 1))
			return false;
	return true;
}

static bool seldom_hit(const struct writes *writes, uint64_t fewest)
{
	return writes->samples >= fewest && writes->maybe * RARE < writes->all;
}

/*
 * Contended loads show only some of the writers, so only stores can show that there is none. Among
 * @classed samples an update is sampled as a store is.
 */
static enum sharing classify(const struct cacheline *line, const struct sized_access *subject,
			     const struct sized_access *sized_accesses, size_t nr, bool classed)
{
	struct writes stores = { 0 }, updates = { 0 }, watched = { 0 };

	for (const struct sized_access *other = sized_accesses; other < sized_accesses + nr;
	     other++) {
		const struct access *access = other->access;
		struct writes *writes = access->key.watched	     ? &watched :
					access->key.store || classed ? &stores :
								       &updates;
		/* A watchpoint stops early, so its hits say little of how often. */
		double weight = access->key.watched ? access->events : (double)access->samples;

		if (!is_write(other) || !are_rivals(subject->access, access))
			continue;
		writes->samples += access->samples;
		writes->all += weight;
		writes->surely += overlap(subject, other, false) ? weight : 0;
		writes->maybe += overlap(subject, other, true) ? weight : 0;
	}
	if (often_hit(&stores, 1) || often_hit(&updates, 2) || often_hit(&watched, 1))
		return SHARING_TRUE;
	if (seldom_hit(&stores, SHARING_MIN_STORES) ||
	    (was_watched(line, subject) &&
	     seldom_hit(&watched, line->aliased ? SHARING_MIN_STORES : SHARING_MIN_WATCHED)))
		return SHARING_FALSE;
	return SHARING_UNKNOWN;
}

static double events_of(const struct access *access)
{
	return access->key.watched ? WATCHED_PART * access->events :
				     fmax(access->events, access->misses);
}

/*
 * Taking a mutex starts by reading its type, which nobody writes. Padding would save nothing there:
 * for each such miss, the thread goes on to write bytes that really are shared.
 */
static bool needs_line_anyway(const struct sized_access *subject,
			      const struct sized_access *sized_accesses,
			      const enum sharing *classes, size_t nr)
{
	double shared_writes = 0;

	for (size_t i = 0; i < nr; i++) {
		if (sized_accesses[i].access->key.tid != subject->access->key.tid ||
		    !is_write(&sized_accesses[i]))
			continue;
		if (overlap(subject, &sized_accesses[i], false))
			return false;
		if (classes[i] == SHARING_TRUE)
			shared_writes += events_of(sized_accesses[i].access);
	}
	return 2 * shared_writes >= events_of(subject->access);
}

struct accesses {
	const struct sized_access *at;
	size_t nr;
	bool classed;
};

static bool meets_a_writer(const struct accesses *accesses, const struct access *access)
{
	for (size_t i = 0; i < accesses->nr; i++)
		if (is_write(&accesses->at[i]) && are_rivals(access, accesses->at[i].access))
			return true;
	return false;
}

/* On AMD a line moves whole to its reader, so even its only writer's loads miss. */
static bool is_judged(const struct accesses *accesses, const struct access *access,
		      enum judged basis)
{
	if (access->key.store || basis == BY_STORES)
		return access->key.store && basis == BY_STORES;
	if (basis == BY_CONTENDED_LOADS && access->key.any_load && !access->spins &&
	    accesses->classed)
		return false;
	return !accesses->classed || meets_a_writer(accesses, access);
}

static double weight_of(const struct cacheline *line, const struct access *access,
			enum judged basis)
{
	return basis == BY_CONTENDED_LOADS && line_lost(line) > 0 ? access->lost :
								    events_of(access);
}

static void weigh(const struct cacheline *line, const struct accesses *accesses,
		  struct judgement *judgement)
{
	const struct sized_access *sized_accesses = accesses->at;
	size_t nr = accesses->nr;
	enum sharing *classes = xcalloc(nr, sizeof(*classes));
	double events[SHARING_MIXED] = { 0 }, all = 0;

	for (size_t i = 0; i < nr; i++)
		classes[i] =
			classify(line, &sized_accesses[i], sized_accesses, nr, accesses->classed);
	for (size_t i = 0; i < nr; i++) {
		const struct access *access = sized_accesses[i].access;
		double weight = weight_of(line, access, judgement->basis);
		enum sharing class = classes[i];

		if (!is_judged(accesses, access, judgement->basis) || sized_accesses[i].vague)
			continue;
		if (class == SHARING_FALSE &&
		    needs_line_anyway(&sized_accesses[i], sized_accesses, classes, nr))
			class = SHARING_TRUE;
		if (class == SHARING_FALSE && line->incomplete)
			class = SHARING_UNKNOWN;
		events[class] += weight;
		all += weight;
	}
	free(classes);
	if (all > 0) {
		judgement->true_share = events[SHARING_TRUE] / all;
		judgement->false_share = events[SHARING_FALSE] / all;
	}
}

static uint64_t samples_judged(const struct accesses *accesses, enum judged basis)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < accesses->nr; i++)
		if (is_judged(accesses, accesses->at[i].access, basis))
			samples += accesses->at[i].access->samples;
	return samples;
}

static bool stores_cost_far_more(const struct accesses *accesses)
{
	double lost[2] = { 0 };

	for (size_t i = 0; i < accesses->nr; i++)
		lost[accesses->at[i].access->key.store] += accesses->at[i].access->lost;
	return MIN_MINORITY * lost[true] > lost[false];
}

/* Whether samples or watchpoints show that the line goes back and forth. */
static bool is_seen_to_move(const struct cacheline *line)
{
	return line_contended_samples(line) + line->missed_store_samples >= SHARING_MIN_SAMPLES ||
	       line->samples[MEM_WATCHED] >= SHARING_MIN_SAMPLES;
}

static enum judged basis_of(const struct cacheline *line, const struct accesses *accesses)
{
	if (samples_judged(accesses, BY_CONTENDED_LOADS) >= SHARING_MIN_SAMPLES &&
	    !stores_cost_far_more(accesses))
		return BY_CONTENDED_LOADS;
	if (accesses->classed && line->handovers < SHARING_MIN_SAMPLES && is_seen_to_move(line) &&
	    samples_judged(accesses, BY_ANY_LOADS) >= SHARING_MIN_SAMPLES)
		return BY_ANY_LOADS;
	return BY_STORES;
}

struct judgement sharing_judge(const struct cacheline *line,
			       const struct sized_access *sized_accesses, size_t nr, bool classed)
{
	struct accesses accesses = { sized_accesses, nr, classed };
	struct judgement judgement = { .basis = basis_of(line, &accesses) };
	double known;

	if (judgement.basis == BY_STORES && line->handovers < SHARING_MIN_SAMPLES &&
	    line->samples[MEM_WATCHED] < SHARING_MIN_SAMPLES)
		return (struct judgement){ .doubt = DOUBT_FEW_SAMPLES };
	weigh(line, &accesses, &judgement);
	known = judgement.true_share + judgement.false_share;
	if (known <= 0.5)
		judgement.doubt = DOUBT_FEW_WRITES;
	else if (judgement.true_share < MIN_MINORITY * known)
		judgement.sharing = SHARING_FALSE;
	else if (judgement.false_share < MIN_MINORITY * known)
		judgement.sharing = SHARING_TRUE;
	else
		judgement.sharing = SHARING_MIXED;
	return judgement;
}
