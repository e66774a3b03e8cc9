// SPDX-License-Identifier: GPL-2.0
/* Everything here is sorting, and then taking runs of equal things. */
#include "analysis/waits/portions.h"

#include <string.h>

#include "analysis/waits/frames.h"
#include "util/alloc.h"
#include "util/order.h"

#define LEAST_SHARE 0.005
#define MOST_OF_POOL 0.95
#define MOST_OF_HOLDS 0.67
#define ENOUGH_SEEN 0.5
#define COVER_MEMORY ((size_t)1 << 20)

/* The threads of a pool often differ only by a number at the end of their names. */
static const char *pool_name(struct names *names, const char *thread)
{
	size_t length = strlen(thread);

	while (length && thread[length - 1] >= '0' && thread[length - 1] <= '9')
		length--;
	return length && thread[length] ? names_format(names, "%.*s*", (int)length, thread) :
					  thread;
}

static int by_pool(const void *left, const void *right)
{
	const struct portion *a = left, *b = right;

	return ORDER(a->crew->key.process, b->crew->key.process) ?: ORDER(a->pool, b->pool);
}

static int by_party(const void *left, const void *right)
{
	return by_pool(left, right) ?:
				      ORDER(((const struct portion *)left)->function,
					    ((const struct portion *)right)->function);
}

static int by_crew(const void *left, const void *right)
{
	return by_party(left, right) ?:
				       ORDER(((const struct portion *)left)->crew,
					     ((const struct portion *)right)->crew);
}

static struct portion *end_of_run(const struct portions *portions, struct portion *first,
				  int (*order)(const void *, const void *))
{
	struct portion *end = first;

	while (end < portions->at + portions->nr && !order(first, end))
		end++;
	return end;
}

/* The weight of the stacks that pass through a function. */
struct cover {
	const char *function;
	double weight;
	const struct portion *last; /* counts once, however it recurses */
	bool takes_lock;
};

static const struct trace *frame_in(struct symbols *symbols, const struct portion *portion,
				    const char *function)
{
	const struct trace *frame = portion->frame;

	while (frame && frames_label(symbols, frame) != function)
		frame = frames_caller(symbols, frame);
	return frame;
}

static bool takes_lock(const struct portions *takers, const char *function)
{
	for (size_t i = 0; i < takers->nr; i++)
		if (takers->at[i].function == function)
			return true;
	return false;
}

/*
 * A holder's time may be spread over many small functions. It then goes by the innermost caller
 * that has most of that time, which as a rule is the work that the lock was taken for. What calls a
 * function that takes the lock is outside it.
 */
static void gather_callees(const struct portions *portions, struct portion *first,
			   struct portion *end)
{
	struct symbols *symbols = portions->ledger->symbols;
	const struct cover *cover, *best = NULL;
	struct hashmap covers;
	double all = 0;

	hashmap_init(&covers, sizeof(char *), sizeof(struct cover), COVER_MEMORY);
	for (const struct portion *portion = first; portion < end; portion++) {
		all += portion->frame ? portion->weight : 0;
		for (const struct trace *frame = portion->frame; frame;
		     frame = frames_caller(symbols, frame)) {
			struct cover *own = hashmap_get(
				&covers, &(const char *){ frames_label(symbols, frame) });

			if (!own)
				break;
			own->takes_lock = own->last ? own->takes_lock :
						      takes_lock(portions->takers, own->function);
			own->weight += own->last != portion ? portion->weight : 0;
			own->last = portion;
			if (own->takes_lock)
				break;
		}
	}
	/* Of two that cover the same stacks, the inner one is earlier in the table. */
	ledger_for_each(cover, &covers)
		if (cover->weight >= MOST_OF_HOLDS * all && (!best || cover->weight < best->weight))
			best = cover;
	for (struct portion *portion = first; best && portion < end; portion++)
		portion->frame = frame_in(symbols, portion, best->function) ?: portion->frame;
	hashmap_free(&covers);
}

