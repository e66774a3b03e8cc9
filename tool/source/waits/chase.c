// SPDX-License-Identifier: GPL-2.0
/* Owners and running holders come first, since they are the quickest to change. */
#include "source/waits/chase.h"

#include <string.h>
#include <sys/param.h>

#include "source/waits/remote.h"
#include "util/alloc.h"
#include "util/order.h"

#define MOST_INTERRUPTS 8

struct chase {
	const struct probes *probes;
	const struct entry **entries; /* by tid, like the states */
	struct thread_state *states;
	struct thread_snapshot snapshot;
	struct wanted wanted[NR_WANTED];
	size_t nr_wanted;
	struct cpuset untouched; /* CPUs that may still be interrupted */
	int nr_interrupts;
};

/* A futex with its waiters, which are neighbours in an array of pointers. */
struct queue {
	struct thread_state **waiters;
	size_t nr;
};

static int by_tid(const void *left, const void *right)
{
	return ORDER((*(const struct entry *const *)left)->state.thread.tid,
		     (*(const struct entry *const *)right)->state.thread.tid);
}

static void list_entries(struct chase *chase, const struct pass *pass)
{
	size_t nr = 0;

	chase->entries = xcalloc(pass->size / sizeof(struct entry) + 1, sizeof(*chase->entries));
	for (const char *at = pass->bytes; at < pass->bytes + pass->size; nr++) {
		chase->entries[nr] = (const struct entry *)at;
		at += sizeof(struct entry);
		at += chase->entries[nr]->flags & ENTRY_HAS_STACK ? sizeof(struct entry_stack) : 0;
	}
	qsort(chase->entries, nr, sizeof(*chase->entries), by_tid);
	chase->states = xcalloc(nr + 1, sizeof(*chase->states));
	for (size_t i = 0; i < nr; i++)
		chase->states[i] = chase->entries[i]->state;
	chase->snapshot = (struct thread_snapshot){ chase->states, .nr = nr };
}

static int tid_against_state(const void *tid, const void *state)
{
	return ORDER(*(const uint32_t *)tid, ((const struct thread_state *)state)->thread.tid);
}

static const struct thread_state *state_of(const struct chase *chase, uint32_t tid)
{
	return bsearch(&tid, chase->states, chase->snapshot.nr, sizeof(*chase->states),
		       tid_against_state);
}

static uint64_t flags_of(const struct chase *chase, const struct thread_state *state)
{
	return chase->entries[state - chase->states]->flags;
}

static void want(struct chase *chase, struct wanted wanted)
{
	if (chase->nr_wanted < NR_WANTED)
		chase->wanted[chase->nr_wanted++] = wanted;
}

static bool was_wanted(const struct chase *chase, struct wanted wanted)
{
	for (int i = 0; i < NR_WANTED; i++)
		if (!memcmp(&chase->probes->control->wanted[i], &wanted, sizeof(wanted)))
			return true;
	return false;
}

static bool interrupt(struct chase *chase, const struct thread_state *state)
{
	int cpu = (int)state->cpu;

	if (state->on.kind != WAIT_NONE || state->flags & THREAD_OURS ||
	    flags_of(chase, state) & ENTRY_OFF_CPU || !cpuset_has(&chase->untouched, cpu) ||
	    chase->nr_interrupts == MOST_INTERRUPTS)
		return false;
	chase->nr_interrupts++;
	cpuset_remove(&chase->untouched, cpu);
	probes_sample_holder(chase->probes, cpu, (pid_t)state->thread.tid);
	return true;
}

static int by_futex(const void *left, const void *right)
{
	const struct thread_state *a = *(struct thread_state *const *)left,
				  *b = *(struct thread_state *const *)right;

	return ORDER(a->thread.pid, b->thread.pid) ?: ORDER(a->on.object, b->on.object);
}

static int longest_first(const void *left, const void *right)
{
	return ORDER(((const struct queue *)right)->nr, ((const struct queue *)left)->nr);
}

/* An owner that waits for work is in the next snapshot, unless it has exited. */
static void find_owner(struct chase *chase, const struct queue *queue)
{
	const struct thread_state *first = queue->waiters[0], *owner;
	struct wanted wanted = { first->on.traits & WAIT_SHARED ? 0 : first->thread.pid,
				 remote_owner(first) };
	bool gone;

	if (!wanted.inner_tid)
		return;
	want(chase, wanted);
	owner = snapshot_find_owner(&chase->snapshot, first, wanted.inner_tid);
	/* A stack that comes after the lock has changed hands would be of some other code. */
	if (owner && interrupt(chase, owner) && remote_owner(first) != wanted.inner_tid)
		return;
	gone = !owner && was_wanted(chase, wanted);
	for (size_t i = 0; i < queue->nr; i++) {
		queue->waiters[i]->owner = owner ? owner->thread.tid : 0;
		queue->waiters[i]->flags |= gone ? THREAD_OWNER_GONE : 0;
	}
}

