// SPDX-License-Identifier: GPL-2.0
/* Pairs each stack with the end of its wait, which gives its weight. */
#include "analysis/waits/history.h"

#include <string.h>

#include "util/alloc.h"
#include "util/order.h"

#define MOST_MOMENTS 512
#define MOST_THREADS 32768 /* in all of them */
#define FEWEST_MOMENTS 2
#define STACK_MEMORY ((size_t)2 << 20)

struct latest_stack {
	uint64_t tid;
	struct wait_on on;
	uint64_t since;
	const struct trace *trace;
	bool open; /* its wait has not ended */
};

void wait_history_init(struct wait_history *history, struct ledger *ledger)
{
	*history = (struct wait_history){ .ledger = ledger };
	hashmap_init(&history->stacks, sizeof(uint64_t), sizeof(struct latest_stack), STACK_MEMORY);
}

static int by_tid(const void *tid, const void *seen)
{
	return ORDER(*(const uint32_t *)tid, ((const struct seen_thread *)seen)->state.thread.tid);
}

struct seen_thread *moment_find(const struct moment *moment, uint32_t tid)
{
	return bsearch(&tid, moment->threads, moment->nr, sizeof(*moment->threads), by_tid);
}

static void retire_oldest(struct wait_history *history)
{
	struct moment *moment = history->oldest;

	chains_follow(history->ledger, moment);
	history->oldest = moment->newer;
	*(moment->newer ? &moment->newer->older : &history->newest) = NULL;
	history->nr_moments--;
	history->nr_threads -= moment->nr;
	free(moment);
}

static struct latest_stack *stack_for(const struct wait_history *history, uint64_t tid,
				      const struct wait_on *on)
{
	struct latest_stack *stack = hashmap_find(&history->stacks, &tid);
	bool queued = on->kind == WAIT_THROTTLED && stack && stack->on.kind == WAIT_RUN_QUEUE;

	return queued || (stack && !memcmp(&stack->on, on, sizeof(*on))) ? stack : NULL;
}

static void take_snapshot(struct wait_history *history, const struct record *record)
{
	const struct thread_snapshot *snapshot = &record->snapshot;
	struct moment *before = history->newest;
	struct moment *moment =
		xcalloc(1, sizeof(*moment) + snapshot->nr * sizeof(*moment->threads));
	uint64_t start = history->ledger->source->waits.start;

	*moment = (struct moment){ NULL,
				   before,
				   before ? before->number + 1 : 1,
				   record->time,
				   snapshot->owners_time,
				   record->time - (before ? before->time : start),
				   record->time - start,
				   snapshot->final,
				   snapshot->nr };
	for (size_t i = 0; i < snapshot->nr; i++) {
		const struct thread_state *state = &snapshot->threads[i];
		const struct latest_stack *stack =
			stack_for(history, state->thread.tid, &state->on);

		moment->threads[i] = (struct seen_thread){
			*state, .trace = stack && stack->since == state->since ? stack->trace : NULL
		};
		if (state->on.kind != WAIT_NONE)
			moment->threads[i].cause =
				ledger_cause(history->ledger, &state->thread, &state->on);
	}
	*(before ? &before->newer : &history->oldest) = history->newest = moment;
	history->nr_moments++;
	history->nr_threads += moment->nr;
	while (history->oldest && history->nr_moments > FEWEST_MOMENTS &&
	       (history->nr_moments > MOST_MOMENTS || history->nr_threads > MOST_THREADS))
		retire_oldest(history);
}

/* Writes what @record tells into each snapshot that saw its wait. */
static void amend_snapshots(struct wait_history *history, const struct record *record,
			    const struct trace *trace)
{
	const struct wait_event *event = &record->event;

	for (struct moment *moment = history->newest; moment; moment = moment->older) {
		struct seen_thread *seen = moment_find(moment, event->thread.tid);

		if (!seen || seen->state.since != event->since) {
			if (moment->time < event->since)
				return;
		} else if (event->type == WAIT_ENDED) {
			seen->ended = event->since + event->ns;
			seen->waker = event->waker;
		} else {
			*(event->type == WAIT_RELEASED ? &seen->release : &seen->trace) = trace;
		}
	}
}

static bool is_open(void *entry, void *context __attribute__((unused)))
{
	return ((struct latest_stack *)entry)->open;
}

static bool never(void *entry __attribute__((unused)), void *context __attribute__((unused)))
{
	return false;
}

