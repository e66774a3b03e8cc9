// SPDX-License-Identifier: GPL-2.0
/*
 * Loads cost their number times their sampled latency. The number is that of events which count
 * every miss, because the CPU times only some loads. Stores cost a share of their thread's stalls.
 */
#include "analysis/lines/weigh.h"

#include <math.h>

/* In cycles, for a line on which no load was timed: a move with nobody else waiting. */
#define LOCAL_LATENCY 120
#define REMOTE_LATENCY 250
#define PRIOR_LOADS 4  /* what an assumed latency is worth */
#define FEWEST_MOVES 3 /* that were sampled, for a line to count as shared */
#define STORES_A_MISS 50
#define LATENCY_SPREAD 0.7 /* of one load's, as a share of the mean */

/* A quarter of the memory is the source's, and about as much is left for the symbol tables. */
void evidence_init(struct evidence *evidence, size_t memory, struct names *names)
{
	*evidence = (struct evidence){ .symbols = symbols_new(names) };
	cacheline_table_init(&evidence->table, memory / 3);
	time_table_init(&evidence->time, memory / 32);
	locks_init(&evidence->locks, memory / 128);
}

void evidence_free(struct evidence *evidence)
{
	locks_free(&evidence->locks);
	time_table_free(&evidence->time);
	cacheline_table_free(&evidence->table);
	symbols_free(evidence->symbols);
}

static void find_scales(struct evidence *evidence, const struct sample_summary *summary)
{
	evidence->has_store_stalls = false;
	for (int kind = 0; kind < NR_SAMPLE_KINDS; kind++) {
		evidence->scales[kind] = 1;
		for (const struct event_summary *event = summary->events;
		     event < summary->events + summary->nr_events; event++) {
			bool gives = event->kind == kind ||
				     (event->kind == ANY_SAMPLE_KIND && kind < MEM_TIMED);

			if (gives && event->coverage > 0)
				evidence->scales[kind] = 1 / event->coverage;
			evidence->has_store_stalls |=
				event->kind == MEM_STORE_STALLS && event->opened;
		}
	}
}

static double latency_of(const struct cacheline *line)
{
	if (line->nr_timed)
		return line->latency / (double)line->nr_timed;
	return line->events[MEM_REMOTE_HITM] + line->die_events >
			       line->events[MEM_LOCAL_HITM] - line->die_events ?
		       REMOTE_LATENCY :
		       LOCAL_LATENCY;
}

/* Samples that were taken by time stand for cycles, and not for misses. */
static double cycles_an_event(const struct evidence *evidence, const struct cacheline *line)
{
	return evidence->summary->by_time ? 1 : latency_of(line);
}

static double contended_loads(const struct evidence *evidence, const struct cacheline *line)
{
	return line->events[MEM_LOCAL_HITM] * evidence->scales[MEM_LOCAL_HITM] +
	       line->events[MEM_REMOTE_HITM] * evidence->scales[MEM_REMOTE_HITM];
}

uint64_t line_move_samples(const struct evidence *evidence, const struct cacheline *line)
{
	return line_contended_samples(line) +
	       (evidence->summary->classed ? line->missed_store_samples : 0);
}

static double moves_of(const struct evidence *evidence, const struct cacheline *line)
{
	double misses = contended_loads(evidence, line);

	if (evidence->summary->classed)
		misses = fmax(misses, line->missed_stores * evidence->scales[MEM_STORE]);
	return fmax(misses * cycles_an_event(evidence, line) / latency_of(line),
		    (double)line->handovers);
}

/* Unless each sample was given one class, two kinds of event count the same misses. */
static double all_load_stalls(const struct evidence *evidence, const struct cacheline *line)
{
	double contended = contended_loads(evidence, line);
	double missed = line->events[MEM_MISS] * evidence->scales[MEM_MISS];

	return (evidence->summary->classed ? contended + missed : fmax(contended, missed)) *
	       cycles_an_event(evidence, line);
}

static double load_stalls(const struct evidence *evidence, const struct cacheline *line,
			  const struct access *access)
{
	const double *events = line->events;

	return all_load_stalls(evidence, line) * (access->events + access->misses) /
	       (events[MEM_LOCAL_HITM] + events[MEM_REMOTE_HITM] + events[MEM_MISS]);
}

/* A core that has won a line gets many stores in, so the one that missed is seldom sampled. */
static double unseen_misses(const struct cacheline *line, const struct access *access)
{
	if (!access->key.store || access->key.watched ||
	    line->handovers + line_contended_samples(line) < FEWEST_MOVES)
		return 0;
	return fmax(access->events / STORES_A_MISS - access->misses, 0);
}

