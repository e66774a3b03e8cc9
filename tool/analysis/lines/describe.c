// SPDX-License-Identifier: GPL-2.0
/* Chooses the lines worth listing, and says what each of them is. */

#include <math.h>
#include <stdlib.h>

#include "analysis/lines/accesses.h"
#include "util/alloc.h"

/* Even an idle kernel passes lines around. At 100 ns a move, this many cost 0.2% of one CPU. */
#define MIN_MOVES_PER_SECOND 20000
#define STORES_PER_MOVE 10 /* a core that has won a line gets several stores in */
#define MIN_ACCESSES 3
#define TIMED_SHARE 0.1 /* of all loads, those that Intel's event for latency follows */
#define MIN_LOST 0.01	/* of the target's time, for a line that seldom moves */
#define MAX_PASSED_OVER 20

static bool moves_often(const struct evidence *evidence, const struct cacheline *line,
			double seconds)
{
	const struct sample_summary *summary = evidence->summary;
	double enough = isnan(seconds) ? 0 : MIN_MOVES_PER_SECOND * seconds;
	bool times_some = summary->classed && summary->sampler == SAMPLER_EVENTS;

	if (line_move_samples(evidence, line) >= MIN_ACCESSES &&
	    line->moves >= (times_some ? TIMED_SHARE : 1) * enough)
		return true;
	return line->handovers >= SHARING_MIN_SAMPLES &&
	       line->events[MEM_STORE] >= STORES_PER_MOVE * enough;
}

bool line_stands_out(const struct evidence *evidence, const struct cacheline *line, double seconds)
{
	return moves_often(evidence, line, seconds) ||
	       (evidence->cycles > 0 && line_lost(line) >= MIN_LOST * evidence->cycles &&
		line_lost(line) > Z_95 * sqrt(line->loss.variance));
}

static void add_loss(struct line_loss *sum, const struct line_loss *loss)
{
	sum->stalled += loss->stalled;
	sum->spun += loss->spun;
	sum->variance += loss->variance;
}

/* Loads overlap, so the estimates can come to more time than there was. */
static struct lost_time lost_time_of(const struct line_loss *loss, double cycles)
{
	double all = loss->stalled + loss->spun;

	if (!(cycles > 0))
		return (struct lost_time){ NAN, NAN, NAN };
	cycles = fmax(cycles, all);
	return (struct lost_time){ all / cycles, Z_95 * sqrt(loss->variance) / cycles,
				   loss->spun / cycles };
}

static void count(const struct evidence *evidence, const struct cacheline *entry, double all_moves,
		  struct line *line)
{
	double remote = entry->events[MEM_REMOTE_HITM] * evidence->scales[MEM_REMOTE_HITM];
	double loads = entry->events[MEM_LOCAL_HITM] * evidence->scales[MEM_LOCAL_HITM] + remote;

	line->local_samples = entry->samples[MEM_LOCAL_HITM];
	line->remote_samples = entry->samples[MEM_REMOTE_HITM];
	line->store_samples = entry->samples[MEM_STORE];
	line->samples = line_contended_samples(entry) + line->store_samples;
	line->moves = entry->moves;
	line->share = all_moves > 0 ? line->moves / all_moves : 0;
	line->remote_share = loads > 0 ? remote / loads : NAN;
	line->die_samples = entry->die_samples;
	line->die_share = loads > 0 && evidence->summary->tells_dies ?
				  entry->die_events * evidence->scales[MEM_LOCAL_HITM] / loads :
				  NAN;
	line->missed_store_samples = entry->missed_store_samples;
	line->latency = entry->nr_timed ? entry->latency / (double)entry->nr_timed : NAN;
	line->watched = entry->watched == ALL_WORDS;
}

/* To wait for work loses no time. But the misses that a neighbouring field causes are a loss. */
static void discount_polling(struct cacheline *entry, struct line *line)
{
	struct line_loss *loss = &entry->loss;
	double before = line_lost(entry);

	line->polled = line->sharing != SHARING_FALSE;
	loss->stalled += line->polled ? 0 : loss->spun_stalled;
	loss->spun = 0;
	loss->variance *= loss->stalled / before;
}

/* Takes polling out of @entry's loss. False if no core took the line from another after all. */
static bool describe(const struct evidence *evidence, struct cacheline *entry, double all_moves,
		     struct lines *lines)
{
	struct line line = { 0 };
	size_t nr;
	AUTO_FREE struct named_access *accesses = accesses_name(evidence, entry, &nr);

	count(evidence, entry, all_moves, &line);
	if (!line_judge(evidence, entry, accesses, nr, lines->names, &line))
		return false;
	if (line.polled)
		discount_polling(entry, &line);
	if (!line_stands_out(evidence, entry, lines->summary.seconds))
		return false;
	line.lost = lost_time_of(&entry->loss, evidence->cycles);
	line_name(evidence, entry, accesses, nr, lines->names, &line);
	accesses_merge(accesses, nr, evidence->cycles, lines->names, &line);
	*APPEND(lines->at, lines->nr) = line;
	return true;
}

/* A polled line was ranked with its spinning. */
static void keep_in_order(struct lines *lines)
{
	for (size_t i = lines->nr - 1; i && lines->at[i].lost.share > lines->at[i - 1].lost.share;
	     i--) {
		struct line line = lines->at[i];

		lines->at[i] = lines->at[i - 1];
		lines->at[i - 1] = line;
	}
}

void lines_describe(struct evidence *evidence, size_t top, struct lines *lines)
{
	struct line_loss listed = { 0 }, scattered = { 0 };
	size_t nr = evidence->table.lines.nr, passed_over = 0;
	struct cacheline **ranked;
	double all_moves = 0;

	weigh_lines(evidence, &lines->summary, true);
	ranked = cacheline_table_rank(&evidence->table);
	for (size_t i = 0; i < nr; i++)
		all_moves += ranked[i]->moves;
	for (size_t i = 0; i < nr; i++) {
		struct cacheline *entry = ranked[i];
		bool stands_out = line_stands_out(evidence, entry, lines->summary.seconds);

		if (!stands_out || lines->nr == top || passed_over == MAX_PASSED_OVER) {
			bool unlisted = lines->nr == top &&
					moves_often(evidence, entry, lines->summary.seconds);

			lines->nr_unlisted += unlisted;
			if (unlisted || line_contended_samples(entry))
				add_loss(unlisted ? &listed : &scattered,
					 &(struct line_loss){ .stalled = entry->loss.stalled,
							      .variance = entry->loss.variance });
		} else if (describe(evidence, entry, all_moves, lines)) {
			add_loss(&listed, &entry->loss);
			keep_in_order(lines);
		} else {
			passed_over++;
		}
	}
	add_loss(&listed, &evidence->queued);
	lines->lost = lost_time_of(&listed, evidence->cycles);
	lines->scattered = lost_time_of(&scattered, evidence->cycles);
	free(ranked);
}

void lines_free(struct lines *lines)
{
	for (size_t i = 0; i < lines->nr; i++)
		free(lines->at[i].accesses);
	free(lines->at);
	summary_free(&lines->summary);
	names_free(lines->names);
	*lines = (struct lines){ 0 };
}
