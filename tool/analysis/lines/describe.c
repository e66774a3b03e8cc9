// SPDX-License-Identifier: GPL-2.0
/* Chooses the lines worth listing, and says what each of them is. */

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/lines/accesses.h"
#include "util/alloc.h"
#include "util/strbuf.h"

/* Even an idle kernel passes lines around. At 100 ns a move, this many cost 0.2% of one CPU. */
#define MIN_MOVES_PER_SECOND 20000
#define STORES_PER_MOVE 10 /* a core that has won a line gets several stores in */
#define MIN_ACCESSES 3

static uint64_t contended_samples(const struct cacheline *line)
{
	return line->samples[MEM_LOCAL_HITM] + line->samples[MEM_REMOTE_HITM];
}

static bool is_contended(const struct cacheline *line, double seconds)
{
	double enough = MIN_MOVES_PER_SECOND * seconds;

	if (contended_samples(line) >= MIN_ACCESSES && line_moves(line) >= enough)
		return true;
	return line->handovers >= SHARING_MIN_SAMPLES &&
	       line->events[MEM_STORE] >= STORES_PER_MOVE * enough;
}

static const char *reason_for(const struct judgement *judgement, const struct line *line,
			      struct names *names)
{
	const char *what = judgement->by_stores ? "stores" : "contended loads";

	if (judgement->doubt == DOUBT_FEW_SAMPLES)
		return names_format(
			names,
			"Too few samples: %" PRIu64 " contended loads, where a verdict takes %d.",
			line->local_samples + line->remote_samples, SHARING_MIN_SAMPLES);
	if (judgement->doubt == DOUBT_FEW_WRITES)
		return names_format(names,
				    "Too little was seen of its writers (%" PRIu64
				    " sampled store%s) to tell which bytes they write.",
				    line->store_samples, plural(line->store_samples));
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

static void judge(const struct cacheline *entry, const struct named_access *accesses,
		  struct names *names, struct line *line)
{
	AUTO_FREE struct sized_access *sized_accesses =
		xcalloc(entry->nr_accesses, sizeof(*sized_accesses));
	struct judgement judgement;

	for (size_t i = 0; i < entry->nr_accesses; i++)
		sized_accesses[i] = accesses[i].sized;
	judgement = sharing_judge(entry, sized_accesses, entry->nr_accesses);
	line->sharing = judgement.sharing;
	line->reason = reason_for(&judgement, line, names);
}

/* A line can hold several variables. It goes by the one whose loads suffer most. */
static void name_symbol(const struct named_access *accesses, size_t nr, struct line *line)
{
	double loads[LINE_SIZE] = { 0 }, most = -1;

	for (size_t i = 0; i < nr; i++) {
		const struct access *access = accesses[i].sized.access;
		const struct datum *datum = &accesses[i].datum;
		double *sum = &loads[datum->offset < access->key.offset ?
					     access->key.offset - datum->offset :
					     0];

		if (!datum->symbol)
			continue;
		*sum += access->key.store ? 0 : access->events;
		if (*sum > most) {
			most = *sum;
			line->symbol = datum->symbol;
			line->symbol_offset = (int64_t)datum->offset - access->key.offset;
			line->mapping = datum->object;
		}
	}
}

static const char *title_of(const struct line *line, struct names *names)
{
	if (line->symbol && line->symbol_offset > 0)
		return names_format(names, "%s+%" PRId64, line->symbol, line->symbol_offset);
	if (line->symbol)
		return line->symbol;
	if (line->memory == LINE_KERNEL)
		return names_format(names, "kernel %s at 0x%" PRIx64, line->lock ?: "memory",
				    line->address + line->lock_offset);
	if (line->memory == LINE_SHARED)
		return names_format(names, "shared %s+0x%" PRIx64, names_base(line->mapping),
				    line->file_offset);
	return names_format(names, "%s of %s at 0x%" PRIx64, names_base(line->mapping),
			    line->process, line->address);
}

static void place(const struct cacheline *entry, const struct locks *locks, struct symbols *symbols,
		  struct names *names, struct line *line)
{
	const struct data_place *where = &entry->place;

	line->address = entry->address;
	line->mapping = where->mapping ? symbols_object_path(symbols, where->mapping) :
			where->id.kind == MEMORY_PRIVATE ? "[anon]" :
							   "[unknown]";
	if (where->id.kind == MEMORY_KERNEL) {
		line->memory = LINE_KERNEL;
		line->lock = locks_find(locks, entry->address, &line->lock_offset);
		return;
	}
	line->memory = where->id.kind == MEMORY_PRIVATE ? LINE_PRIVATE : LINE_SHARED;
	line->file_offset = line->memory == LINE_SHARED ? where->id.offset : 0;
	line->pid = entry->pid;
	line->process = names_add(names, entry->process);
}

static void count(const struct cacheline *entry, double all_moves, struct line *line)
{
	double loads = entry->events[MEM_LOCAL_HITM] + entry->events[MEM_REMOTE_HITM];

	line->local_samples = entry->samples[MEM_LOCAL_HITM];
	line->remote_samples = entry->samples[MEM_REMOTE_HITM];
	line->store_samples = entry->samples[MEM_STORE];
	line->samples = contended_samples(entry) + line->store_samples;
	line->moves = line_moves(entry);
	line->share = line->moves / all_moves;
	line->remote_share = loads > 0 ? entry->events[MEM_REMOTE_HITM] / loads : NAN;
}

void lines_describe(const struct cacheline_table *table, const struct locks *locks,
		    struct symbols *symbols, size_t top, struct lines *lines)
{
	struct cacheline **ranked = cacheline_table_rank(table);
	double all_moves = 0;

	for (size_t i = 0; i < table->lines.nr; i++)
		all_moves += line_moves(ranked[i]);
	for (size_t i = 0; i < table->lines.nr; i++) {
		struct named_access *accesses;
		struct line *line;

		if (!is_contended(ranked[i], lines->summary.seconds))
			continue;
		if (lines->nr == top) {
			lines->nr_unlisted++;
			continue;
		}
		line = APPEND(lines->at, lines->nr);
		count(ranked[i], all_moves, line);
		place(ranked[i], locks, symbols, lines->names, line);
		accesses = accesses_name(table, ranked[i], symbols);
		judge(ranked[i], accesses, lines->names, line);
		name_symbol(accesses, ranked[i]->nr_accesses, line);
		line->title = title_of(line, lines->names);
		accesses_merge(accesses, ranked[i]->nr_accesses, lines->names, line);
		free(accesses);
	}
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
