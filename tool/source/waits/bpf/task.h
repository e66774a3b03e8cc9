/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a task: its ids, its names, and what it sleeps on. */
#ifndef SOURCE_WAITS_BPF_TASK_H
#define SOURCE_WAITS_BPF_TASK_H

#include "source/waits/bpf/state.h"

#define MAX_WAITERS_WALKED 32

static __always_inline __u64 read_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)address);
	return word;
}

static __always_inline __u32 task_state(struct task_struct *task)
{
	return HAS_MEMBER(struct task_struct, __state) ?
		       task->__state :
		       ((struct task_struct___before_5_14 *)task)->state;
}

static __always_inline __u32 task_cpu(struct task_struct *task)
{
	return HAS_MEMBER(struct task_struct___before_5_16, cpu) ?
		       ((struct task_struct___before_5_16 *)task)->cpu :
		       task->thread_info.cpu;
}

static __always_inline bool is_on_stack(struct task_struct *task, __u64 address)
{
	__u64 bottom = (__u64)BPF_CORE_READ(task, stack);

	return address >= bottom && address < bottom + THREAD_SIZE;
}

static __always_inline bool has_task_helpers(void)
{
	return bpf_core_enum_value_exists(enum bpf_func_id___local, BPF_FUNC_task_pt_regs___local);
}

static __always_inline struct task_struct *current_task(void)
{
	return has_task_helpers() ? bpf_get_current_task_btf() : (void *)bpf_get_current_task();
}

/* Where the kernel saved the registers of user mode. */
static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	if (has_task_helpers())
		return (struct pt_regs *)bpf_task_pt_regs(task);
	return (void *)((__u64)BPF_CORE_READ(task, stack) + THREAD_SIZE -
			bpf_core_type_size(struct pt_regs));
}

/* A plain load, which the helper's pointer allows, costs a fiftieth of a probe. */
#define REGISTER(regs, name) (has_task_helpers() ? (regs)->name : BPF_CORE_READ(regs, name))

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
	return (void *)((__u64)pid + OFFSET_OF(struct pid, numbers) +
			(__u64)level * bpf_core_type_size(struct upid));
}

/* In the tool's PID namespace; 0 outside it. */
static __always_inline __u32 task_number(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, control.pid_level);

	if (BPF_CORE_READ(pid, level) < control.pid_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != control.pid_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline void copy_name(char *to, const char *from)
{
	((__u64 *)to)[0] = ((const __u64 *)from)[0];
	((__u64 *)to)[1] = ((const __u64 *)from)[1];
	to[WAIT_NAME_SIZE - 1] = '\0';
}

static __always_inline void describe(struct wait_thread *to, struct task_struct *task,
				     const struct thread *thread)
{
	to->pid = thread->pid;
	to->tid = thread->tid;
	copy_name(to->process, task->group_leader->comm);
	copy_name(to->name, task->comm);
}

static __always_inline void describe_current(struct wait_thread *to, const struct thread *thread)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	to->pid = thread->pid;
	to->tid = thread->tid;
	BPF_CORE_READ_STR_INTO(&to->process, task, group_leader, comm);
	bpf_get_current_comm(to->name, sizeof(to->name));
}

static __always_inline bool is_throttled(struct task_struct *task)
{
	return HAS_MEMBER(struct cfs_rq, throttle_count) && task->prio >= MAX_RT_PRIO &&
	       task->se.cfs_rq->throttle_count > 0;
}

static __always_inline struct wait_on queue_of(struct task_struct *task)
{
	return (struct wait_on){ .kind = is_throttled(task) ? WAIT_THROTTLED : WAIT_RUN_QUEUE };
}

static __always_inline bool is_user_task(struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD);
}

static __always_inline enum call_class call_of(struct task_struct *task, struct pt_regs *regs)
{
	long number = REGISTER(regs, REG_CALL);

	if (number < 0)
		return CALL_NONE;
	return number >= NR_CALLS || IS_32_BIT(task) ?
		       CALL_IDLE :
		       control.call_classes[number & (NR_CALLS - 1)];
}

static __always_inline struct file *file_of(struct task_struct *task, struct pt_regs *regs)
{
	__u32 fd = REGISTER(regs, REG_ARGUMENT_1);
	struct fdtable *table = task->files->fdt;

	return fd < table->max_fds ?
		       (void *)read_word((__u64)BPF_CORE_READ(table, fd) + fd * sizeof(__u64)) :
		       NULL;
}

/* An accepted TCP socket inherits its listener's backlog. */
static __always_inline enum file_class class_of(struct file *file)
{
	__u32 type = BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT, family;
	struct socket *socket;
	struct sock *sock;

	if (type != S_IFSOCK)
		return type == S_IFIFO ? FILE_PIPE : FILE_OTHER;
	socket = BPF_CORE_READ(file, private_data);
	sock = BPF_CORE_READ(socket, sk);
	family = BPF_CORE_READ(sock, __sk_common.skc_family);
	if (family == AF_INET || family == AF_INET6)
		return BPF_CORE_READ(sock, sk_max_ack_backlog) ? FILE_SERVER_SOCKET : FILE_SOCKET;
	return family == AF_NETLINK ? FILE_OTHER : FILE_SOCKET;
}

