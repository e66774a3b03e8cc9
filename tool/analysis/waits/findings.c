// SPDX-License-Identifier: GPL-2.0
/* Divides each total among its stacks, sets the waits for work aside, and ranks the rest. */
#include "analysis/waits/findings.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/waits/frames.h"
#include "util/alloc.h"
#include "util/order.h"

/* As numbers of threads that wait all the time. */
#define LEAST_WAIT 0.02
#define LEAST_QUEUE 0.05 /* even an idle server's threads wait a little for a CPU to wake */
#define SMALL_LOCK 0.1
#define LARGE_WAIT 0.5 /* is found however little it is to each of many threads */

#define LEAST_OF_THEIR_TIME 0.02
#define LEADING_LOCK 0.5 /* of the costliest wait */

#define BUSY_CREW 0.005 /* of its time on a CPU */
#define FLOWING 2	/* waits a second that end, for each thread */
#define ON_CHAIN 0.1	/* of a group's time */

#define MINOR_WAITER 0.2   /* of what the worst-off threads wait */
#define NAMING_HOLDER 0.25 /* of a wait that has no name of its own */

#define FINDING_MEMORY ((size_t)4 << 20)
#define STACK_MEMORY ((size_t)16 << 20)
#define MAX_DEPTH 64

struct identity findings_identify(const struct findings_ctx *ctx, const struct cause *cause,
				  const struct trace *trace)
{
	/*
	 * Reading the kernel's symbols takes long, and is not worth it for what will not be listed.
	 */
	if (!ctx->all && ctx->kind_ns[cause->key.kind] < LEAST_WAIT * ctx->window_ns &&
	    !(cause->key.traits & WAIT_FOR_WORK))
		return (struct identity){ cause->name, .kind = cause->key.kind };
	return identity_of(ctx->ledger, cause, trace ?: cause->top.trace,
			   SMALL_LOCK * ctx->window_ns);
}

static struct finding *findings_of_root(const struct findings_ctx *ctx, const struct link *root)
{
	struct identity identity = findings_identify(ctx, root->key.cause, root->key.trace);

	identity.for_work = false;
	return hashmap_find(&ctx->findings, &identity);
}

static const struct link *root_of(const struct link *link)
{
	while (link->key.parent)
		link = link->key.parent;
	return link;
}

/* What a holder waits for is part of the finding, even if it looks like waiting for work. */
static void mark_chains(const struct findings_ctx *ctx)
{
	struct link *link;

	ledger_for_each(link, &ctx->ledger->links) {
		struct group_key key = { link->key.cause, link->key.crew };
		struct group *group = hashmap_find(&ctx->ledger->groups, &key);
		const struct link *root = root_of(link);

		if (group && !(root->key.cause->key.traits & WAIT_PERHAPS_FOR_WORK) &&
		    !findings_identify(ctx, root->key.cause, root->key.trace).for_work)
			group->chain_ns += link->ns;
	}
}

static bool is_on_chain(const struct findings_ctx *ctx, const struct group *group)
{
	return group->chain_ns >= fmax(ON_CHAIN * group->ns, LEAST_WAIT * ctx->window_ns);
}

static bool is_for_work(const struct findings_ctx *ctx, const struct group *group, bool so_far)
{
	const struct cause_key *cause = &group->key.cause->key;
	bool busy = group->key.crew->ran_ns >= BUSY_CREW * group->key.crew->all_ns;
	bool flowing = (double)group->ended > FLOWING * fmax(group->ns / NS_PER_S, 1);

	if (is_on_chain(ctx, group))
		return false;
	if (!(cause->traits & WAIT_PERHAPS_FOR_WORK))
		return so_far;
	/* A main thread works, and then sleeps out the run. One long read may be a stall. */
	return cause->kind == WAIT_TIMER ? !(busy && flowing) :
					   !(flowing || (busy && group->ended));
}

