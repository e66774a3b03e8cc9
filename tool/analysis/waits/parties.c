// SPDX-License-Identifier: GPL-2.0
/* Merges a wait's threads by their names and their function, and spells its chain out. */
#include <string.h>

#include "analysis/waits/findings.h"
#include "analysis/waits/frames.h"
#include "util/alloc.h"
#include "util/order.h"

#define PARTY_MEMORY ((size_t)2 << 20)
#define LEAST_SHARE 0.005
#define MOST 0.95
#define LASTING_QUEUE 1 /* threads, on average */
/* A chain goes on only where this much of the waiting behind a link has one explanation. */
#define LEAST_LINK 0.25
/* A stack that lacks its user part is a party's last choice. */
#define PARTIAL_STACK 1e-6

struct portion {
	struct portion_key {
		const char *process, *thread, *function;
	} key;
	pid_t pid, tid;
	double weight, running;
	struct top_trace top;	     /* by its picked frame */
	const struct portion *first; /* of a pool's members */
};

struct portions {
	const struct findings_ctx *ctx;
	enum wait_kind kind;
	struct hashmap table;
};

/* The threads of a pool often differ only by a number at the end of their names. */
static const char *pool_name(struct names *names, const char *thread)
{
	size_t length = strlen(thread);

	while (length && thread[length - 1] >= '0' && thread[length - 1] <= '9')
		length--;
	return length && thread[length] ? names_format(names, "%.*s*", (int)length, thread) :
					  thread;
}

static void add(struct portions *portions, const struct crew *crew, const struct trace *trace,
		struct portion part)
{
	struct symbols *symbols = portions->ctx->ledger->symbols;
	const struct trace *picked = frames_pick(symbols, trace, portions->kind);
	struct portion_key key = { crew->key.process, crew->key.thread,
				   frames_label(symbols, picked) };
	struct portion *portion = hashmap_get(&portions->table, &key);

	if (!portion)
		return;
	portion->weight += part.weight;
	portion->running += part.running;
	part.weight *= frames_reach_user(trace) ? 1 : PARTIAL_STACK;
	if (part.weight >= portion->top.weight) {
		portion->top = (struct top_trace){ picked, part.weight };
		portion->pid = part.pid;
		portion->tid = part.tid;
	}
}

static struct portion_key pool_of(struct names *names, const struct portion *portion)
{
	return (struct portion_key){ portion->key.process, pool_name(names, portion->key.thread),
				     portion->key.function };
}

/* A thread that has most of its pool's share stands for the pool. */
static void merge_pools(struct portions *portions)
{
	struct names *names = portions->ctx->ledger->names;
	struct hashmap pools;
	struct portion *portion;

	hashmap_init(&pools, sizeof(struct portion_key), sizeof(struct portion), PARTY_MEMORY);
	ledger_for_each(portion, &portions->table) {
		struct portion_key key = pool_of(names, portion);
		struct portion *pool = hashmap_get(&pools, &key);

		if (portion->weight > pool->top.weight) {
			pool->top = (struct top_trace){ portion->top.trace, portion->weight };
			pool->pid = portion->pid;
			pool->tid = portion->tid;
			pool->first = portion;
		}
		pool->weight += portion->weight;
		pool->running += portion->running;
	}
	ledger_for_each(portion, &pools)
		if (portion->first && portion->first->weight > MOST * portion->weight)
			portion->key.thread = portion->first->key.thread;
	hashmap_free(&portions->table);
	portions->table = pools;
}

static int heaviest_first(const void *left, const void *right)
{
	return ORDER(((const struct portion *)right)->weight,
		     ((const struct portion *)left)->weight);
}

/* Frees the table. Returns how many parties it has filled in. */
static int rank(struct portions *portions, double whole, struct wait_party *parties)
{
	const struct portion *portion;
	int nr = 0;

	merge_pools(portions);
	qsort(portions->table.entries, portions->table.nr, sizeof(*portion), heaviest_first);
	ledger_for_each(portion, &portions->table)
		if (nr < WAIT_PARTIES && portion->weight > 0 &&
		    (!nr || portion->weight >= LEAST_SHARE * whole))
			parties[nr++] = (struct wait_party){
				portion->key.process,
				portion->key.thread,
				portion->pid,
				portion->tid,
				frames_site(portions->ctx->ledger->symbols, portion->top.trace),
				portion->weight / whole,
				portion->running / portion->weight,
			};
	hashmap_free(&portions->table);
	return nr;
}

static struct portions new_portions(const struct findings_ctx *ctx, enum wait_kind kind)
{
	struct portions portions = { ctx, .kind = kind };