static void sum_unseen_misses(struct evidence *evidence)
{
	struct hashmap *threads = &evidence->time.threads;

	for (size_t i = 0; i < threads->nr; i++)
		((struct thread_time *)hashmap_at(threads, i))->shared_stores = 0;
	for_each_table_access(access, &evidence->table) {
		double misses = unseen_misses(line_of_access(&evidence->table, access), access);
		struct thread_time *thread =
			misses > 0 ? hashmap_find(threads, &access->key.tid) : NULL;

		if (thread)
			thread->shared_stores += misses;
	}
}

/*
 * The variance of a sum of @misses, over its square. Classed samples differ widely in their
 * periods, and a few heavy ones make it vague; but not so vague that it could be below its floor.
 */
static double classed_variance(const struct access *access, double misses)
{
	double variance = access->squares / pow(misses, 2);

	return access->floor > 0 ? fmin(variance, pow((1 - access->floor / misses) / Z_95, 2) +
							  1 / (double)access->samples) :
				   variance;
}

/* With no count of the stalls, each miss is taken to be waited for in full. */
static void weigh_store_by_misses(const struct evidence *evidence, struct cacheline *line,
				  struct access *access)
{
	double cycles = time_of_thread(&evidence->time, access->key.tid).cycles *
			evidence->scales[MEM_CYCLES];

	if (!access->miss_samples)
		return;
	access->lost =
		fmin(access->misses * evidence->scales[MEM_STORE] * cycles_an_event(evidence, line),
		     cycles > 0 ? cycles : INFINITY);
	line->loss.stalled += access->lost;
	line->loss.variance += pow(access->lost, 2) * classed_variance(access, access->misses);
}

/* The store buffer hides a miss until it is full. An atomic's wait is that of its load. */
static void weigh_store(const struct evidence *evidence, struct cacheline *line,
			struct access *access)
{
	struct thread_time thread = time_of_thread(&evidence->time, access->key.tid);
	double stalls = thread.store_stalls * evidence->scales[MEM_STORE_STALLS];
	double unseen = unseen_misses(line, access), share;

	if (!(access->misses + unseen > 0 && stalls > 0))
		return;
	share = fmax((access->misses + unseen) / (thread.missed_stores + thread.shared_stores),
		     access->misses * evidence->scales[MEM_STORE] * latency_of(line) / stalls);
	share = fmin(share, 1);
	access->lost = share * stalls;
	line->loss.stalled += access->lost;
	line->loss.variance +=
		pow(access->lost, 2) *
		(1 / thread.stall_samples +
		 (1 - share) / (double)(unseen > 0 ? access->samples : access->miss_samples));
}

/* The error of the line's latency is common to its loads, and each adds its part of that. */
static void weigh_load(const struct evidence *evidence, struct cacheline *line,
		       struct access *access)
{
	double stalls = load_stalls(evidence, line, access);
	double spread = evidence->summary->classed ?
				classed_variance(access, access->events + access->misses) :
				1 / (double)access->samples;

	if (access->spins) {
		line->loss.spun_stalled += fmin(stalls, access->lost);
		return;
	}
	access->lost += stalls;
	line->loss.stalled += stalls;
	line->loss.variance += stalls * stalls * spread +
			       stalls * all_load_stalls(evidence, line) * pow(LATENCY_SPREAD, 2) /
				       (double)(line->nr_timed + PRIOR_LOADS);
}

static void weigh_stalls(const struct evidence *evidence, struct access *access)
{
	struct cacheline *line = line_of_access(&evidence->table, access);

	if (access->queues || access->key.any_load || access->key.watched)
		return;
	if (!access->key.store)
		weigh_load(evidence, line, access);
	else if (evidence->summary->classed && !evidence->has_store_stalls)
		weigh_store_by_misses(evidence, line, access);
	else
		weigh_store(evidence, line, access);
}

void weigh_lines(struct evidence *evidence, const struct sample_summary *summary, bool final)
{
	struct cacheline_table *table = &evidence->table;

	evidence->summary = summary;
	find_scales(evidence, summary);
	evidence->queued = (struct line_loss){ 0 };
	for (size_t i = 0; i < table->lines.nr; i++) {
		struct cacheline *line = hashmap_at(&table->lines, i);

		line->loss = (struct line_loss){ 0 };
		line->moves = moves_of(evidence, line);
	}
	weigh_spinning(evidence, final);
	sum_unseen_misses(evidence);
	for_each_table_access(access, table) {
		struct line_loss *loss = &line_of_access(table, access)->loss;

		weigh_stalls(evidence, access);
		if (access->lost > 0 && loss->waiter != access->key.tid)
			loss->waiter = loss->waiter ? SEVERAL_WAITERS : access->key.tid;
	}
}
