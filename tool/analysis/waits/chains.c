// SPDX-License-Identifier: GPL-2.0
/*
 * In one snapshot, goes from each waiting thread to the one that it waits for, and on from there.
 */
#include <sys/param.h>

#include "analysis/waits/history.h"
#include "analysis/waits/waits.h"
#include "util/alloc.h"

#define DEADLOCK_NS (500 * NS_PER_MS) /* or half of a shorter run */

/* What all of one lock's waiters know between them. */
struct lock {
	const struct cause *cause;
	const struct seen_thread *first_woken;
	uint32_t owner;
	bool owner_gone;
};

struct scene {
	struct ledger *ledger;
	const struct moment *moment;
	struct hashmap locks;
	struct hashmap on_cpu; /* of struct occupant */
};

struct occupant {
	uint64_t cpu;
	const struct seen_thread *thread;
};

/* A thread that is waited for. */
struct blocker {
	const struct seen_thread *thread; /* NULL if it is not known */
	const struct trace *trace;
	bool by_owner; /* the lock itself names it */
	bool owner_gone;
	bool moot; /* this snapshot says nothing of the wait, for or against */
};

static bool is_one_lock(const struct seen_thread *seen)
{
	return seen->cause && seen->cause->address && wait_is_lock(&seen->state.on);
}

static void survey(struct scene *scene, const struct seen_thread *seen)
{
	struct lock *lock = is_one_lock(seen) ? hashmap_get(&scene->locks, &seen->cause) : NULL;
	struct occupant *occupant;

	if (seen->state.on.kind == WAIT_NONE) {
		occupant = hashmap_get(&scene->on_cpu, &(uint64_t){ seen->state.cpu });
		/* We had the CPU only for the snapshot. */
		if (!occupant->thread || occupant->thread->state.flags & THREAD_OURS)
			occupant->thread = seen;
	}
	if (!lock)
		return;
	if (seen->waker && (!lock->first_woken || seen->ended < lock->first_woken->ended))
		lock->first_woken = seen;
	lock->owner = lock->owner ?: seen->state.owner;
	lock->owner_gone |= seen->state.flags & THREAD_OWNER_GONE;
	seen->cause->acts_as_lock |= lock->owner || lock->owner_gone;
}

/* A futex's owner is read a little after the threads' states, and may have got the lock since. */
static bool fits_its_state(const struct moment *moment, const struct lock *lock,
			   const struct seen_thread *owner)
{
	if (!owner || !owner->cause)
		return owner;
	if (owner->cause == lock->cause)
		return owner->state.since + moment->ns <= moment->time && !lock->first_woken;
	return lock->cause->key.kind != WAIT_FUTEX || !owner->ended ||
	       owner->ended > moment->owners_time;
}

/*
 * The owner that the lock names, or else the first thread to wake a waiter. That one may only have
 * been handed the lock, if it was spinning for it.
 */
static struct blocker holder_of(const struct scene *scene, const struct lock *lock)
{
	const struct moment *moment = scene->moment;
	const struct seen_thread *woken = lock->first_woken,
				 *holder = moment_find(moment, lock->owner);
	bool soon = woken && (!moment->newer || woken->ended < moment->newer->time);
	struct blocker blocker = { .by_owner = fits_its_state(moment, lock, holder),
				   .owner_gone = lock->owner_gone && !woken };

	if (!blocker.by_owner)
		holder = woken ? moment_find(moment, woken->waker) : NULL;
	blocker.thread = holder;
	blocker.moot = !blocker.by_owner && (holder ? holder->cause == lock->cause : lock->owner);
	blocker.trace = holder ? holder->trace : NULL;
	if (!holder || !woken || woken->waker != holder->state.thread.tid)
		return blocker;
	/* A stack that was taken after the release is of some other code. */
	if (!holder->trace || (!holder->cause && holder->traced_at > woken->ended))
		blocker.trace = soon ? woken->release : NULL;
	return blocker;
}

static struct blocker blocker_of(const struct scene *scene, const struct seen_thread *seen)
{
	struct blocker blocker = { 0 };
	const struct occupant *occupant;

