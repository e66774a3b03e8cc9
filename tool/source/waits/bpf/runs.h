/* SPDX-License-Identifier: GPL-2.0 */
/* Remembers who has had each CPU, to tell who kept a thread from it. */
#ifndef SOURCE_WAITS_BPF_RUNS_H
#define SOURCE_WAITS_BPF_RUNS_H

#include "source/waits/bpf/task.h"

#define SHORT_RUN_BITS 14
/* No idle state takes this long to leave. The thread was in another CPU's queue meanwhile. */
#define LONGEST_WAKE_NS 2000000

/* The tool sizes this. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct cpu_runs);
} cpu_runs SEC(".maps");

static __always_inline struct cpu_runs *runs_of(__u32 cpu)
{
	return bpf_map_lookup_elem(&cpu_runs, &cpu);
}

/* Each class is of runs four times as long as those of the one before. */
static __always_inline __u32 class_of_run(__u64 ns)
{
	__u32 class = 0;

	ns >>= SHORT_RUN_BITS;
	if (ns >= 1 << 6) {
		class = 4;
		ns >>= 8;
	}
	if (ns >= 1 << 2) {
		class += 2;
		ns >>= 4;
	}
	return (class + !!ns) & (RUN_CLASSES - 1);
}

/* @thread is @previous's, or NULL. */
static __always_inline void note_switch(struct cpu_runs *runs, struct task_struct *previous,
					const struct thread *thread, struct task_struct *next,
					__u64 now)
{
	if (runs->task && now > runs->since) {
		struct past_run *run = &runs->latest[class_of_run(now - runs->since)];

		run->from = runs->since;
		run->to = now;
		run->thread.pid = thread ? thread->pid : 0;
		run->thread.tid = thread ? thread->tid : 0;
		copy_name(run->thread.process, previous->group_leader->comm);
		copy_name(run->thread.name, previous->comm);
		runs->busy_ns += now - runs->since;
	}
	runs->was_idle = !runs->task;
	runs->since = now;
	runs->task = next->pid ? (__u64)next : 0;
}

static __always_inline __u64 busy_time(const struct cpu_runs *runs, __u64 now)
{
	return runs->busy_ns + (runs->task && now > runs->since ? now - runs->since : 0);
}

static __always_inline __u64 overlap(__u64 from, __u64 to, __u64 since)
{
	from = from > since ? from : since;
	return to > from ? to - from : 0;
}

/* How find_longest_run() answers. A switch in the middle of a probe's program may cost a name. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct wait_thread);
} culprits SEC(".maps");

static __always_inline struct wait_thread *this_culprit(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&culprits, &key);
}

static __always_inline void describe_runner(struct wait_thread *to, struct task_struct *task)
{
	const struct thread *thread = thread_of(BPF_CORE_READ(task, pid));

	to->pid = thread ? thread->pid : 0;
	to->tid = thread ? thread->tid : 0;
	BPF_CORE_READ_STR_INTO(&to->process, task, group_leader, comm);
	BPF_CORE_READ_STR_INTO(&to->name, task, comm);
}

/*
 * Sets this_culprit() to who had the longest run on @cpu between @since and @now, or one that was
 * at least a quarter as long. Returns whether there was any.
 */
VERIFIED_ONCE int find_longest_run(__u32 cpu, __u64 since, __u64 now)
{
	struct wait_thread *culprit = this_culprit();
	struct cpu_runs *runs = runs_of(cpu);
	__u64 longest = 0;

	if (!runs || !culprit)
		return false;
	culprit->name[0] = '\0';
	for (int i = 0; i < RUN_CLASSES; i++) {
		__u64 ns = overlap(runs->latest[i].from, runs->latest[i].to, since);

		if (ns > longest) {
			longest = ns;
			*culprit = runs->latest[i].thread;
		}
	}
	if (!runs->task || overlap(runs->since, now, since) <= longest)
		return !!longest;
	describe_runner(culprit, (void *)runs->task);
	return true;
}

/*
 * For a thread that has just got this CPU, and had last run on @earlier_cpu. Returns false if it
 * waited for nothing but this CPU's leaving its idle state.
 */
static __always_inline bool find_culprit(__u32 earlier_cpu, __u32 woken, __u64 since, __u64 now)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_runs *runs = runs_of(cpu);
	struct wait_thread *culprit = this_culprit();

	if (!runs || !culprit)
		return false;
	culprit->name[0] = '\0';
	if (woken && runs->was_idle && now - since < LONGEST_WAKE_NS)
		return false;
	return find_longest_run(runs->was_idle || !woken ? earlier_cpu : cpu, since, now) || !woken;
}

/* For a thread whose wait in a run queue has just ended. Those behind the tool do not count. */
static __always_inline void note_delay(struct cpu_runs *runs, struct task_struct *task,
				       const struct thread *thread, __u64 now)
{
	struct wait_thread *culprit;

	if (now - thread->since <= runs->worst.ns || now < thread->since || thread->displaced)
		return;
	culprit = this_culprit();
	find_culprit(thread->left_cpu, thread->woken, thread->since, now);
	if (!culprit || (culprit->name[0] && culprit->pid == control.tool_pid))
		return;
	describe(&runs->worst.thread, task, thread);
	runs->worst.by = *culprit;
	runs->worst.since = thread->since;
	runs->worst.ns = now - thread->since;
	runs->worst.cpu = thread->cpu;
	runs->worst.kind = thread->on.kind;
}

#endif
