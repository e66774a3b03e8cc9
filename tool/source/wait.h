/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What threads wait for, as a source hands it over. The BPF programs fill in these very structs.
 *
 * Totals say how long threads waited. Snapshots, taken many times a second, show who was waiting
 * for whom. Events tell more of single waits: their stacks, and who ended them.
 */
#ifndef SOURCE_WAIT_H
#define SOURCE_WAIT_H

#include <linux/types.h>
#include <stdbool.h>

#define WAIT_NAME_SIZE 16

enum wait_kind {
	WAIT_FUTEX,
	WAIT_MUTEX,
	WAIT_RWSEM,
	WAIT_SPINLOCK, /* the last of the locks */
	WAIT_DISK,
	WAIT_NETWORK,
	WAIT_PIPE,
	WAIT_TIMER,
	WAIT_RUN_QUEUE,
	WAIT_THROTTLED,
	WAIT_OTHER,
	NR_WAIT_KINDS,
	WAIT_NONE = NR_WAIT_KINDS, /* the thread runs */
};

enum wait_trait {
	WAIT_FOR_WORK = 1 << 0,		/* the thread has nothing to do */
	WAIT_PERHAPS_FOR_WORK = 1 << 1, /* that depends on how busy it is otherwise */
	WAIT_SHARED = 1 << 2,		/* a futex that other processes may map */
	WAIT_OWNER_IN_WORD = 1 << 3,	/* a robust or priority-inheriting futex */
	WAIT_MMAP_LOCK = 1 << 4,
	WAIT_NO_OWNER = 1 << 5,	 /* a kernel lock whose struct names none that we can read */
	WAIT_FILE_LOCK = 1 << 6, /* WAIT_OTHER; the object is the address of its inode's i_rwsem */
};

struct wait_on {
	__u64 object; /* a lock's address, or a disk's number as the kernel has it; else 0 */
	__u32 kind;
	__u32 traits;
};

/* The names are other people's text, and always end in a zero. */
struct wait_thread {
	__u32 pid, tid;
	char process[WAIT_NAME_SIZE], name[WAIT_NAME_SIZE];
};

/* Of one of the target's threads, on one thing, in part of the run. */
struct wait_total {
	struct wait_thread thread;
	struct wait_on on;
	__u64 ns, worst_ns;
	__u64 ended;  /* how many of these waits */
	__u64 ran_ns; /* the thread's time on a CPU that no other total has */
};

/* One wait of a thread that was ready to run. */
struct run_delay {
	struct wait_thread thread;
	struct wait_thread by; /* who had the CPU; without a name if nobody did */
	__u64 since, ns;
	__u32 cpu;
	__u32 kind; /* WAIT_RUN_QUEUE or WAIT_THROTTLED */
};

enum thread_flag {
	THREAD_TARGET = 1 << 0,
	THREAD_OURS = 1 << 1,
	THREAD_OWNER_GONE = 1 << 2, /* the thread that holds its lock has exited */
};

/*
 * A thread in a snapshot. One that waits for work may be left out, and one that had to make way
 * for the snapshot counts as running.
 */
struct thread_state {
	struct wait_thread thread;
	struct wait_on on;
	__u64 since;	 /* with the tid, this tells one wait from another */
	__u32 inner_tid; /* in its own PID namespace */
	__u32 owner;	 /* the tid that its lock names, or 0 */
	__u32 cpu;
	__u32 flags;
};

enum wait_event_type {
	WAIT_BEGAN, /* drawn at random, with its stack */
	WAIT_LASTS, /* the stack of a thread that a snapshot found off its CPU */
	WAIT_ENDED, /* one that was drawn, or in a snapshot */
	/* The lock, for the first time since a snapshot; with the releaser's stack. */
	WAIT_RELEASED,
	WAIT_RAN,   /* the stack of a running thread that others wait for */
	WAIT_SPUN,  /* for @ns, which no total has; perhaps with the stack */
	WAIT_TAKEN, /* a spinlock, with the stack; WAIT_RELEASED may follow, with only the hold's
		       @ns */
};

struct wait_event {
	struct wait_thread thread;
	struct wait_on on;
	__u64 since;
	__u64 ns;
	__u32 type;
	__u32 waker;  /* WAIT_ENDED: 0 for an interrupt, or if not known */
	__u32 odds;   /* WAIT_ENDED: its stack stands for this many waits; 0 without one */
	__u32 own_ns; /* WAIT_SPUN: of that, this one spin's */
};

static inline bool wait_is_lock(const struct wait_on *on)
{
	return (on->kind <= WAIT_SPINLOCK && !(on->traits & WAIT_FOR_WORK)) ||
	       on->traits & WAIT_FILE_LOCK;
}

#endif