static void find_owners(struct chase *chase)
{
	AUTO_FREE struct thread_state **waiters = xcalloc(chase->snapshot.nr + 1, sizeof(*waiters));
	AUTO_FREE struct queue *queues = xcalloc(chase->snapshot.nr + 1, sizeof(*queues));
	size_t nr = 0, nr_queues = 0;

	for (struct thread_state *state = chase->states; state < chase->states + chase->snapshot.nr;
	     state++)
		if (state->on.kind == WAIT_FUTEX && state->on.object &&
		    !(flags_of(chase, state) & ENTRY_MM_LOCKED) &&
		    (state->flags & THREAD_TARGET || flags_of(chase, state) & ENTRY_HOLDER))
			waiters[nr++] = state;
	qsort(waiters, nr, sizeof(*waiters), by_futex);
	for (size_t i = 0; i < nr; i++) {
		if (!i || by_futex(&waiters[i - 1], &waiters[i]))
			queues[nr_queues++].waiters = &waiters[i];
		queues[nr_queues - 1].nr++;
	}
	qsort(queues, nr_queues, sizeof(*queues), longest_first);
	for (size_t i = 0; i < MIN(nr_queues, NR_WANTED); i++)
		find_owner(chase, &queues[i]);
}

/* The kernel's owners, then in a fair order other holders and those that others queue behind. */
static void interrupt_holders(struct chase *chase)
{
	size_t nr = chase->snapshot.nr, start = nr ? (size_t)random() % nr : 0;
	struct cpuset crowded = { 0 };

	for (const struct thread_state *state = chase->states; state < chase->states + nr;
	     state++) {
		const struct thread_state *owner =
			state->flags & THREAD_TARGET ? state_of(chase, state->owner) : NULL;

		if (owner)
			interrupt(chase, owner);
		if (state->on.kind == WAIT_RUN_QUEUE &&
		    (state->flags & THREAD_TARGET || flags_of(chase, state) & ENTRY_HOLDER))
			cpuset_add(&crowded, (int)state->cpu);
	}
	for (size_t i = 0; i < nr; i++) {
		const struct thread_state *state = &chase->states[(start + i) % nr];

		if (flags_of(chase, state) & ENTRY_HOLDER || cpuset_has(&crowded, (int)state->cpu))
			interrupt(chase, state);
	}
}

static void send_stack(const struct entry *entry, const struct sink *sink)
{
	const struct entry_stack *stack = (const void *)(entry + 1);
	struct user_stack registers = { stack->ip, stack->sp, stack->fp, .lr = stack->lr };

	if (entry->flags & ENTRY_MM_LOCKED)
		registers.ip = 0;
	remote_send_stack(&entry->state, registers, stack->frames,
			  MIN(stack->nr_frames, KERNEL_FRAMES), sink);
}

static void send_open_wait(const struct entry *entry, uint64_t now, const struct sink *sink)
{
	const struct thread_state *state = &entry->state;
	uint64_t ns = now > state->since ? now - state->since : 0;
	bool runs = state->on.kind == WAIT_NONE;
	struct record record = { RECORD_WAIT_TOTAL, now, (pid_t)state->thread.pid,
				 (pid_t)state->thread.tid,
				 .total = { state->thread, state->on, runs ? 0 : ns, runs ? 0 : ns,
					    .ran_ns = runs ? ns : 0 } };

	if (state->flags & THREAD_TARGET)
		sink->record(&record, sink->context);
}

size_t chase_holders(const struct probes *probes, const struct pass *pass,
		     const struct cpuset *cpus, bool final, const struct sink *sink)
{
	struct chase chase = { probes, .untouched = *cpus };
	struct record record = { RECORD_SNAPSHOT, .time = probes->control->snapshot_time };
	size_t nr_stacks = 0;

	list_entries(&chase, pass);
	find_owners(&chase);
	chase.snapshot.owners_time = clock_now();
	interrupt_holders(&chase);
	memcpy(probes->control->wanted, chase.wanted, sizeof(chase.wanted));
	record.snapshot = chase.snapshot;
	record.snapshot.final = final;
	sink->record(&record, sink->context);
	for (size_t i = 0; i < chase.snapshot.nr; i++) {
		if (chase.entries[i]->flags & ENTRY_HAS_STACK) {
			send_stack(chase.entries[i], sink);
			nr_stacks++;
		}
		if (final)
			send_open_wait(chase.entries[i], record.time, sink);
	}
	free(chase.entries);
	free(chase.states);
	return nr_stacks;
}