	if (is_one_lock(seen))
		return holder_of(scene, hashmap_find(&scene->locks, &seen->cause));
	if (seen->state.on.kind == WAIT_RUN_QUEUE) {
		occupant = hashmap_find(&scene->on_cpu, &(uint64_t){ seen->state.cpu });
		blocker.thread = occupant ? occupant->thread : NULL;
		blocker.moot = blocker.thread && blocker.thread->state.flags & THREAD_OURS;
	} else if (seen->waker) {
		blocker.thread = moment_find(scene->moment, seen->waker);
	}
	blocker.trace = blocker.thread ? blocker.thread->trace : NULL;
	return blocker;
}

static bool is_stuck(const struct moment *moment, const struct seen_thread *seen)
{
	return moment->final && !seen->ended &&
	       seen->state.since + MIN(DEADLOCK_NS, moment->age / 2) <= moment->time;
}

static struct link *add_link(const struct scene *scene, struct link *parent,
			     const struct blocker *blocker)
{
	const struct thread_state *state = &blocker->thread->state;
	struct link_key key = { parent, blocker->thread->cause,
				.crew = ledger_crew(scene->ledger, &state->thread) };
	double ns = (double)scene->moment->ns;
	struct link *link = key.crew && (key.cause || state->on.kind == WAIT_NONE) ?
				    ledger_link(scene->ledger, key, ns) :
				    NULL;

	if (!link)
		return NULL;
	link->pid = (pid_t)state->thread.pid;
	link->tid = (pid_t)state->thread.tid;
	link->ns += link->snapshot != scene->moment->number ? ns : 0;
	link->snapshot = scene->moment->number;
	ledger_add_hold(scene->ledger, link, blocker->trace, ns);
	return link;
}

/* A cycle is a deadlock only if the locks themselves name it, and nobody in it has moved. */
static void follow(const struct scene *scene, const struct seen_thread *waiter)
{
	const struct seen_thread *path[WAIT_LINKS];
	struct blocker blocker = blocker_of(scene, waiter);
	struct link_key root = { .cause = waiter->cause };
	struct link *link;
	int stuck_from = 0;

	root.trace = waiter->state.on.kind == WAIT_OTHER ? waiter->trace : NULL;
	link = blocker.moot ? NULL : ledger_link(scene->ledger, root, (double)scene->moment->ns);
	for (int depth = 0; link && !blocker.moot; depth++) {
		link->owner_gone |= blocker.owner_gone && is_stuck(scene->moment, waiter);
		if (!blocker.thread || depth == WAIT_LINKS)
			return;
		if (!blocker.by_owner || !is_stuck(scene->moment, waiter))
			stuck_from = depth + 1;
		path[depth] = waiter;
		waiter = blocker.thread;
		link = add_link(scene, link, &blocker);
		for (int i = 0; link && i <= depth; i++) {
			if (path[i] == waiter) {
				link->deadlock |= i >= stuck_from;
				return;
			}
		}
		if (!waiter->cause)
			return;
		blocker = blocker_of(scene, waiter);
	}
}

void chains_follow(struct ledger *ledger, const struct moment *moment)
{
	struct scene scene = { ledger, .moment = moment };
	const struct seen_thread *end = moment->threads + moment->nr;
	size_t memory = (moment->nr + 1) * 2 * sizeof(struct lock);

	hashmap_init(&scene.locks, sizeof(struct cause *), sizeof(struct lock), memory);
	hashmap_init(&scene.on_cpu, sizeof(uint64_t), sizeof(struct occupant), memory);
	for (const struct seen_thread *seen = moment->threads; seen < end; seen++)
		survey(&scene, seen);
	for (const struct seen_thread *seen = moment->threads; seen < end; seen++)
		if (seen->cause && seen->state.flags & THREAD_TARGET &&
		    (seen->waker || !(seen->state.on.traits & WAIT_FOR_WORK)))
			follow(&scene, seen);
	hashmap_free(&scene.locks);
	hashmap_free(&scene.on_cpu);
}