static void add_piece(struct findings_ctx *ctx, const struct group *group, const struct site *site)
{
	const struct trace *trace = site ? site->key.trace : NULL;
	struct identity identity = findings_identify(ctx, group->key.cause, trace);
	double part = site ? site->weight / group->weight : 1;
	bool looks_idle = identity.for_work;
	struct finding *finding;

	identity.for_work = is_for_work(ctx, group, looks_idle);
	identity.by_choice =
		identity.kind == WAIT_TIMER && !identity.for_work && !is_on_chain(ctx, group);
	finding = hashmap_get(&ctx->findings, &identity);
	if (!finding) {
		ctx->ledger->dropped_ns += identity.for_work ? 0 : part * group->ns;
		return;
	}
	*APPEND(ctx->pieces, ctx->nr_pieces) =
		(struct piece){ finding, group, trace, part * group->ns };
	finding->for_signal |= looks_idle && !identity.for_work;
	finding->ns += part * group->ns;
	finding->ended += part * (double)group->ended;
	finding->worst_ns =
		fmax(finding->worst_ns,
		     !site || trace == group->top.trace ? group->worst_ns : site->worst_ns);
}

static int by_crew(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return ORDER(a->finding, b->finding)			     ?:
		       ORDER(a->group->key.crew, b->group->key.crew) ?:
		       ORDER(b->group->nr_threads, a->group->nr_threads);
}

/*
 * Returns the piece after the crew's last in this finding. A crew's threads may be in several of
 * its groups, so only the largest, which is the first, counts.
 */
static const struct piece *sum_crew(const struct findings_ctx *ctx, const struct piece *first,
				    double *ns)
{
	const struct piece *piece = first;

	for (*ns = 0; piece < ctx->pieces + ctx->nr_pieces && piece->finding == first->finding &&
		      piece->group->key.crew == first->group->key.crew;
	     piece++)
		*ns += piece->ns;
	return piece;
}

/* A holder that now and then waits for its own lock is not one of those that it holds up. */
static void count_threads(struct findings_ctx *ctx)
{
	const struct piece *end = ctx->pieces + ctx->nr_pieces, *next;
	double ns;

	if (!ctx->pieces)
		return;
	qsort(ctx->pieces, ctx->nr_pieces, sizeof(*ctx->pieces), by_crew);
	for (const struct piece *piece = ctx->pieces; piece < end; piece = next) {
		next = sum_crew(ctx, piece, &ns);
		piece->finding->most_a_thread =
			fmax(piece->finding->most_a_thread, ns / MAX(piece->group->nr_threads, 1));
	}
	for (const struct piece *piece = ctx->pieces; piece < end; piece = next) {
		struct finding *finding = piece->finding;
		int threads = MAX(piece->group->nr_threads, 1);

		next = sum_crew(ctx, piece, &ns);
		if (ns / threads < MINOR_WAITER * finding->most_a_thread)
			continue;
		finding->nr_threads += threads;
		finding->their_wait_ns += ns;
		finding->their_ns +=
			fmax(fmin(piece->group->key.crew->all_ns, threads * ctx->window_ns), ns);
	}
}

/* A chain that can never move on comes before a commoner one. */
static bool outranks(const struct link *link, const struct link *other)
{
	if (!other || link->fatal != other->fatal)
		return !other || link->fatal;
	return link->weight > other->weight;
}

/* Children come later in the table, so going backwards each is complete before it is compared. */
static void rank_chains(const struct findings_ctx *ctx)
{
	const struct hashmap *links = &ctx->ledger->links;

	for (size_t i = links->nr; i--;) {
		struct link *link = hashmap_at(links, i), *parent = link->key.parent;
		struct finding *finding = parent ? NULL : findings_of_root(ctx, link);

		if (link->deadlock || link->owner_gone)
			link->next = NULL;
		link->fatal = link->next ? link->next->fatal : link->deadlock || link->owner_gone;
		link->finding = finding;
		if (parent && outranks(link, parent->next))
			parent->next = link;
		if (finding && outranks(link, finding->root))
			finding->root = link;
		if (finding)
			finding->root_weight += link->weight;
	}
}

