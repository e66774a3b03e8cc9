// SPDX-License-Identifier: GPL-2.0
/* The costliest line goes first, and again while too few of its writes or writers are seen. */
#include "analysis/lines/watching.h"

#include <math.h>

#include "analysis/lines/accesses.h"
#include "source/source.h"
#include "util/alloc.h"

/* The budget: so many lines, and one more every few seconds of a long run. */
#define FIRST_WATCHES 4
#define SECONDS_A_WATCH 5

#define FIRST_LOOK 0.015 /* seconds */
#define LOOK_GROWTH 1.3
#define LONGEST_LOOK_GAP 1.0
#define SHARE_OF_RUN 0.2 /* for one line */
#define SHORTEST_WATCH 0.004
#define LONGEST_WATCH 0.4
#define CANDIDATES 16
#define ENOUGH_WRITES 20
#define KERNEL_PROOF 3 /* samples of its moves */
/* Many lines have one waiter that a lock's queue puts there. */
#define LONE_WAITER 0.1
#define WATCHED_BEFORE 0.2

/*
 * Whether watchpoints caught one thread alone, though samples show a second writer: by its stores,
 * or by the first one's contended loads. The second may have been off its CPU.
 */
static bool missed_a_writer(const struct cacheline_table *table, const struct cacheline *line)
{
	const struct access *caught = NULL;

	for_each_table_access(access, table) {
		if (!access->key.watched || line_of_access(table, access) != line)
			continue;
		if (caught && caught->key.tid != access->key.tid)
			return false;
		caught = access;
	}
	for_each_table_access(access, table) {
		bool same = caught && access->key.tid == caught->key.tid;

		if (line_of_access(table, access) == line &&
		    (access->key.store ? !same :
					 same && !access->key.any_load && access->events > 0))
			return true;
	}
	return false;
}

static double appeal_of(const struct evidence *evidence, const struct cacheline *line)
{
	if (line->watched && line->samples[MEM_WATCHED] >= ENOUGH_WRITES &&
	    !missed_a_writer(&evidence->table, line))
		return 0;
	/* The kernel gets no traps on a mere suspicion, which may be of a task's own stack. */
	if (line->place.id.kind == MEMORY_KERNEL &&
	    line_move_samples(evidence, line) < KERNEL_PROOF)
		return 0;
	return (line_lost(line) + line->moves) * (line->watched ? WATCHED_BEFORE : 1) *
	       (line->loss.waiter == SEVERAL_WAITERS ? 1 : LONE_WAITER);
}

static const struct cacheline *choose(const struct evidence *evidence, double seconds, double worth)
{
	AUTO_FREE struct cacheline **ranked = cacheline_table_rank(&evidence->table);
	const struct cacheline *best = NULL;
	double most = 0;

	for (size_t i = 0; i < evidence->table.lines.nr && i < CANDIDATES; i++) {
		double appeal = appeal_of(evidence, ranked[i]);

		if (appeal > most && line_stands_out(evidence, ranked[i], seconds) &&
		    line_lost(ranked[i]) >= worth * evidence->cycles) {
			best = ranked[i];
			most = appeal;
		}
	}
	return best;
}

/* It starts at the bytes that cost most, in case the run ends first. */
static struct line_watch watch_of(const struct cacheline_table *table, const struct cacheline *line)
{
	struct line_watch watch = { .address = line->address };
	double most = 0;

	for_each_table_access(access, table) {
		if (line_of_access(table, access) != line)
			continue;
		cpuset_add(&watch.cpus, access->cpu);
		if (access->lost > most) {
			most = access->lost;
			watch.address = line->address + access->key.offset;
		}
	}
	return watch;
}

static void follow(struct watching *watching, struct evidence *evidence,
		   const struct source *source)
{
	struct cacheline *line = hashmap_find(&evidence->table.lines, &watching->line);

	if (line)
		line->watched |= source->samples.watch.words;
	watching->under_way = source->watching;
}

void watching_turn(struct watching *watching, struct evidence *evidence, struct source *source,
		   const struct lines_request *request, bool last)
{
	double now = source->samples.seconds, whole = (double)request->ns / NS_PER_S;
	double length = SHARE_OF_RUN * (request->ns == FOREVER ? 2 * now : whole);
	const struct cacheline *line;
	struct line_watch watch;

	if (watching->under_way)
		follow(watching, evidence, source);
	length = fmin(fmax(length, SHORTEST_WATCH), LONGEST_WATCH);
	if (last || watching->under_way || request->worth_watching > 1 ||
	    now < fmax(watching->next_look, fmax(FIRST_LOOK, length / 2)) ||
	    watching->nr_started >= FIRST_WATCHES + (int)(now / SECONDS_A_WATCH))
		return;
	weigh_lines(evidence, &source->samples, false);
	line = choose(evidence, now, request->worth_watching);
	if (!line) {
		watching->next_look = fmin(now * LOOK_GROWTH, now + LONGEST_LOOK_GAP);
		return;
	}
	watch = watch_of(&evidence->table, line);
	watch.ns = (uint64_t)(length * NS_PER_S);
	watching->line = line->place.id;
	watching->nr_started++;
	watching->under_way = source_watch(source, &watch);
}
