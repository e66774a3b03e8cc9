// SPDX-License-Identifier: GPL-2.0
/* Decides what the accesses to a line amount to, and puts the evidence into a sentence. */
#include <inttypes.h>
#include <math.h>

#include "analysis/lines/accesses.h"
#include "util/alloc.h"
#include "util/strbuf.h"

#define PROOF_SAMPLES 3	 /* of loads that found the line modified */
#define BUSY_HOLDER 0.25 /* its cycles, as a share of the longest spinner's */
#define PAIR_WRITES 5
#define PAIR_LOSS 0.1 /* of the other line, as a share of this one's */

static const char *reason_for(const struct judgement *judgement, const struct line *line,
			      bool recorded, struct names *names)
{
	const char *what = judgement->basis == BY_STORES    ? "stores" :
			   judgement->basis == BY_ANY_LOADS ? "readers' loads" :
							      "contended loads";

	if (line->polled && judgement->sharing != SHARING_FALSE)
		return "Threads poll it for work: none of them takes it as a lock.";
	if (judgement->doubt == DOUBT_FEW_SAMPLES)
		return names_format(
			names,
			"Too few samples: %" PRIu64 " contended loads, where a verdict takes %d.",
			line->local_samples + line->remote_samples, SHARING_MIN_SAMPLES);
	if (judgement->doubt == DOUBT_FEW_WRITES)
		return line->watched || recorded ?
			       "Too little was seen of its writers to tell which bytes they write." :
			       "Too little was seen of its writers to tell which bytes they write, and watchpoints did not cover the whole line.";
	if (judgement->sharing == SHARING_TRUE)
		return names_format(names,
				    "%.0f%% of the %s are after data that other threads write.",
				    100 * judgement->true_share, what);
	if (judgement->sharing == SHARING_FALSE)
		return names_format(
			names,
			"%.0f%% of the %s are after bytes that no other thread writes; others write elsewhere in the line.",
			100 * judgement->false_share, what);
	return names_format(
		names,
		"%.0f%% of the %s are after data that other threads write, and %.0f%% after bytes that they leave alone.",
		100 * judgement->true_share, what, 100 * judgement->false_share);
}

static bool has_rival_writer(const struct named_access *accesses, size_t nr)
{
	for (const struct named_access *one = accesses; one < accesses + nr; one++)
		for (size_t i = 0; is_write(&one->sized) && i < nr; i++)
			if (are_rivals(one->sized.access, accesses[i].sized.access))
				return true;
	return false;
}

/* From Tiger Lake on, the event for local loads counts clean lines too. Watchpoints know better. */
static bool was_found_modified(const struct cacheline *entry)
{
	return entry->modified_samples >= PROOF_SAMPLES &&
	       (entry->samples[MEM_REMOTE_HITM] >= PROOF_SAMPLES || entry->watched != ALL_WORDS ||
		entry->aliased);
}

static double spun_by(pid_t tid, const struct named_access *accesses, size_t nr)
{
	double cycles = 0;

	for (const struct named_access *one = accesses; one < accesses + nr; one++)
		if (one->sized.access->key.tid == tid && one->sized.access->spins)
			cycles += one->sized.access->lost;
	return cycles;
}

/* A seqlock's writer marks both ends of its update. Whoever hands out work writes in one place. */
static bool is_written_twice(const struct named_access *accesses, size_t nr)
{
	const struct access *first[LINE_SIZE] = { 0 };
	bool spun_on[LINE_SIZE] = { 0 };

	for (size_t i = 0; i < nr; i++)
		spun_on[accesses[i].sized.access->key.offset] |= accesses[i].sized.access->spins;
	for (size_t i = 0; i < nr; i++) {
		const struct access *access = accesses[i].sized.access;
		const struct access **other = &first[access->key.offset];

		if (!access->key.watched || !spun_on[access->key.offset])
			continue;
		if (*other && (*other)->key.spots[0] != access->key.spots[0])
			return true;
		*other = access;
	}
	return false;
}

/*
 * Who spins for a lock goes on to update it. Readers of a seqlock do not, but their writer is at
 * work while they wait. Any other spinning is a wait for something to do.
 */
static bool is_polled(const struct evidence *evidence, const struct cacheline *entry,
		      const struct named_access *accesses, size_t nr)
{
	double longest = 0, writer = 0;

	if (entry->place.id.kind == MEMORY_KERNEL || !(entry->loss.spun > entry->loss.stalled))
		return false;
	for (const struct named_access *one = accesses; one < accesses + nr; one++) {
		pid_t tid = one->sized.access->key.tid;
		double spun = spun_by(tid, accesses, nr);

		if (one->sized.modifies && spun > 0)
			return false;
		longest = fmax(longest, spun);
		if (is_write(&one->sized) && !(spun > 0))
			writer = fmax(writer, time_of_thread(&evidence->time, tid).cycles *
						      evidence->scales[MEM_CYCLES]);
	}
	return writer < BUSY_HOLDER * longest || !is_written_twice(accesses, nr);
}

/* Intel's prefetcher fetches both lines of 128 bytes, so writers of the other one disturb these. */
static bool has_rival_next_door(const struct cacheline_table *table, const struct cacheline *entry,
				const struct named_access *accesses, size_t nr, bool alone)
{
	struct memory_id id = entry->place.id;
	const struct cacheline *other;
	uint64_t writes = 0;

	id.offset ^= LINE_SIZE;
	other = hashmap_find(&table->lines, &id);
	if (!other || (!alone && line_lost(other) < PAIR_LOSS * line_lost(entry)))
		return false;
	for_each_table_access(access, table) {
		bool foreign = line_of_access(table, access) == other && access->key.store;

		for (size_t i = 0; foreign && i < nr; i++)
			foreign = are_rivals(access, accesses[i].sized.access);
		writes += foreign ? access->samples : 0;
	}
	return writes >= PAIR_WRITES;
}

bool line_judge(const struct evidence *evidence, const struct cacheline *entry,
		const struct named_access *accesses, size_t nr, struct names *names,
		struct line *line)
{
	AUTO_FREE struct sized_access *sized_accesses = xcalloc(nr, sizeof(*sized_accesses));
	bool shared = has_rival_writer(accesses, nr);
	struct judgement judgement;

	for (size_t i = 0; i < nr; i++)
		sized_accesses[i] = accesses[i].sized;
	judgement = sharing_judge(entry, sized_accesses, nr, evidence->summary->classed);
	line->sharing = judgement.sharing;
	line->polled = is_polled(evidence, entry, accesses, nr);
	line->paired = evidence->fetches_pairs &&
		       has_rival_next_door(&evidence->table, entry, accesses, nr, !shared);
	line->reason = reason_for(&judgement, line, evidence->summary->recorded, names);
	if (line->paired && !shared && entry->watched == ALL_WORDS) {
		line->sharing = SHARING_FALSE;
		line->reason =
			"No other thread writes this line. Others write the line next to it, and the CPU fetches the two together.";
	} else if (line->paired) {
		line->reason = names_format(
			names,
			"%s Other threads write the line next to it, which the CPU fetches with it.",
			line->reason);
	}
	return shared || line->paired || was_found_modified(entry);
}