static int costliest_first(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left,
			     *b = *(struct finding *const *)right;

	return ORDER(b->found, a->found)				 ?:
		       ORDER(a->identity.for_work, b->identity.for_work) ?:
									   ORDER(b->ns, a->ns);
}

static void list_wait(const struct findings_ctx *ctx, struct finding *finding, struct waits *waits)
{
	struct wait *wait = APPEND(waits->at, waits->nr);
	double seconds = finding->ns / NS_PER_S;

	*wait = (struct wait){
		finding->identity.kind,
		finding->identity.name,
		finding->identity.for_work,
		finding->for_signal,
		identity_is_lock(&finding->identity) && !finding->for_signal,
		seconds,
		finding->identity.for_work ? NAN : seconds / (waits->ran + waits->waited),
		finding->worst_ns > 0 ? finding->worst_ns / NS_PER_S : NAN,
		(uint64_t)round(finding->ended),
		finding->nr_threads,
		.their_share = finding->their_wait_ns / finding->their_ns,
	};
	finding->listed = (int)waits->nr;
	parties_describe(ctx, finding, wait);
	if (!wait->name && !wait->is_lock && wait->nr_holders &&
	    wait->holders->share >= NAMING_HOLDER)
		wait->name = wait->holders->thread;
}

static bool is_sizeable(const struct findings_ctx *ctx, const struct finding *finding)
{
	double threads = finding->ns / ctx->window_ns;

	return !finding->identity.for_work &&
	       threads >= (finding->identity.kind == WAIT_RUN_QUEUE ? LEAST_QUEUE : LEAST_WAIT) &&
	       (threads >= LARGE_WAIT ||
		finding->their_wait_ns >= LEAST_OF_THEIR_TIME * finding->their_ns);
}

/* Sleeps by choice are the finding only where nothing but a few queued threads is. No look-up may
 * follow. */
static void choose_found(const struct findings_ctx *ctx, struct waits *waits)
{
	struct finding *finding;
	bool held_up = false;

	ledger_for_each(finding, &ctx->findings)
		held_up |= is_sizeable(ctx, finding) && !finding->identity.by_choice &&
			   (finding->identity.kind != WAIT_RUN_QUEUE ||
			    finding->their_wait_ns >= MINOR_WAITER * finding->their_ns);
	ledger_for_each(finding, &ctx->findings) {
		finding->identity.for_work |= finding->identity.by_choice && held_up;
		*(finding->identity.for_work ? &waits->waited_for_work : &waits->waited) +=
			finding->ns / NS_PER_S;
		finding->found = is_sizeable(ctx, finding);
		waits->nr_found += finding->found;
	}
}

/* What can never end comes first. A lock comes before what its holder waits for. */
static const struct wait *lead_of(const struct waits *waits)
{
	const struct wait *lock = NULL, *end = waits->at + waits->nr;

	for (const struct wait *wait = waits->at; waits->nr_found && wait < end; wait++) {
		if (wait->end >= CHAIN_DEADLOCK)
			return wait;
		if (!lock && wait->is_lock && wait->seconds >= LEADING_LOCK * waits->at->seconds)
			lock = wait;
	}
	return waits->nr_found ? lock ?: waits->at : NULL;
}

static void list_waits(const struct findings_ctx *ctx, const struct waits_request *request,
		       struct waits *waits)
{
	AUTO_FREE struct finding **ranked = xcalloc(ctx->findings.nr + 1, sizeof(*ranked));
	size_t top = request->top ?: WAITS_DEFAULT_TOP, nr = 0, small = 0, idle = 0, fatal = 0;
	struct finding *finding;

	ledger_for_each(finding, &ctx->findings)
		if (finding->ns > 0)
			ranked[nr++] = finding;
	qsort(ranked, nr, sizeof(*ranked), costliest_first);
	for (size_t i = 0; i < nr; i++) {
		finding = ranked[i];
		fatal += finding->root && finding->root->fatal;
		if (finding->found ?
			    i < top || (finding->root && finding->root->fatal && fatal == 1) :
			    request->all &&
				    (*(finding->identity.for_work ? &idle : &small))++ < top)
			list_wait(ctx, finding, waits);
	}
	waits->lead = lead_of(waits);
}

