/* SPDX-License-Identifier: GPL-2.0 */
/* Samples, and what it takes to understand them, as every source hands them over. */
#ifndef SOURCE_RECORD_H
#define SOURCE_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include "source/call.h"

#define RECORD_MAX_CALLERS 127
#define NO_CPU (-1)
#define MAP_NO_DEVICE UINT64_MAX
#define LINE_SIZE 64
#define WATCHED_BYTES 4
#define LINE_WORDS (LINE_SIZE / WATCHED_BYTES)
#define ALL_WORDS ((1U << LINE_WORDS) - 1)

enum record_kind {
	RECORD_SAMPLE,
	RECORD_LOCK, /* the kernel has begun to wait for one */
	RECORD_MAP,
	RECORD_REMAP, /* the process's mappings have changed, and no record says how */
	RECORD_NAME,
	RECORD_EXEC,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SWITCH, /* this thread runs on the CPU from now on */
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_SNAPSHOT,
	RECORD_WAIT_TOTAL,
	RECORD_WAIT_EVENT, /* a sample too, if that has an ip */
	RECORD_CALL,
};

enum mem_kind {
	MEM_LOCAL_HITM,	 /* a load found the line modified by another core of its socket */
	MEM_REMOTE_HITM, /* or by one of another socket; but see sample.maybe_clean */
	MEM_STORE,	 /* any store */
	MEM_MISS,	 /* a load missed the core's own caches, for whatever reason */
	MEM_LOAD,	 /* any load */
	MEM_TIMED,	 /* a slow load, with its latency. The CPU times only some of them */
	MEM_WATCHED, /* a write to WATCHED_BYTES bytes, by the instruction before the sample's */
	NR_MEM_KINDS,
	/* These have no address. */
	MEM_CYCLES = NR_MEM_KINDS,
	MEM_STORE_STALLS, /* cycles in which the store buffer was full */
	NR_SAMPLE_KINDS,
};

/* A thread's registers in user mode, and a copy of the top of its stack. */
struct user_stack {
	uint64_t ip, sp, fp, lr; /* 0 if not known; only Arm has the last */
	uint64_t interrupted;	 /* where the kernel's own chain of user code starts, or 0 */
	const char *bytes;	 /* from sp up */
	size_t size;		 /* 0 if there is none of all this */
	bool lacks_fp;
};

struct sample {
	enum mem_kind mem; /* with BASIS_ACCESSES */
	int cpu;	   /* NO_CPU if not known */
	uint64_t ip;
	bool exact; /* the very instruction that caused the event */
	uint64_t address;
	uint64_t period;      /* how many events it stands for */
	uint64_t latency;     /* in cycles; 0 if not known */
	uint64_t data_source; /* perf's union perf_mem_data_src; 0 if there is none */
	bool missed;	      /* the CPU says that the access missed L1, or on AMD L2 as well */
	/*
	 * The rest of this group is known only of samples that were classed by their data source.
	 */
	bool other_die;	  /* MEM_LOCAL_HITM: from another die of the socket */
	bool maybe_clean; /* either HITM: it need not have been written by another core */
	/* It was taken by time, and stands for at least its period of such accesses. */
	bool is_floor;
	bool modifies; /* the access both reads and writes */
	int width;     /* in bytes; 0 if not known */
	struct user_stack user;
	const char *raw;
	size_t raw_size;
	const struct perf_branch_entry *branches; /* the latest first */
	size_t nr_branches;
	int nr_callers;
	/* Inside the calling instructions, the nearest first. sample_clear() wants them last. */
	uint64_t callers[RECORD_MAX_CALLERS];
};

struct build_id {
	uint8_t size; /* 0 if it is not known */
	uint8_t bytes[20];
};

struct map {
	uint64_t start, end, offset;
	uint64_t device, inode; /* 0 without a file; with MAP_NO_DEVICE the inode is made up */
	bool executable, shared;
	const char *path;
	struct build_id build_id; /* as a file of samples has it */
};

struct lock_wait {
	uint64_t address;
	uint32_t flags; /* the kernel's LCB_F_ */
};

struct thread_snapshot {
	const struct thread_state *threads; /* by tid */
	size_t nr;
	uint64_t owners_time; /* by when the futexes' owners had been read too */
	bool final;
};

/* Its pointers lead into the bytes that it was parsed from. */
struct record {
	enum record_kind kind;
	uint64_t time;
	pid_t pid, tid;
	struct wait_event event;
	union {
		struct sample sample;
		struct lock_wait lock;
		struct map map;
		struct thread_snapshot snapshot;
		struct wait_total total;
		const struct timed_call *call;
		const char *name; /* RECORD_NAME and RECORD_EXEC */
		pid_t parent;	  /* RECORD_FORK: the process */
		int cpu;	  /* RECORD_SWITCH */
		uint64_t lost;
	};
};

static inline void sample_clear(struct sample *sample)
{
	memset(sample, 0, offsetof(struct sample, callers));
}

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
