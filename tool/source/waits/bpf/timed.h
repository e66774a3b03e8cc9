/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a thread that is inside a measured call, and what the scheduler does to it. */
#ifndef SOURCE_WAITS_BPF_TIMED_H
#define SOURCE_WAITS_BPF_TIMED_H

#include "source/waits/bpf/runs.h"

/*
 * The thread's own programs write this while it runs, and the scheduler's while it does not. An
 * interrupt may come in between, so it writes only members of its own.
 */
struct timed {
	struct timed_call call;	  /* the tool reads this too */
	__u64 sp, return_address; /* at the entry */
	__u64 off_cpu_ns;	  /* but for what counts as interrupts */
	__u64 preemptor_votes, sibling_votes, blocked_votes, interrupt_votes;

	/* When it last got a CPU, or the call began. */
	__u64 running_since, sibling_busy_ns;
	struct call_count marks[CALL_EVENTS];

	__u64 interrupted_at; /* by time_on_cpu() */
	__u64 faulted_at;     /* by time_in_own_code(); 0 outside a fault */
	__u32 interrupt, interrupt_depth;
};

/* The tool sizes these two. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, struct timed);
} timed_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ended_calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct call_tally);
} call_tallies SEC(".maps");

static __always_inline struct call_tally *this_tally(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&call_tallies, &key);
}

static __always_inline struct timed *timed_of(__u64 id)
{
	return bpf_map_lookup_elem(&timed_threads, &id);
}

/* Two clocks that stand still for what has a part of its own. */
static __always_inline __u64 time_on_cpu(const struct timed *timed)
{
	return bpf_ktime_get_ns() - timed->off_cpu_ns;
}

static __always_inline __u64 time_in_own_code(const struct timed *timed)
{
	return time_on_cpu(timed) - timed->call.part_ns[PART_INTERRUPTS];
}

/* Finds whatever has most of the time, in one pass. Returns whether the newcomer takes the lead. */
static __always_inline bool outvotes(__u64 *votes, bool leads, __u64 ns)
{
	if (leads || ns <= *votes) {
		*votes += leads ? ns : -ns;
		return false;
	}
	*votes = ns - *votes;
	return true;
}

static __always_inline void vote_for_culprit(struct wait_thread *leader, __u64 *votes, __u64 ns)
{
	const struct wait_thread *culprit = this_culprit();

	if (culprit && culprit->name[0] &&
	    outvotes(votes, leader->name[0] && culprit->tid == leader->tid, ns))
		*leader = *culprit;
}

static __always_inline void charge_sleep(struct timed *timed, const struct wait_on *on, __u64 ns)
{
	struct wait_on *leader = &timed->call.blocked_on;
	bool is_paging = timed->faulted_at && on->kind > WAIT_SPINLOCK;

	timed->call.part_ns[is_paging ? PART_FAULTS : PART_BLOCKED] += ns;
	if (outvotes(&timed->blocked_votes,
		     timed->blocked_votes && on->kind == leader->kind &&
			     on->object == leader->object,
		     ns))
		*leader = *on;
	if (!control.calls_sleep)
		control.calls_sleep = true;
}

static __always_inline void charge_interrupt(struct timed *timed, __u32 id, __u64 ns)
{
	timed->call.part_ns[PART_INTERRUPTS] += ns;
	timed->call.interrupts++;
	if (outvotes(&timed->interrupt_votes, timed->interrupt_votes && timed->call.interrupt == id,
		     ns))
		timed->call.interrupt = id;
}

static __always_inline void charge_waking(struct timed *timed, const struct cpu_runs *runs,
					  __u64 since, __u64 ns)
{
	__u64 interrupted = overlap(runs->interrupts_from, runs->interrupts_to, since);

	interrupted = interrupted < ns ? interrupted : ns;
	if (interrupted)
		charge_interrupt(timed, runs->interrupt, interrupted);
	timed->off_cpu_ns -= interrupted;
	timed->call.part_ns[PART_WAKING] += ns - interrupted;
	timed->call.idle_state = runs->idle_state;
}

static __always_inline void charge_queue(struct timed *timed, const struct thread *thread, __u64 ns)
{
	struct cpu_runs *runs = runs_of(bpf_get_smp_processor_id());

	if (thread->on.kind == WAIT_THROTTLED) {
		timed->call.part_ns[PART_THROTTLED] += ns;
	} else if (find_culprit(thread->left_cpu, thread->woken, thread->since,
				thread->since + ns)) {
		timed->call.part_ns[PART_PREEMPTED] += ns;
		vote_for_culprit(&timed->call.preemptor, &timed->preemptor_votes, ns);
	} else if (runs) {
		charge_waking(timed, runs, thread->since, ns);
	}
}

/* For the wait that the thread is in, which has just ended after @ns. */
VERIFIED_ONCE int charge_wait(__u64 id, __u64 ns)
{
	struct thread *thread = thread_of(id);
	struct timed *timed = timed_of(id);

	if (!thread || !timed)
		return 0;
	timed->off_cpu_ns += ns;
	if (is_asleep(thread))
		charge_sleep(timed, &thread->on, ns);
	else
		charge_queue(timed, thread, ns);
	return 0;
}

static __always_inline void abandon_call(struct thread *thread)
{
	struct call_tally *tally = this_tally();
	struct timed *timed = timed_of(thread->id);

	thread->call_turn = 0;
	if (timed)
		timed->call.start = 0;
	if (tally)
		tally->abandoned++;
}

static __always_inline void forget_calls(struct thread *thread)
{
	__u64 id = thread->id;

	if (is_in_call(thread))
		abandon_call(thread);
	bpf_map_delete_elem(&timed_threads, &id);
}

#endif