/* A stack that lacks its user part is the last choice. */
static bool is_better_example(const struct portion *portion, const struct portion *other)
{
	return (ORDER(frames_reach_user(portion->trace), frames_reach_user(other->trace)) ?:
			ORDER(portion->weight, other->weight)) > 0;
}

struct merged {
	const struct portion *example;
	const char *thread;
	double weight, running;
};

/* A crew that has nearly all of its pool's share keeps its own name. */
static struct merged merge(const struct portion *first, const struct portion *end)
{
	struct merged merged = { first, .thread = first->pool };
	const struct crew *main_crew = NULL;
	double of_crew = 0, most = 0;

	for (const struct portion *portion = first; portion < end; portion++) {
		merged.weight += portion->weight;
		merged.running += portion->running ? portion->weight : 0;
		merged.example =
			is_better_example(portion, merged.example) ? portion : merged.example;
		of_crew = portion->weight +
			  (portion > first && portion[-1].crew == portion->crew ? of_crew : 0);
		if (of_crew > most) {
			most = of_crew;
			main_crew = portion->crew;
		}
	}
	if (main_crew && most > MOST_OF_POOL * merged.weight)
		merged.thread = main_crew->key.thread;
	return merged;
}

static int heaviest_first(const void *left, const void *right)
{
	return ORDER(((const struct merged *)right)->weight, ((const struct merged *)left)->weight);
}

/* A pool's threads whose stacks were never taken are most likely where the others were. */
static void share_out_unseen(struct portion *first, struct portion *end)
{
	double all = 0, seen = 0;

	for (const struct portion *portion = first; portion < end; portion++) {
		all += portion->weight;
		seen += portion->trace ? portion->weight : 0;
	}
	for (struct portion *portion = first; seen > ENOUGH_SEEN * all && portion < end; portion++)
		portion->weight *= portion->trace ? all / seen : 0;
}

static void name_all(struct portions *portions)
{
	struct portion *end = portions->at + portions->nr, *next;
	struct symbols *symbols = portions->ledger->symbols;

	for (struct portion *portion = portions->at; portion < end; portion++) {
		portion->pool = pool_name(portions->ledger->names, portion->crew->key.thread);
		portion->frame = frames_pick(symbols, portion->trace, portions->kind);
	}
	qsort(portions->at, portions->nr, sizeof(*end), by_pool);
	for (struct portion *first = portions->at; first < end; first = next) {
		next = end_of_run(portions, first, by_pool);
		share_out_unseen(first, next);
		if (portions->takers)
			gather_callees(portions, first, next);
	}
	for (struct portion *portion = portions->at; portion < end; portion++)
		portion->function = frames_label(symbols, portion->frame);
	qsort(portions->at, portions->nr, sizeof(*end), by_crew);
}

int portions_rank(struct portions *portions, double whole, struct wait_party *parties)
{
	AUTO_FREE struct merged *merged = xcalloc(portions->nr + 1, sizeof(*merged));
	size_t nr_merged = 0;
	struct portion *next;
	int nr = 0;

	if (!portions->nr)
		return 0;
	name_all(portions);
	for (struct portion *first = portions->at; first < portions->at + portions->nr;
	     first = next) {
		next = end_of_run(portions, first, by_party);
		merged[nr_merged++] = merge(first, next);
	}
	qsort(merged, nr_merged, sizeof(*merged), heaviest_first);
	for (const struct merged *at = merged; at < merged + nr_merged && nr < WAIT_PARTIES; at++)
		if (!nr || at->weight >= LEAST_SHARE * whole)
			parties[nr++] =
				(struct wait_party){ at->example->crew->key.process,
						     at->thread,
						     at->example->pid,
						     at->example->tid,
						     frames_site(portions->ledger->symbols,
								 at->example->frame),
						     at->weight / whole,
						     at->running / at->weight,
						     at->thread != at->example->crew->key.thread &&
							     at->thread == at->example->pool };
	return nr;
}
