/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The iterator over all threads that the tool reads for each snapshot. Its first pass admits them.
 */
#ifndef SOURCE_WAITS_BPF_SNAPSHOT_H
#define SOURCE_WAITS_BPF_SNAPSHOT_H

#include "source/waits/bpf/admit.h"
#include "source/waits/bpf/runs.h"
#include "source/waits/bpf/totals.h"

/* A wait that a snapshot finds to be this old is sure to get a stack, within the budget. */
#define LASTING_NS 5000000

/* Only the tool's one thread runs the iterator, and BPF's stack is too small for this. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct entry_stack);
} scratch SEC(".maps");

/* If it changes state meanwhile, its next switch puts that right. */
static __noinline void admit_as_found(struct task_struct *task)
{
	struct thread thread = { .on.kind = WAIT_NONE };
	__u32 state = task_state(task) & ~TASK_WAKING;

	if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) /* its size varies */
		thread.on = state ? sleep_of(task, &thread, state) : queue_of(task);
	thread.target = !is_tool(task) && (!control.pid || descends_from_target(task));
	admit(task, &thread);
}

/* A CPU may not switch at all while we watch. */
static __always_inline void note_if_running(struct task_struct *task)
{
	struct cpu_runs *runs = runs_of(task_cpu(task));

	if (runs && !runs->since && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) {
		runs->since = bpf_ktime_get_ns();
		runs->task = (__u64)task;
	}
}

VERIFIED_ONCE int is_wanted(__u32 pid, __u32 inner_tid)
{
	for (int i = 0; i < NR_WANTED && control.wanted[i].inner_tid; i++)
		if (control.wanted[i].inner_tid == inner_tid &&
		    (!control.wanted[i].pid || control.wanted[i].pid == pid))
			return true;
	return false;
}

/* An rwsem that readers hold names one that may have left since. */
static __always_inline struct thread *owner_of(const struct wait_on *on)
{
	struct task_struct *task;
	__u64 owner;

	if (!on->object || on->traits & WAIT_NO_OWNER)
		return NULL;
	if (on->kind == WAIT_MUTEX && HAS_MEMBER(struct mutex, owner)) /* not on PREEMPT_RT */
		owner = read_word(on->object + OFFSET_OF(struct mutex, owner));
	else if (on->kind == WAIT_RWSEM && HAS_MEMBER(struct rw_semaphore, owner))
		owner = read_word(on->object + OFFSET_OF(struct rw_semaphore, owner));
	else
		return NULL;
	if (on->kind == WAIT_RWSEM && owner & RWSEM_READER_OWNED)
		return NULL;
	task = (void *)(owner & ~OWNER_FLAGS);
	return thread_of(BPF_CORE_READ(task, pid));
}

static __always_inline void fill_entry(struct entry *entry, struct task_struct *task,
				       struct thread *thread, __u64 now)
{
	struct thread_state *state = &entry->state;
	struct thread *owner = owner_of(&state->on);

	describe(&state->thread, task, thread);
	state->inner_tid = thread->inner_tid;
	state->cpu = task_cpu(task);
	state->flags = (counts_on(thread, state->cpu) ? THREAD_TARGET : 0) |
		       ((__u64)task == control.tool ? THREAD_OURS : 0);
	if (owner) {
		state->owner = owner->tid;
		owner->holder_until = now + HOLDER_NS;
	}
	if (state->on.kind == WAIT_RUN_QUEUE && is_throttled(task))
		thread->throttled = state->since;
	if (state->on.kind == WAIT_RUN_QUEUE && thread->throttled == state->since)
		state->on.kind = WAIT_THROTTLED;
	if (state->on.kind == WAIT_RUN_QUEUE && thread->displaced) {
		state->on.kind = WAIT_NONE;
		entry->flags |= ENTRY_OFF_CPU;
	}
	if (is_user_task(task) && HAS_MEMBER(struct rw_semaphore, count) &&
	    read_word(mmap_lock_of(task) + OFFSET_OF(struct rw_semaphore, count)) &
		    RWSEM_WRITER_OR_WAITERS)
		entry->flags |= ENTRY_MM_LOCKED;
}

