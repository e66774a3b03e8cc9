/* SPDX-License-Identifier: GPL-2.0 */
/* One measured call of a function, as a source hands it over. The BPF programs fill it in. */
#ifndef SOURCE_CALL_H
#define SOURCE_CALL_H

#include "source/wait.h"

/* The parts of a call's time in which its own code did not run. */
enum call_part {
	PART_PREEMPTED, /* in a run queue, behind other threads */
	PART_THROTTLED,
	PART_BLOCKED,
	PART_WAKING, /* from its wake-up until the idle CPU ran it */
	PART_FAULTS, /* with their waits for a disk, but not those for a lock */
	PART_INTERRUPTS,
	NR_CALL_PARTS,
};

/* The events that are read for each call. Those of level 1 follow the first two. */
enum {
	CALL_CYCLES,
	CALL_INSTRUCTIONS,
	CALL_FIRST_LEVEL_1,
	CALL_EVENTS = 10,
};

enum interrupt_class {
	INTERRUPT_DEVICE,
	INTERRUPT_SOFT,
	INTERRUPT_VECTOR, /* x86's timer and its interrupts between CPUs */
};

#define INTERRUPT_ID(class, number) ((class) << 24 | ((number)&0xffffff))
#define INTERRUPT_CLASS(id) ((id) >> 24)
#define INTERRUPT_NUMBER(id) ((id)&0xffffff)

#define CALL_RUNS 8

/* A stretch on one CPU. */
struct call_run {
	__u64 from;
	__u64 ns : 48, cpu : 16;
};

struct call_count {
	__u64 count;
	__u64 missed_ns; /* in which other events had the counter */
};

/* All of it includes the probes' own cost. */
struct timed_call {
	struct wait_thread thread;
	__u64 start, ns;
	__u64 part_ns[NR_CALL_PARTS];
	__u64 on_cpu_ns;
	__u64 sibling_ns; /* of that, while the core's other thread was busy */
	__u32 cpu;	  /* on which it ended */
	__u32 faults, major_faults, interrupts;
	__u32 nested;	  /* calls of the same function within it */
	__u32 inner_hits; /* of the probes */

	/* Behind most of each part. A thread that is not known has no name. */
	struct wait_thread preemptor, sibling;
	struct wait_on blocked_on;
	__u32 interrupt;
	__u32 idle_state; /* its number in cpuidle, plus 1 */

	__u32 nr_runs; /* beyond CALL_RUNS, each takes the last place */
	struct call_run runs[CALL_RUNS];

	__u32 unread; /* a bit for each count that is not to be used */
	struct call_count counts[CALL_EVENTS];
};

/* How the end of a call is seen. */
enum call_ending {
	END_AT_EXITS,	     /* by probes on the instructions that leave the function */
	END_BY_RETURN_PROBE, /* by the kernel, which replaces the return address */
	END_AT_PROBE,	     /* at another place altogether, in the same thread */
};

#endif
