/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up waits: short ones first in their thread, which saves two look-ups at most switches. */
#ifndef SOURCE_WAITS_BPF_TOTALS_H
#define SOURCE_WAITS_BPF_TOTALS_H

#include "source/waits/bpf/task.h"

#define MOST_PENDING_NS 4000000

static const struct wait_total no_total;

static __always_inline struct wait_total *total_of(const struct total_key *key)
{
	void *table = control.side ? (void *)&totals_1 : (void *)&totals_0;
	struct wait_total *total = bpf_map_lookup_elem(table, key);

	if (total)
		return total;
	bpf_map_update_elem(table, key, &no_total, BPF_NOEXIST);
	return bpf_map_lookup_elem(table, key);
}

static __noinline void hand_in(struct task_struct *task, struct thread *thread,
			       struct pending *pending)
{
	struct wait_total *total = total_of(&(struct total_key){ pending->on, thread->tid });

	if (total) {
		describe(&total->thread, task, thread);
		total->on = pending->on;
		total->ns += pending->ns;
		total->ended += pending->ended;
		if (pending->worst_ns > total->worst_ns)
			total->worst_ns = pending->worst_ns;
		total->ran_ns += thread->ran_ns;
		thread->ran_ns = 0;
	} else if (!(pending->on.traits & WAIT_FOR_WORK)) {
		__sync_fetch_and_add(&control.lost_ns, pending->ns);
	}
	pending->ns = pending->worst_ns = pending->ended = 0;
	thread->file_call = 0;
}

static __always_inline void add_wait(struct task_struct *task, struct thread *thread,
				     struct pending *pending, __u64 ns)
{
	if (pending->ended &&
	    (pending->on.object != thread->on.object || pending->on.kind != thread->on.kind ||
	     pending->on.traits != thread->on.traits))
		hand_in(task, thread, pending);
	pending->on = thread->on;
	pending->ns += ns;
	pending->ended++;
	if (ns > pending->worst_ns)
		pending->worst_ns = ns;
	if (pending->ns >= MOST_PENDING_NS)
		hand_in(task, thread, pending);
}

/* At the thread's exit, or at the end of the run. */
static __always_inline void hand_in_all(struct task_struct *task, struct thread *thread)
{
	if (thread->slept.ended)
		hand_in(task, thread, &thread->slept);
	if (!thread->queued.ended)
		thread->queued.on.kind = WAIT_NONE;
	if (thread->queued.ended || thread->ran_ns)
		hand_in(task, thread, &thread->queued);
}

#endif