static void index_causes(const struct findings_ctx *ctx, struct waits *waits)
{
	const struct hashmap *causes = &ctx->ledger->causes;
	AUTO_FREE double *most = xcalloc(causes->nr + 1, sizeof(*most));

	waits->nr_causes = causes->nr;
	waits->of_cause = xcalloc(causes->nr + 1, sizeof(*waits->of_cause));
	for (const struct piece *piece = ctx->pieces; piece < ctx->pieces + ctx->nr_pieces;
	     piece++) {
		size_t cause = hashmap_index(causes, piece->group->key.cause);

		if (piece->ns > most[cause]) {
			most[cause] = piece->ns;
			waits->of_cause[cause] = piece->finding->listed;
		}
	}
}

static struct frame *enter(struct stacks *stacks, struct frame *parent, const char *name)
{
	return stacks_enter(stacks, parent, name) ?: parent;
}

static void add_stack(const struct findings_ctx *ctx, const struct piece *piece,
		      struct stacks *stacks)
{
	const struct identity *identity = &piece->finding->identity;
	struct ledger *ledger = ctx->ledger;
	struct frame *frame = enter(stacks, &stacks->root, piece->group->key.crew->key.process);
	const struct trace *frames[MAX_DEPTH];
	int nr = 0;

	for (const struct trace *at = frames_trimmed(ledger->symbols, piece->trace, identity->kind);
	     at && nr < MAX_DEPTH; at = at->caller)
		frames[nr++] = at;
	while (nr--) {
		frame = enter(stacks, frame, frames_label(ledger->symbols, frames[nr]));
		frame->kernel = spot_object(frames[nr]->spot) == SPOT_KERNEL_OBJECT;
	}
	frame = enter(stacks, frame,
		      names_format(ledger->names, "[%s%s%s]", wait_kind_name(identity->kind),
				   identity->name ? " " : "", identity->name ?: ""));
	stacks_add(frame, RUN_AFTER, piece->ns / 1000);
}

static struct stacks *stacks_of(const struct findings_ctx *ctx, bool all)
{
	struct stacks *stacks = stacks_new(STACK_MEMORY);

	for (const struct piece *piece = ctx->pieces; piece < ctx->pieces + ctx->nr_pieces; piece++)
		if (piece->ns >= 1000 && (all || !piece->finding->identity.for_work))
			add_stack(ctx, piece, stacks);
	stacks_finish(stacks);
	return stacks;
}

void waits_find(struct ledger *ledger, const struct waits_request *request, struct waits *waits)
{
	struct findings_ctx ctx = { ledger, .window_ns = waits->seconds * NS_PER_S };
	const struct cause *cause;
	const struct group *group;
	const struct site *site;

	ctx.all = request->all || request->stacks;
	ledger_for_each(cause, &ledger->causes)
		ctx.kind_ns[cause->key.kind] += cause->key.traits & WAIT_FOR_WORK ? 0 : cause->ns;
	hashmap_init(&ctx.findings, sizeof(struct identity), sizeof(struct finding),
		     FINDING_MEMORY);
	mark_chains(&ctx);
	ledger_for_each(site, &ledger->sites)
		add_piece(&ctx, site->key.group, site);
	ledger_for_each(group, &ledger->groups)
		if (!group->top.trace)
			add_piece(&ctx, group, NULL);
	count_threads(&ctx);
	rank_chains(&ctx);
	waits->ran = fmax(ledger->ran_ns, 0) / NS_PER_S;
	choose_found(&ctx, waits);
	list_waits(&ctx, request, waits);
	index_causes(&ctx, waits);
	if (request->stacks)
		waits->stacks = stacks_of(&ctx, request->all);
	free(ctx.pieces);
	hashmap_free(&ctx.findings);
}
