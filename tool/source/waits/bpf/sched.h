/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's tracepoints: each ends one state of a thread, and begins the next. */
#ifndef SOURCE_WAITS_BPF_SCHED_H
#define SOURCE_WAITS_BPF_SCHED_H

#include "source/waits/bpf/timed.h"
#include "source/waits/bpf/totals.h"

#define MAX_ODDS 65536
#define HOLDER_FAVOUR 8 /* how much more often a holder's waits are drawn, */
#define IDLE_NEGLECT 16 /* and how much less often those for work */
#define FADING 8
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Another CPU's clock reading may have been stored after ours was taken. */
static __always_inline __u64 time_in_state(const struct thread *thread, __u64 now)
{
	return now > thread->since ? now - thread->since : 0;
}

/*
 * An interrupt wakes a thread in the name of whichever it found running. Kernel locks are released
 * by their holders. For the rest, the waker must be in a fitting system call, on its own stack.
 */
static __always_inline struct thread *waker_of(void *context, const struct wait_on *on)
{
	struct task_struct *task = current_task();
	struct pt_regs *regs = user_registers(task);

	if (on->kind == WAIT_TIMER || on->kind == WAIT_DISK || !is_on_stack(task, (__u64)context))
		return NULL;
	if (on->kind == WAIT_NETWORK && BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return NULL;
	if (on->kind != WAIT_MUTEX && on->kind != WAIT_RWSEM && BPF_CORE_READ(task, mm) &&
	    (long)REGISTER(regs, REG_CALL) < 0)
		return NULL;
	return this_thread();
}

static __always_inline void report_release(void *context, struct wait_event *event)
{
	__u32 *released =
		&control.released[event->on.object * GOLDEN_RATIO >> 32 & (NR_RELEASED - 1)];

	if (*released == control.snapshot)
		return;
	*released = control.snapshot;
	event->type = WAIT_RELEASED;
	send_with_stack(context, event);
}

static __always_inline void report_end(void *context, struct task_struct *task,
				       const struct thread *thread, __u64 now, bool by_current)
{
	struct wait_event event = { .on = thread->on,
				    thread->since,
				    time_in_state(thread, now),
				    WAIT_ENDED,
				    .odds = thread->has_stack == thread->since ? 1 : thread->odds };
	bool is_lock = wait_is_lock(&thread->on);
	struct thread *waker = NULL;

	describe(&event.thread, task, thread);
	if (by_current && thread->seen == thread->since)
		waker = waker_of(context, &thread->on);
	if (waker) {
		event.waker = waker->tid;
		/* Only a chain that starts at a real wait makes holders. */
		if (!(thread->on.traits & WAIT_FOR_WORK) || thread->holder_until > now)
			waker->holder_until = now + HOLDER_NS;
	}
	send(context, &event);
	if (waker && is_lock)
		report_release(context, &event);
}

static __always_inline void end_wait(void *context, struct task_struct *task, struct thread *thread,
				     __u64 now, bool by_current)
{
	__u64 ns = time_in_state(thread, now);

	if (is_asleep(thread)) {
		thread->typical_ns += ns / FADING - thread->typical_ns / FADING;
		thread->submitted = false;
	} else if (thread->throttled == thread->since) {
		thread->on.kind = WAIT_THROTTLED;
	}
	if (thread->odds || (is_asleep(thread) ? thread->seen : thread->has_stack) == thread->since)
		report_end(context, task, thread, now, by_current);
	thread->odds = 0;
	if (is_in_call(thread))
		charge_wait(thread->id, ns);
	if (counts_on(thread, thread->cpu))
		add_wait(task, thread, is_asleep(thread) ? &thread->slept : &thread->queued, ns);
}

/*
 * How long a wait will be is not known when its stack is at hand. So the odds follow the thread's
 * recent waits, and the tool multiplies this one's time by them. Snapshots catch the long ones.
 */
static __always_inline void draw(void *context, struct task_struct *task, struct thread *thread)
{
	__u64 period = control.draw_period_ns, odds;
	struct wait_event event;

	if (thread->holder_until > thread->since)
		period = period > HOLDER_FAVOUR * SHORTEST_DRAW_PERIOD ? period / HOLDER_FAVOUR :
									 SHORTEST_DRAW_PERIOD;
	else if (!counts_on(thread, thread->cpu) || !is_worth_a_stack(&thread->on))
		return;
	else if (thread->on.traits & WAIT_FOR_WORK)
		period *= IDLE_NEGLECT;
	odds = period / (thread->typical_ns + 1) + 1;
	odds = odds < MAX_ODDS ? odds : MAX_ODDS;
	/* The clock's nanoseconds are random enough, and cost nothing more. */
	if ((thread->since * GOLDEN_RATIO >> 32) % odds)
		return;
	event = (struct wait_event){ .on = thread->on, .since = thread->since, .type = WAIT_BEGAN };
	describe(&event.thread, task, thread);
	thread->odds = send_with_stack(context, &event) ? odds : 0;
}

static __always_inline void switch_out(__u64 *arguments, struct thread *thread, __u64 now)
{
	struct task_struct *task = (void *)arguments[1];
	__u32 state = (bool)arguments[0] ? 0 : task_state(task) & ~TASK_WAKING;
	__u64 id = thread->id;

	thread->left_cpu = thread->cpu = bpf_get_smp_processor_id();
	if (thread->on.kind == WAIT_NONE && counts_on(thread, thread->cpu))
		thread->ran_ns += time_in_state(thread, now);
	if (state & TASK_DEAD) {
		hand_in_all(task, thread);
		if (control.call_turn)
			forget_calls(thread);
		if (bpf_map_delete_elem(&threads, &id))
			thread->id = 0;
		return;
	}
	thread->on = state ? sleep_of(task, thread, state) : queue_of(task);
	thread->since = now;
	thread->woken = !!state;
	thread->displaced = !state && arguments[2] == control.tool;
	draw(arguments, task, thread);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	struct cpu_runs *runs = runs_of(bpf_get_smp_processor_id());
	struct thread *thread;
	__u64 now;

	if (control.stopped || !runs)
		return 0;
	now = bpf_ktime_get_ns();
	thread = thread_of(previous->pid);
	note_switch(runs, previous, thread, next, now);
	if (thread)
		switch_out(arguments, thread, now);
	thread = thread_of(next->pid);
	if (!thread)
		return 0;
	/* It is still asleep to us if it was woken just before it left its CPU. */
	if (!is_asleep(thread))
		thread->cpu = bpf_get_smp_processor_id();
	if (thread->on.kind != WAIT_NONE)
		end_wait(arguments, next, thread, now, false);
	if (is_queued(thread) && counts_on(thread, thread->cpu))
		note_delay(runs, next, thread, now);
	thread->on = (struct wait_on){ .kind = WAIT_NONE };
	thread->since = now;
	return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct thread *thread = control.stopped ? NULL : thread_of(task->pid);
	__u64 now;

	if (!thread || !is_asleep(thread))
		return 0;
	now = bpf_ktime_get_ns();
	end_wait(arguments, task, thread, now, true);
	thread->on = queue_of(task);
	thread->since = now;
	return 0;
}

static __always_inline int note_disk(struct bio *bio)
{
	struct thread *thread = this_thread();
	struct gendisk *disk = HAS_MEMBER(struct bio, bi_bdev) ?
				       BPF_CORE_READ(bio, bi_bdev, bd_disk) :
				       BPF_CORE_READ((struct bio___before_5_12 *)bio, bi_disk);

	if (thread) {
		thread->disk =
			BPF_CORE_READ(disk, major) << MINOR_BITS | BPF_CORE_READ(disk, first_minor);
		thread->submitted = true;
	}
	return 0;
}

SEC("raw_tp/block_bio_queue")
int on_bio(__u64 *arguments)
{
	return note_disk((void *)arguments[0]);
}

/* Before 5.11 the queue came first. The kernel refuses to attach this where it does not. */
SEC("raw_tp/block_bio_queue")
int on_queue_and_bio(__u64 *arguments)
{
	return note_disk((void *)arguments[1]);
}

#endif
