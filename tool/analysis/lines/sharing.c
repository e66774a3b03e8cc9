// SPDX-License-Identifier: GPL-2.0
/* Each contended load is held against the writes of the other threads. */
#include "analysis/lines/sharing.h"

#include <stdlib.h>

#include "util/alloc.h"

#define RARE 50 /* bytes that get under one in this many of the writes do not explain the moves */
#define MIN_MINORITY 0.2
#define WIDEST_SCALAR 8

/* Samples of one kind of write by others, and how many of them touch the bytes in question. */
struct writes {
	uint64_t all, surely, maybe;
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

/* A thread that migrates shares nothing with itself, nor do threads that use one CPU's own data. */
static bool are_rivals(const struct access *a, const struct access *b)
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

static bool overlap(const struct sized_access *a, const struct sized_access *b, bool at_most)
{
	return a->access->key.offset < end_of(b, at_most) &&
	       b->access->key.offset < end_of(a, at_most);
}

static bool is_write(const struct sized_access *sized)
{
	return sized->access->key.store || sized->modifies;
}

static bool often_hit(const struct writes *writes, uint64_t at_least)
{
	return writes->surely >= at_least && writes->surely * RARE >= writes->all;
}

/* Contended loads show only some of the writers, so only stores can show that there is none. */
static enum sharing classify(const struct sized_access *subject,
			     const struct sized_access *sized_accesses, size_t nr)
{
	struct writes stores = { 0 }, updates = { 0 };

	for (const struct sized_access *other = sized_accesses; other < sized_accesses + nr;
	     other++) {
		struct writes *writes = other->access->key.store ? &stores : &updates;

		if (!is_write(other) || !are_rivals(subject->access, other->access))
			continue;
		writes->all += other->access->samples;
		writes->surely += overlap(subject, other, false) ? other->access->samples : 0;
		writes->maybe += overlap(subject, other, true) ? other->access->samples : 0;
	}
	if (often_hit(&stores, 1) || often_hit(&updates, 2))
		return SHARING_TRUE;
	if (stores.all >= SHARING_MIN_STORES && stores.maybe * RARE < stores.all)
		return SHARING_FALSE;
	return SHARING_UNKNOWN;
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
			shared_writes += sized_accesses[i].access->events;
	}
	return 2 * shared_writes >= subject->access->events;
}

static void weigh(const struct cacheline *line, const struct sized_access *sized_accesses,
		  size_t nr, struct judgement *judgement)
{
	enum sharing *classes = xcalloc(nr, sizeof(*classes));
	double events[SHARING_MIXED] = { 0 }, all = 0;

	for (size_t i = 0; i < nr; i++)
		classes[i] = classify(&sized_accesses[i], sized_accesses, nr);
	for (size_t i = 0; i < nr; i++) {
		enum sharing class = classes[i];

		if (sized_accesses[i].access->key.store != judgement->by_stores)
			continue;
		if (class == SHARING_FALSE &&
		    needs_line_anyway(&sized_accesses[i], sized_accesses, classes, nr))
			class = SHARING_TRUE;
		if (class == SHARING_FALSE && line->incomplete)
			class = SHARING_UNKNOWN;
		events[class] += sized_accesses[i].access->events;
		all += sized_accesses[i].access->events;
	}
	free(classes);
	if (all > 0) {
		judgement->true_share = events[SHARING_TRUE] / all;
		judgement->false_share = events[SHARING_FALSE] / all;
	}
}

struct judgement sharing_judge(const struct cacheline *line,
			       const struct sized_access *sized_accesses, size_t nr)
{
	struct judgement judgement = { .by_stores = line->samples[MEM_LOCAL_HITM] +
							    line->samples[MEM_REMOTE_HITM] <
						    SHARING_MIN_SAMPLES };
	double known;

	if (judgement.by_stores && line->handovers < SHARING_MIN_SAMPLES)
		return (struct judgement){ .doubt = DOUBT_FEW_SAMPLES };
	weigh(line, sized_accesses, nr, &judgement);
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
