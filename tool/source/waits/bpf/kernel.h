/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of the kernel's structs that the programs read. libbpf finds their real offsets at
 * load time. A suffix after "___" marks another kernel's variant of a struct.
 */
#ifndef SOURCE_WAITS_BPF_KERNEL_H
#define SOURCE_WAITS_BPF_KERNEL_H

#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define PF_KTHREAD 0x200000
#define MAX_RT_PRIO 100
#define THREAD_SIZE (16 << 10) /* at least */
#define MINOR_BITS 20

#define LCB_F_SPIN 0x1
#define LCB_F_READ 0x2
#define LCB_F_WRITE 0x4
#define LCB_F_RT 0x8
#define LCB_F_PERCPU 0x10
#define LCB_F_MUTEX 0x20
#define OWNER_FLAGS 7ULL
#define RWSEM_READER_OWNED 0x1
#define RWSEM_WRITER_OR_WAITERS 0x3

#define S_IFMT 0170000
#define S_IFIFO 0010000
#define S_IFBLK 0060000
#define S_IFSOCK 0140000
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16

enum cgroup_subsys_id {
	perf_event_cgrp_id
};

enum bpf_func_id___local {
	BPF_FUNC_task_pt_regs___local
};

typedef struct {
	long counter;
} atomic_long_t;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next, *prev;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct mutex {
	atomic_long_t owner;
};

struct rw_semaphore {
	atomic_long_t count, owner;
	struct list_head wait_list;
};

struct mm_struct {
	struct rw_semaphore mmap_lock;
	struct task_struct *owner;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct thread_info {
	unsigned long flags;
	__u32 status, cpu;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state, flags;
	void *stack;
	int on_cpu, prio, exit_state, pid;
	struct sched_entity se;
	unsigned int in_iowait : 1;
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	char comm[16];
	struct files_struct *files;
	struct css_set *cgroups;
};

struct task_struct___before_5_14 {
	long state;
};

struct task_struct___before_5_16 {
	unsigned int cpu;
};

struct super_block {
	__u32 s_dev;
};

struct address_space {
	struct inode *host;
};

struct inode {
	unsigned short i_mode;
	__u32 i_rdev;
	struct super_block *i_sb;
	struct rw_semaphore i_rwsem;
	struct hlist_head i_dentry;
	struct address_space i_data;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
	struct hlist_node d_alias;
};

struct dentry___in_union {
	union {
		struct hlist_node d_alias;
	} d_u;
};

struct file {
	struct inode *f_inode;
	void *private_data;
};

struct sock_common {
	unsigned short skc_family;
};

struct sock {
	struct sock_common __sk_common;
	__u32 sk_max_ack_backlog;
};

struct socket {
	struct sock *sk;
};

struct gendisk {
	int major, first_minor;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct bio {
	struct block_device *bi_bdev;
};

struct bio___before_5_12 {
	struct gendisk *bi_disk;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#ifdef __TARGET_ARCH_arm64
struct pt_regs {
	__u64 regs[31], sp, pc, orig_x0;
	__s32 syscallno;
};

#define REG_CALL syscallno
#define REG_ARGUMENT_1 orig_x0
#define REG_ARGUMENT_2 regs[1]
#define REG_ARGUMENT_3 regs[2]
#define REG_IP pc
#define REG_FP regs[29]
#define READ_LINK_REGISTER(from) BPF_CORE_READ(from, regs[30])
#define IS_32_BIT(task) ((task)->thread_info.flags & 1 << 22)
#else
struct pt_regs {
	unsigned long bp, dx, si, di, orig_ax, ip, sp;
};

#define REG_CALL orig_ax
#define REG_ARGUMENT_1 di
#define REG_ARGUMENT_2 si
#define REG_ARGUMENT_3 dx
#define REG_IP ip
#define REG_FP bp
#define READ_LINK_REGISTER(from) 0
#define IS_32_BIT(task) ((task)->thread_info.status & 0x2)
#endif

#pragma clang attribute pop

#define OFFSET_OF(type, member) \
	__builtin_preserve_field_info(((type *)0)->member, BPF_FIELD_BYTE_OFFSET)
#define HAS_MEMBER(type, member) bpf_core_field_exists(((type *)0)->member)

#endif
