/* SPDX-License-Identifier: GPL-2.0 */
/* Begins to track a thread, and works out whether it belongs to the target. */
#ifndef SOURCE_WAITS_BPF_ADMIT_H
#define SOURCE_WAITS_BPF_ADMIT_H

#include "source/waits/bpf/task.h"

#define MAX_ANCESTORS 32
#define FIRST_TYPICAL_NS 1000000

VERIFIED_ONCE int leader_number(__u64 leader)
{
	return (int)task_number((void *)leader);
}

VERIFIED_ONCE int leader_descends_from_target(__u64 address)
{
	struct task_struct *leader = (void *)address;

	for (int i = 0; i < MAX_ANCESTORS; i++) {
		__u32 pid = leader_number((__u64)leader);

		if (pid == control.pid || !pid)
			return !!pid;
		leader = BPF_CORE_READ(leader, real_parent, group_leader);
	}
	return false;
}

static __always_inline bool descends_from_target(struct task_struct *task)
{
	return leader_descends_from_target((__u64)BPF_CORE_READ(task, group_leader));
}

static __always_inline struct cgroup *cgroup_of(struct task_struct *task)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *state;

	if (!control.cgroup_is_perf ||
	    !bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id))
		return BPF_CORE_READ(set, dfl_cgrp);
	state = (void *)read_word(
		(__u64)set + OFFSET_OF(struct css_set, subsys) +
		sizeof(__u64) * bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id));
	return BPF_CORE_READ(state, cgroup);
}

VERIFIED_ONCE int is_in_target(__u64 address)
{
	struct cgroup *cgroup = (void *)address;

	for (int i = 0; i < MAX_ANCESTORS && cgroup; i++) {
		if (BPF_CORE_READ(cgroup, kn, id) == control.cgroup)
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

static __always_inline bool is_tool(struct task_struct *task)
{
	return (__u64)BPF_CORE_READ(task, group_leader) == control.tool;
}

/* A thread can move to another cgroup at any time. */
static __always_inline void follow_cgroup(struct task_struct *task, struct thread *thread)
{
	struct cgroup *cgroup = control.cgroup ? cgroup_of(task) : NULL;

	if ((__u64)cgroup != thread->cgroup)
		thread->target = is_in_target((__u64)cgroup) && !is_tool(task);
	thread->cgroup = (__u64)cgroup;
}

/* @thread has its state. A full table is counted, and the thread is then not seen at all. */
static __always_inline void admit(struct task_struct *task, struct thread *thread)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *inner = upid_at(pid, BPF_CORE_READ(pid, level));
	__u64 id = thread->id = task->pid;
	struct thread *slot = slot_of(id);

	thread->tid = task_number(task);
	if (!thread->tid || !slot)
		return;
	thread->pid = task_number(BPF_CORE_READ(task, group_leader));
	thread->inner_tid = BPF_CORE_READ(inner, nr);
	thread->since = bpf_ktime_get_ns();
	thread->left_cpu = thread->cpu = task_cpu(task);
	thread->woken = true;
	thread->typical_ns = FIRST_TYPICAL_NS;
	follow_cgroup(task, thread);
	/* Two threads that start at once have ids too close to meet in a slot. */
	if (!slot->id || slot->id == id)
		*slot = *thread;
	else if (bpf_map_update_elem(&threads, &id, thread, BPF_ANY))
		__sync_fetch_and_add(&control.untracked_threads, 1);
}

SEC("raw_tp")
int meet_tool(void *context __attribute__((unused)))
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, BPF_CORE_READ(pid, level));

	control.tool = (__u64)BPF_CORE_READ(task, group_leader);
	control.pid_level = BPF_CORE_READ(pid, level);
	control.pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
	control.tool_pid = task_number((void *)control.tool);
	return 0;
}

/* A child of the target stays in it when its parent has gone. */
SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
	struct task_struct *child = (void *)arguments[1];
	struct thread *parent = this_thread();
	struct thread thread = { .on.kind = WAIT_RUN_QUEUE };

	thread.target = !is_tool(child) &&
			(!control.pid || (parent ? parent->target : descends_from_target(child)));
	admit(child, &thread);
	return 0;
}

#endif