/* Between short waits, a descriptor is taken to be what it last was. */
static __always_inline enum file_class recent_class_of(struct task_struct *task,
						       struct thread *thread, struct pt_regs *regs,
						       enum call_class call)
{
	__u32 file_call = REGISTER(regs, REG_ARGUMENT_1) << 8 | call;

	if (file_call != thread->file_call)
		thread->file_class = class_of(file_of(task, regs));
	thread->file_call = file_call;
	return thread->file_class;
}

static __always_inline __u32 device_of(struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFBLK ?
		       BPF_CORE_READ(inode, i_rdev) :
		       BPF_CORE_READ(inode, i_sb, s_dev);
}

static __always_inline __u64 mmap_lock_of(struct task_struct *task)
{
	return (__u64)BPF_CORE_READ(task, mm) + OFFSET_OF(struct mm_struct, mmap_lock);
}

VERIFIED_ONCE int list_reaches_stack(__u64 head, __u64 bottom)
{
	__u64 waiter = head;

	for (int i = 0; i < MAX_WAITERS_WALKED; i++) {
		waiter = read_word(waiter + OFFSET_OF(struct list_head, prev));
		if (waiter == head)
			return false;
		if (waiter - bottom < THREAD_SIZE)
			return true;
	}
	return false;
}

/* For when no tracepoint has told us. A waiter's entry in the lock's list lies on its stack. */
static __always_inline bool waits_for_mmap_lock(struct task_struct *task)
{
	return HAS_MEMBER(struct rw_semaphore, wait_list) &&
	       list_reaches_stack(mmap_lock_of(task) + OFFSET_OF(struct rw_semaphore, wait_list),
				  (__u64)BPF_CORE_READ(task, stack));
}

static __always_inline struct wait_on kernel_lock_of(struct task_struct *task, struct wait_on lock)
{
	__u64 own = mmap_lock_of(task);

	/* On PREEMPT_RT, the wait may be for a mutex inside it. */
	if (lock.object - own < bpf_core_type_size(struct rw_semaphore))
		return (struct wait_on){ own, WAIT_RWSEM, lock.traits | WAIT_MMAP_LOCK };
	return lock;
}

static __always_inline struct wait_on sleep_in_call(struct task_struct *task, struct thread *thread,
						    struct pt_regs *regs, enum call_class call)
{
	if (call == CALL_READ || call == CALL_WRITE)
		return wait_on_file(call, recent_class_of(task, thread, regs, call));
	if (call == CALL_FILE_LOCK) {
		struct file *file = file_of(task, regs);

		return (struct wait_on){ (__u64)BPF_CORE_READ(file, f_inode) +
						 OFFSET_OF(struct inode, i_rwsem),
					 WAIT_OTHER, WAIT_FILE_LOCK };
	}
	if (call == CALL_ASYNC_IO && thread->submitted)
		return (struct wait_on){ thread->disk, WAIT_DISK, 0 };
	return wait_on_call(call);
}

/* For a task that sleeps in @state. */
static __always_inline struct wait_on sleep_of(struct task_struct *task, struct thread *thread,
					       __u32 state)
{
	struct pt_regs *regs = user_registers(task);
	bool user = is_user_task(task), light = state & TASK_INTERRUPTIBLE;
	enum call_class call = user ? call_of(task, regs) : CALL_IDLE;

	if (call == CALL_FUTEX && light)
		return wait_on_futex(REGISTER(regs, REG_ARGUMENT_1), REGISTER(regs, REG_ARGUMENT_2),
				     REGISTER(regs, REG_ARGUMENT_3));
	if (thread->lock.object)
		return kernel_lock_of(task, thread->lock);
	/* io_uring calls any pending request I/O, even one on an idle socket. */
	if (BPF_CORE_READ_BITFIELD(task, in_iowait) && call != CALL_ASYNC_IO) {
		bool by_file = !thread->disk && (call == CALL_READ || call == CALL_WRITE);

		return (struct wait_on){ by_file ? device_of(file_of(task, regs)) : thread->disk,
					 WAIT_DISK, 0 };
	}
	if (light && user)
		return sleep_in_call(task, thread, regs, call);
	/* Some drivers' threads idle in state D. */
	if (!user || !(state & TASK_UNINTERRUPTIBLE) || state & TASK_NOLOAD)
		return (struct wait_on){ 0, WAIT_OTHER, WAIT_FOR_WORK };
	if (waits_for_mmap_lock(task))
		return (struct wait_on){ mmap_lock_of(task), WAIT_RWSEM, WAIT_MMAP_LOCK };
	return (struct wait_on){ 0, WAIT_OTHER, 0 };
}

#endif
