/* SPDX-License-Identifier: GPL-2.0 */
/* What the tool and its BPF programs share, besides the structs of source/wait.h. */
#ifndef SOURCE_WAITS_CONTROL_H
#define SOURCE_WAITS_CONTROL_H

#include "source/call.h"
#include "source/waits/calls.h"

#define CONTROL_CPUS 8192
#define NR_WANTED 32
#define NR_RELEASED 64
#define KERNEL_FRAMES 32
#define LOCK_NAME_SIZE 64
#define RUN_CLASSES 8
#define CALL_RING_SIZE (8 << 20)
#define SHORTEST_DRAW_PERIOD 10000000ULL /* nanoseconds */

#define CACHE_LINE __attribute__((aligned(64)))

/* A thread that others wait for, by the id under which it knows itself. */
struct wanted {
	__u32 pid; /* 0 for any */
	__u32 inner_tid;
};

enum lock_home {
	HOME_UNKNOWN,
	HOME_MM,
	HOME_INODE,
};

/* The programs' only global. The tool maps it. */
struct control {
	/* The tool sets these before it attaches. */
	__u32 cpus[CONTROL_CPUS / 32];
	__u8 call_classes[NR_CALLS];
	__u64 cgroup;	      /* the target's id, or 0 */
	__u32 cgroup_is_perf; /* that is of the perf_event controller's hierarchy */
	__u32 pid;	      /* the target, or 0 */
	__u32 idle_stacks;
	__u64 spin_quantum_ns;
	__u32 ending, loops_to_entry, nr_call_events;

	/* meet_tool() sets these. */
	__u64 tool, pid_namespace;
	__u32 pid_level, tool_pid;

	/* The tool changes these as the run goes on. */
	__u32 stopped;
	__u32 side;	/* which table of totals takes them */
	__u32 snapshot; /* counts them, from 1 */
	__u64 snapshot_time;
	__u64 draw_period_ns; /* of waiting, for each stack */
	__u64 spinlock;	      /* whose next holder is wanted, or 0 */
	struct wanted wanted[NR_WANTED];
	/* 0 unless calls are timed: then only the waits within them count. It grows by one whenever
	 * the probes are removed. */
	__u32 call_turn;
	__u32 calibrating;	 /* the tool's own calls are timed */
	__u32 probes_everywhere; /* those in single processes give way */
	__u32 admits_calls;	 /* those that begin now are measured */
	__u64 urgent_ns;	 /* a call that takes longer wakes the tool */

	/* All CPUs write these, seldom, and without a lock: a lost update costs a stack at most. */
	__s32 stacks_left CACHE_LINE;  /* for the tracepoints, */
	__s32 lasting_left, idle_left; /* and for one snapshot */
	__u32 released[NR_RELEASED];   /* by a hash of the lock: the snapshot since which it was */
	__u32 calls_sleep;	       /* one has been seen to */
	__u64 taken_at;		       /* when control.spinlock was */
	__u64 lost_ns, untracked_threads; /* for lack of room; these are atomic */

	/* name_lock()'s answer. */
	__u32 lock_home;
	char lock_name[LOCK_NAME_SIZE];
};

struct past_run {
	struct wait_thread thread;
	__u64 from, to;
};

/* Its own CPU writes this. Others read it without a lock, which may cost a name. */
struct cpu_runs {
	__u64 task; /* that runs, or 0 while the CPU is idle */
	__u64 since;
	__u64 busy_ns;	  /* up to then */
	__u32 was_idle;	  /* before then */
	__u32 idle_state; /* the last one's number, plus 1 */
	__u32 sibling;	  /* the core's other CPU, plus 1; the tool sets it */
	__u32 interrupt;  /* the first of the last burst that found it idle */
	__u64 interrupts_from, interrupts_to;
	struct past_run latest[RUN_CLASSES]; /* of each class of length */
	struct run_delay worst;
} CACHE_LINE;

/* Of one CPU, since the programs were loaded. */
struct call_tally {
	__u64 hits; /* of any probe, by any process */
	__u64 begun, ended, abandoned;
	__u64 lost;
};

struct total_key {
	struct wait_on on;
	__u64 tid;
};

enum entry_flag {
	ENTRY_HOLDER = 1 << 0,	  /* others have been waiting for it */
	ENTRY_OFF_CPU = 1 << 1,	  /* though it counts as running */
	ENTRY_MM_LOCKED = 1 << 2, /* reading its memory would block */
	ENTRY_HAS_STACK = 1 << 3, /* a struct entry_stack follows */
};

/* What the iterator writes for a thread. */
struct entry {
	struct thread_state state;
	__u64 flags;
};

struct entry_stack {
	__u64 ip, sp, fp, lr; /* in user mode */
	__u64 nr_frames;
	__u64 frames[KERNEL_FRAMES];
};

#endif
