// SPDX-License-Identifier: GPL-2.0
/* Gathers a wait's waiters and holders, and spells its chain out. */
#include <string.h>

#include "analysis/waits/findings.h"
#include "analysis/waits/portions.h"
#include "util/alloc.h"

#define LASTING_QUEUE 1 /* threads, on average */
/* A chain goes on only where this much of the waiting behind a link has one explanation. */
#define LEAST_LINK 0.25

static struct portions waiters_of(const struct findings_ctx *ctx, const struct finding *finding)
{
	struct portions portions = { ctx->ledger, .kind = finding->identity.kind };

	for (const struct piece *piece = ctx->pieces; piece < ctx->pieces + ctx->nr_pieces; piece++)
		if (piece->finding == finding)
			*APPEND(portions.at, portions.nr) =
				(struct portion){ piece->group->key.crew, piece->trace,
						  piece->group->pid, piece->group->tid,
						  .weight = piece->ns };
	return portions;
}

static bool is_picked(const struct link *link, const struct finding *finding,
		      const struct link *only)
{
	return only ? link == only : link->key.parent && link->key.parent->finding == finding;
}

static void add_holder(struct portions *portions, const struct link *link,
		       const struct trace *trace, double weight)
{
	*APPEND(portions->at, portions->nr) =
		(struct portion){ link->key.crew, trace,  link->pid,
				  link->tid,	  weight, .running = !link->key.cause };
}

/*
 * Of the finding's first links, or @only of that one. A holder's time without a stack is divided
 * like its time with one.
 */
static int find_holders(const struct findings_ctx *ctx, const struct finding *finding,
			const struct link *only, struct portions portions,
			struct wait_party *holders)
{
	const struct hold *hold;
	const struct link *link;
	int nr;

	ledger_for_each(hold, &ctx->ledger->holds)
		if (is_picked(link = hold->key.link, finding, only))
			add_holder(&portions, link, hold->key.trace,
				   hold->weight * link->weight / link->traced);
	ledger_for_each(link, &ctx->ledger->links)
		if (is_picked(link, finding, only) && !link->top.trace)
			add_holder(&portions, link, NULL, link->weight);
	nr = portions_rank(&portions, finding->root_weight, holders);
	free(portions.at);
	return nr;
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
		       const struct portions *waiters, struct wait *wait)
{
	const struct link *link = finding->root;
	enum wait_kind held = wait->kind;

	while (link && link->next && wait->nr_links < WAIT_LINKS &&
	       (link->next->fatal || link->next->weight >= LEAST_LINK * link->weight ||
		(!link->key.parent && wait->is_lock))) {
		struct wait_link *step = &wait->chain[wait->nr_links++];
		struct identity identity = { .kind = WAIT_NONE };
		struct wait_party parties[WAIT_PARTIES] = { 0 };

		link = link->next;
		if (link->key.cause)
			identity = findings_identify(ctx, link->key.cause, link->top.trace);
		find_holders(ctx, finding, link,
			     (struct portions){ ctx->ledger, held, .takers = waiters }, parties);
		*step = (struct wait_link){ parties[0], identity.kind, identity.name,
					    identity.for_work,
					    .is_lock = identity_is_lock(&identity) };
		step->holder.share = link->weight / finding->root_weight;
		step->of_own_running = link->ns / link->key.crew->ran_ns;
		step->of_all_running = link->ns / ctx->ledger->ran_ns;
		held = identity.kind;
	}
	wait->end = link ? end_of(link) : CHAIN_OPEN;
}

static bool has_known_holders(const struct findings_ctx *ctx, const struct finding *finding,
			      const struct wait *wait)
{
	/*
	 * Only holders that had queued themselves are seen, which is nearly all if the queue lasts.
	 */
	if (wait->kind == WAIT_SPINLOCK)
		return finding->ns >= LASTING_QUEUE * ctx->window_ns;
	/* Without the lock's address, all that is known is who handed it on. */
	return !wait->is_lock || (finding->root && finding->root->key.cause->address);
}

static bool is_of_pool(const struct wait_party *one, const struct wait_party *pool)
{
	return pool->is_pool && one->process == pool->process &&
	       !strncmp(one->thread, pool->thread, strlen(pool->thread) - 1);
}

void parties_describe(const struct findings_ctx *ctx, const struct finding *finding,
		      struct wait *wait)
{
	struct portions waiters = waiters_of(ctx, finding);

	wait->nr_waiters = portions_rank(&waiters, finding->ns, wait->waiters);
	if (has_known_holders(ctx, finding, wait)) {
		wait->nr_holders = find_holders(
			ctx, finding, NULL,
			(struct portions){ ctx->ledger, wait->kind, .takers = &waiters },
			wait->holders);
		find_chain(ctx, finding, &waiters, wait);
		if (wait->nr_links && wait->end < CHAIN_DEADLOCK &&
		    is_of_pool(&wait->chain->holder, wait->holders))
			wait->chain->holder = wait->holders[0];
	}
	free(waiters.at);
}