static void keep_stack(struct wait_history *history, const struct wait_event *event,
		       const struct trace *trace)
{
	struct hashmap *stacks = &history->stacks;
	uint64_t tid = event->thread.tid;

	if (hashmap_is_full(stacks)) {
		hashmap_filter(stacks, is_open, NULL);
		if (stacks->nr > stacks->capacity / 4 * 3)
			hashmap_filter(stacks, never, NULL);
	}
	*(struct latest_stack *)hashmap_get(stacks, &tid) =
		(struct latest_stack){ tid, event->on, event->since, trace, true };
}

static void take_end(struct wait_history *history, const struct wait_event *event)
{
	struct latest_stack *stack = stack_for(history, event->thread.tid, &event->on);

	if (!stack || stack->since != event->since)
		return;
	ledger_add_site(history->ledger, &event->thread, &event->on, stack->trace,
			(double)event->ns, event->odds);
	stack->open = false;
}

static void take_total(struct wait_history *history, const struct wait_total *total)
{
	const struct latest_stack *stack =
		total->ended ? NULL : stack_for(history, total->thread.tid, &total->on);

	ledger_add_total(history->ledger, total);
	if (stack && stack->open)
		ledger_add_site(history->ledger, &total->thread, &total->on, stack->trace,
				(double)total->ns, 1);
}

/* The first after the newest snapshot says where a thread that ran then was. */
static void take_running(struct wait_history *history, const struct record *record)
{
	struct moment *moment = history->newest;
	struct seen_thread *seen;

	while (moment && moment->time > record->time)
		moment = moment->older;
	seen = moment ? moment_find(moment, record->tid) : NULL;
	if (!seen || seen->state.on.kind != WAIT_NONE || seen->trace)
		return;
	seen->trace = ledger_trace(history->ledger, record);
	/* One that we displaced has not moved since. */
	seen->traced_at = record->kind == RECORD_WAIT_EVENT && record->event.type == WAIT_LASTS ?
				  moment->time :
				  record->time;
}

static void take_spin(struct ledger *ledger, const struct wait_event *event,
		      const struct trace *trace)
{
	uint64_t own = event->own_ns ?: 1;

	ledger_add_total(ledger, &(struct wait_total){ event->thread, event->on, event->ns, own,
						       .ended = event->ns / own });
	ledger_add_site(ledger, &event->thread, &event->on, trace, (double)own,
			(double)event->ns / (double)own);
	/* It is part of the thread's time on its CPU. */
	ledger->ran_ns -= (double)event->ns;
}

static void take_spinlock_hold(struct wait_history *history, const struct wait_event *event,
			       const struct trace *trace)
{
	const struct wait_event *taken = &history->taken;
	struct ledger *ledger = history->ledger;
	struct link_key key = { 0 };
	struct link *link = NULL;

	if (event->type == WAIT_RELEASED && taken->type == WAIT_TAKEN &&
	    taken->on.object == event->on.object)
		key.cause = ledger_cause(ledger, &taken->thread, &taken->on);
	if (key.cause)
		link = ledger_link(ledger, key, (double)event->ns);
	key = (struct link_key){ link, .crew = link ? ledger_crew(ledger, &taken->thread) : NULL };
	link = key.crew ? ledger_link(ledger, key, (double)event->ns) : NULL;
	if (link) {
		link->pid = (pid_t)taken->thread.pid;
		link->tid = (pid_t)taken->thread.tid;
		ledger_add_hold(ledger, link, history->taker, (double)event->ns);
	}
	history->taken = *event;
	history->taker = trace;
}

static void take_event(struct wait_history *history, const struct record *record)
{
	const struct wait_event *event = &record->event;
	const struct trace *trace =
		record->sample.ip ? ledger_trace(history->ledger, record) : NULL;

	if (event->type == WAIT_SPUN) {
		take_spin(history->ledger, event, trace);
	} else if (event->on.kind == WAIT_SPINLOCK) {
		take_spinlock_hold(history, event, trace);
	} else {
		if (event->type == WAIT_ENDED)
			take_end(history, event);
		else if (event->type != WAIT_RELEASED)
			keep_stack(history, event, trace);
		amend_snapshots(history, record, trace);
	}
}

void wait_history_take(struct wait_history *history, const struct record *record)
{
	if (record->kind == RECORD_SNAPSHOT)
		take_snapshot(history, record);
	else if (record->kind == RECORD_WAIT_TOTAL)
		take_total(history, &record->total);
	else if (record->kind == RECORD_SAMPLE || record->event.on.kind == WAIT_NONE)
		take_running(history, record);
	else
		take_event(history, record);
}

void wait_history_close(struct wait_history *history)
{
	while (history->oldest)
		retire_oldest(history);
	hashmap_free(&history->stacks);
}
