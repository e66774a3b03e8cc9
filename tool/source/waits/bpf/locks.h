/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's own locks. These tracepoints fire inside every contended spinlock, those of BPF's
 * maps among them. So they only look things up, and never take a lock by adding to a map.
 */
#ifndef SOURCE_WAITS_BPF_LOCKS_H
#define SOURCE_WAITS_BPF_LOCKS_H

#include "source/waits/bpf/task.h"

/* The kernel skips a program that an interrupt finds running, so an end can be missed. */
#define STALE_SPIN_NS 100000000

static __always_inline struct wait_on sleeping_lock(__u64 address, __u32 flags)
{
	bool is_rwsem = flags & (LCB_F_READ | LCB_F_WRITE);
	bool has_owner = (is_rwsem || flags & LCB_F_MUTEX) && !(flags & (LCB_F_RT | LCB_F_PERCPU));

	return (struct wait_on){ address, is_rwsem ? WAIT_RWSEM : WAIT_MUTEX,
				 has_owner ? 0 : WAIT_NO_OWNER };
}

SEC("raw_tp/contention_begin")
int on_contention(__u64 *arguments)
{
	__u32 flags = arguments[1];
	struct spin *spin = this_spin();
	struct thread *thread;
	__u64 now;

	if (!(flags & LCB_F_SPIN) || flags & LCB_F_MUTEX) {
		thread = this_thread();
		if (thread)
			thread->lock = sleeping_lock(arguments[0], flags);
		return 0;
	}
	/* Of nested ones, the outermost counts. */
	now = bpf_ktime_get_ns();
	if (spin &&
	    (!spin->lock || spin->lock == arguments[0] || now - spin->since > STALE_SPIN_NS)) {
		spin->lock = arguments[0];
		spin->since = now;
	}
	return 0;
}

/*
 * Short spins add up until one of them is reported for all, which is fair to each lock on average.
 */
static __always_inline void end_spin(void *context, struct spin *spin, __u64 now)
{
	struct wait_event event = { .on = { spin->lock, WAIT_SPINLOCK, 0 },
				    .since = spin->since,
				    .type = WAIT_SPUN };
	__u64 ns = now - spin->since;
	struct thread *thread;

	spin->owed_ns += ns;
	if (spin->owed_ns < control.spin_quantum_ns)
		return;
	event.ns = spin->owed_ns;
	event.own_ns = ns < ~0U ? ns : ~0U;
	spin->owed_ns = 0;
	thread = this_thread();
	if (!thread || !counts_on(thread, bpf_get_smp_processor_id()))
		return;
	describe_current(&event.thread, thread);
	if (!send_with_stack(context, &event))
		send(context, &event);
}

/*
 * A spinlock names no owner. But one that gets it after spinning holds it until the next in the
 * queue does. The tool asks for one such hold at each snapshot. The lock itself guards the control
 * here.
 */
static __always_inline void time_hold(void *context, const struct spin *spin, __u64 now)
{
	struct wait_event event = { .on = { spin->lock, WAIT_SPINLOCK, 0 }, .type = WAIT_TAKEN };
	struct thread *thread = this_thread();

	if (control.taken_at) {
		event.type = WAIT_RELEASED;
		event.ns = now - control.taken_at;
		control.spinlock = 0;
		if (spin->since < control.taken_at)
			send(context, &event);
	} else if (thread) {
		describe_current(&event.thread, thread);
		bpf_perf_event_output(context, &stacks, BPF_F_CURRENT_CPU, &event, sizeof(event));
		control.taken_at = bpf_ktime_get_ns();
	}
}

SEC("raw_tp/contention_end")
int on_contention_end(__u64 *arguments)
{
	struct spin *spin = this_spin();
	struct thread *thread;

	if (spin && spin->lock == arguments[0]) {
		__u64 now = bpf_ktime_get_ns();

		end_spin(arguments, spin, now);
		if (spin->lock == control.spinlock)
			time_hold(arguments, spin, now);
		spin->lock = 0;
		return 0;
	}
	thread = this_thread();
	if (thread && thread->lock.object == arguments[0])
		thread->lock.object = 0;
	return 0;
}

static __always_inline struct dentry *dentry_of(struct inode *inode)
{
	__u64 alias = (__u64)BPF_CORE_READ(inode, i_dentry.first);

	return (void *)(alias - (HAS_MEMBER(struct dentry___in_union, d_u) ?
					 OFFSET_OF(struct dentry___in_union, d_u) :
					 OFFSET_OF(struct dentry, d_alias)));
}

/* The tool runs this for an rwsem's address. Both of its usual homes point back to themselves. */
SEC("raw_tp")
int name_lock(__u64 *arguments)
{
	struct inode *inode = (void *)(arguments[0] - OFFSET_OF(struct inode, i_rwsem));
	struct mm_struct *mm = (void *)(arguments[0] - OFFSET_OF(struct mm_struct, mmap_lock));
	struct dentry *dentry;

	control.lock_home = HOME_UNKNOWN;
	control.lock_name[0] = '\0';
	if (HAS_MEMBER(struct mm_struct, owner) && BPF_CORE_READ(mm, owner, mm) == mm)
		control.lock_home = HOME_MM;
	if (BPF_CORE_READ(inode, i_data.host) != inode)
		return 0;
	control.lock_home = HOME_INODE;
	dentry = dentry_of(inode);
	bpf_probe_read_kernel_str(control.lock_name, sizeof(control.lock_name),
				  BPF_CORE_READ(dentry, d_name.name));
	return 0;
}

#endif
