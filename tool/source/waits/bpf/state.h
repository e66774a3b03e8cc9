/* SPDX-License-Identifier: GPL-2.0 */
/* The programs' maps, and the two ways out of them: totals and events. */
#ifndef SOURCE_WAITS_BPF_STATE_H
#define SOURCE_WAITS_BPF_STATE_H

#include "source/waits/bpf/kernel.h"
#include "source/waits/control.h"

/* A thread counts as a holder for this long after it last kept another waiting. */
#define HOLDER_NS 1000000000ULL
#define NR_SLOTS 16384

/*
 * The kernel checks a global function once, and not on each path that calls it. For loops, that
 * saves most of the time of loading. Before Linux 5.12 such a function takes only numbers.
 */
#define VERIFIED_ONCE __noinline

struct control control;

/* Waits for one thing that have ended, and are in no total yet. */
struct pending {
	struct wait_on on;
	__u64 ns, worst_ns, ended;
};

/*
 * The scheduler's locks order the tracepoints that write the first part. A snapshot runs beside
 * them, so it marks a wait by noting its start in a member that they do not write.
 *
 * The snapshot's program builds one on BPF's stack, which has no room for a larger one.
 */
struct thread {
	__u64 id; /* the kernel's own number for it; 0 in a free slot */
	struct wait_on on;
	__u64 since;
	__u64 ran_ns;	  /* that no total has yet */
	__u64 typical_ns; /* a moving mean of its sleeps */
	__u32 cpu;	  /* on which this state began */
	__u32 odds;	  /* at which this wait was drawn; 0 if it was not */
	__u32 file_call;  /* the descriptor and the call of its last sleep on one, or 0; */
	__u32 file_class; /* and what that was then */
	struct pending slept, queued;
	__u32 displaced; /* by the tool */
	__u16 left_cpu;	 /* on which it last ran */
	__u16 woken;	 /* it has slept since */

	/* The thread itself writes these. */
	struct wait_on lock; /* the kernel's that it is contending for */
	__u32 disk;	     /* to which it last sent a request, */
	__u32 submitted;     /* since it last woke */

	/* The snapshots write these. */
	__u64 seen, throttled, has_stack;
	__u64 cgroup; /* for which @target was worked out */
	__u32 target;

	__u64 holder_until; /* both write it, and either value will do */
	__u32 pid, tid, inner_tid;
	__u32 call_turn; /* control's when its open call began, or 0; the thread writes it */
};

/* Of the spinlock that this CPU is waiting for. */
struct spin {
	__u64 lock, since;
	__u64 owed_ns; /* of spinning that no event has reported */
};

/* A thread has the slot that its id picks, since that is far the quickest to find. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_SLOTS);
	__type(key, __u32);
	__type(value, struct thread);
} slots SEC(".maps");

/* Those whose slot was taken. The tool sizes this and the next four. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, struct thread);
} threads SEC(".maps");

/* While one takes the totals, the tool empties the other. A thread's own need no atomic updates. */
struct totals {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct total_key);
	__type(value, struct wait_total);
} totals_0 SEC(".maps"), totals_1 SEC(".maps");

/* perf adds the current thread's stack to what goes through the second. */
struct output {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} events SEC(".maps"), stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct spin);
} spins SEC(".maps");

static __always_inline struct thread *slot_of(__u64 id)
{
	__u32 index = id & (NR_SLOTS - 1);

	return bpf_map_lookup_elem(&slots, &index);
}

static __always_inline struct thread *thread_of(__u64 id)
{
	struct thread *thread = id ? slot_of(id) : NULL;

	return !thread || thread->id == id ? thread : bpf_map_lookup_elem(&threads, &id);
}

static __always_inline struct thread *this_thread(void)
{
	return thread_of((__u32)bpf_get_current_pid_tgid());
}

static __always_inline struct spin *this_spin(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&spins, &key);
}

/* The end of a call may have been missed while the probes were away. */
static __always_inline bool is_in_call(const struct thread *thread)
{
	return thread->call_turn && thread->call_turn == control.call_turn;
}

static __always_inline bool counts_on(const struct thread *thread, __u32 cpu)
{
	return thread->target && (!control.call_turn || is_in_call(thread)) &&
	       control.cpus[cpu / 32 & (CONTROL_CPUS / 32 - 1)] >> cpu % 32 & 1;
}

static __always_inline bool is_queued(const struct thread *thread)
{
	return thread->on.kind == WAIT_RUN_QUEUE || thread->on.kind == WAIT_THROTTLED;
}

static __always_inline bool is_asleep(const struct thread *thread)
{
	return thread->on.kind != WAIT_NONE && !is_queued(thread);
}

/* A stack makes the tool read its program's symbols. A futex's may show that it is a lock after
 * all. */
static __always_inline bool is_worth_a_stack(const struct wait_on *on)
{
	return !(on->traits & WAIT_FOR_WORK) || on->kind == WAIT_FUTEX || control.idle_stacks;
}

static __always_inline void send(void *context, struct wait_event *event)
{
	bpf_perf_event_output(context, &events, BPF_F_CURRENT_CPU, event, sizeof(*event));
}

/* False once the budget is spent. */
static __always_inline bool send_with_stack(void *context, struct wait_event *event)
{
	if (control.stacks_left <= 0)
		return false;
	control.stacks_left--;
	return !bpf_perf_event_output(context, &stacks, BPF_F_CURRENT_CPU, event, sizeof(*event));
}

#endif