	hashmap_init(&portions.table, sizeof(struct portion_key), sizeof(struct portion),
		     PARTY_MEMORY);
	return portions;
}

static int find_waiters(const struct findings_ctx *ctx, const struct finding *finding,
			struct wait_party *waiters)
{
	struct portions portions = new_portions(ctx, finding->identity.kind);

	for (const struct piece *piece = ctx->pieces; piece < ctx->pieces + ctx->nr_pieces; piece++)
		if (piece->finding == finding)
			add(&portions, piece->group->key.crew, piece->trace,
			    (struct portion){ .pid = piece->group->pid,
					      .tid = piece->group->tid,
					      .weight = piece->ns });
	return rank(&portions, finding->ns, waiters);
}

static bool holds(const struct link *link, const struct finding *finding)
{
	return link->key.parent && link->key.parent->finding == finding;
}

static void add_holder(struct portions *portions, const struct link *link,
		       const struct trace *trace, double weight)
{
	add(portions, link->key.crew, trace,
	    (struct portion){ .pid = link->pid,
			      .tid = link->tid,
			      .weight = weight,
			      .running = link->key.cause ? 0 : weight });
}

/* A holder's time without a stack is divided like its time with one. */
static int find_holders(const struct findings_ctx *ctx, const struct finding *finding,
			struct wait_party *holders)
{
	struct portions portions = new_portions(ctx, finding->identity.kind);
	const struct hold *hold;
	const struct link *link;

	ledger_for_each(hold, &ctx->ledger->holds)
		if (holds(link = hold->key.link, finding))
			add_holder(&portions, link, hold->key.trace,
				   hold->weight * link->weight / link->traced);
	ledger_for_each(link, &ctx->ledger->links)
		if (holds(link, finding) && !link->top.trace)
			add_holder(&portions, link, NULL, link->weight);
	return rank(&portions, finding->root_weight, holders);
}

/* Its code is that of its commonest function, which may have more stacks than the commonest stack.
 */
static struct wait_party party_of(const struct findings_ctx *ctx, const struct link *link,
				  enum wait_kind held)
{
	struct portions portions = new_portions(ctx, held);
	struct wait_party parties[WAIT_PARTIES];
	const struct hold *hold;

	ledger_for_each(hold, &ctx->ledger->holds)
		if (hold->key.link == link)
			add_holder(&portions, link, hold->key.trace, hold->weight);
	if (!link->top.trace)
		add_holder(&portions, link, NULL, link->weight);
	rank(&portions, link->weight, parties);
	return parties[0];
}

static enum chain_end end_of(const struct link *last)
{
	if (last->deadlock || last->owner_gone)
		return last->deadlock ? CHAIN_DEADLOCK : CHAIN_EXITED;
	if (!last->key.cause)
		return CHAIN_RUNNING;
	switch (last->key.cause->key.kind) {
	case WAIT_DISK:
	case WAIT_NETWORK:
	case WAIT_TIMER:
	case WAIT_THROTTLED:
		return CHAIN_DEVICE;
	default:
		return CHAIN_OPEN;
	}
}

static void find_chain(const struct findings_ctx *ctx, const struct finding *finding,
		       struct wait *wait)
{
	const struct link *link = finding->root;
	enum wait_kind held = wait->kind;

	while (link && link->next && wait->nr_links < WAIT_LINKS &&
	       (link->next->fatal || link->next->weight >= LEAST_LINK * link->weight ||
		(!link->key.parent && wait_kind_is_lock(held)))) {
		struct wait_link *step = &wait->chain[wait->nr_links++];
		struct identity identity = { .kind = WAIT_NONE };

		link = link->next;
		if (link->key.cause)
			identity = findings_identify(ctx, link->key.cause, link->top.trace);
		*step = (struct wait_link){ party_of(ctx, link, held), identity.kind, identity.name,
					    .for_work = identity.for_work };
		step->holder.share = link->weight / finding->root_weight;
		step->of_own_running = link->ns / link->key.crew->ran_ns;
		step->of_all_running = link->ns / ctx->ledger->ran_ns;
		held = identity.kind;
	}
	wait->end = link ? end_of(link) : CHAIN_OPEN;
}

void parties_describe(const struct findings_ctx *ctx, const struct finding *finding,
		      struct wait *wait)
{
	wait->nr_waiters = find_waiters(ctx, finding, wait->waiters);
	/* Only holders that had queued themselves are seen, which is nearly all if the queue lasts.
	 */
	if (wait->kind == WAIT_SPINLOCK && finding->ns < LASTING_QUEUE * ctx->window_ns)
		return;
	wait->nr_holders = find_holders(ctx, finding, wait->holders);
	find_chain(ctx, finding, wait);
}