static __always_inline bool lacks_stack(const struct thread *thread, __u64 since)
{
	return since + LASTING_NS <= control.snapshot_time && thread->has_stack != since;
}

/* The budget that this thread's stack would come out of; NULL if none is needed. */
static __always_inline __s32 *budget_for(const struct entry *entry, const struct thread *thread)
{
	const struct thread_state *state = &entry->state;

	if (entry->flags & ENTRY_OFF_CPU)
		return &control.lasting_left;
	if (state->on.kind == WAIT_NONE || thread->odds || !lacks_stack(thread, state->since))
		return NULL;
	if (entry->flags & ENTRY_HOLDER)
		return &control.lasting_left;
	if (!(state->flags & THREAD_TARGET) || !is_worth_a_stack(&state->on))
		return NULL;
	return state->on.traits & (WAIT_FOR_WORK | WAIT_PERHAPS_FOR_WORK) ? &control.idle_left :
									    &control.lasting_left;
}

static __always_inline long write_stack(struct seq_file *seq, struct task_struct *task)
{
	__u32 key = 0;
	struct entry_stack *stack = bpf_map_lookup_elem(&scratch, &key);
	struct pt_regs *regs = user_registers(task);
	long size;

	if (!stack)
		return -ENOENT;
	size = bpf_get_task_stack(task, stack->frames, sizeof(stack->frames), 0);
	stack->nr_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	stack->ip = is_user_task(task) ? BPF_CORE_READ(regs, REG_IP) : 0;
	stack->sp = BPF_CORE_READ(regs, sp);
	stack->fp = BPF_CORE_READ(regs, REG_FP);
	stack->lr = READ_LINK_REGISTER(regs);
	return bpf_seq_write(seq, stack, sizeof(*stack));
}

/* When the buffer is full the kernel calls again for the same task, so marks come last. */
static __always_inline void write_entry(struct seq_file *seq, struct task_struct *task,
					struct thread *thread)
{
	struct entry entry = { .state = { .since = thread->since, .on = thread->on } };
	__u64 now = control.snapshot_time;
	bool idle = entry.state.on.traits & WAIT_FOR_WORK;
	bool wants_stack = control.idle_left > 0 && is_worth_a_stack(&entry.state.on) &&
			   lacks_stack(thread, entry.state.since);
	__s32 *budget;

	if (is_wanted(thread->pid, thread->inner_tid))
		thread->holder_until = now + HOLDER_NS;
	if (thread->holder_until > now)
		entry.flags = ENTRY_HOLDER;
	if (idle && !entry.flags && !(thread->target && (control.stopped || wants_stack)))
		return;
	fill_entry(&entry, task, thread, now);
	budget = budget_for(&entry, thread);
	if (budget && *budget <= 0)
		budget = NULL;
	entry.flags |= budget ? ENTRY_HAS_STACK : 0;
	if (bpf_seq_write(seq, &entry, sizeof(entry)) || (budget && write_stack(seq, task)))
		return;
	if (budget)
		--*budget;
	if (!(entry.flags & ENTRY_OFF_CPU) &&
	    (budget || (thread->odds && lacks_stack(thread, entry.state.since))))
		thread->has_stack = entry.state.since;
	thread->seen = entry.state.since;
}

SEC("iter/task")
int snapshot(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread *thread;

	if (!task || task->exit_state)
		return 0;
	thread = thread_of(task->pid);
	if (!thread) {
		if (control.snapshot)
			return 0;
		note_if_running(task);
		admit_as_found(task);
		return 0;
	}
	follow_cgroup(task, thread);
	if (control.stopped)
		hand_in_all(task, thread);
	if (control.snapshot)
		write_entry(context->meta->seq, task, thread);
	return 0;
}

/* The tool runs this on the CPU of a holder, whose tid it gives, in an interrupt. */
SEC("raw_tp")
int sample_holder(__u64 *arguments)
{
	struct wait_event event = { .on.kind = WAIT_NONE, .type = WAIT_RAN };
	struct thread *thread = this_thread();

	if (!thread || thread->tid != arguments[0])
		return 0;
	describe_current(&event.thread, thread);
	bpf_perf_event_output(arguments, &stacks, BPF_F_CURRENT_CPU, &event, sizeof(event));
	return 0;
}

#endif
