/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The coherence model. Each thing that code does adds one to a tally, each tally costs a fixed
 * number of modelled cycles and any time spent in a queue, and each event is a sum of tallies.
 */
#ifndef MACHINE_TALLY_H
#define MACHINE_TALLY_H

#include "decode.h"

#define L1_LATENCY 5

/* Where an access found its line. */
enum source {
	FROM_FILL_BUFFER, /* an earlier load is fetching it */
	FROM_L1,
	FROM_L2,
	FROM_L3,
	FROM_SNOOP_MISS, /* L3, after asking a core that had dropped it */
	FROM_SNOOP_HIT,	 /* no data from another core, which only gave up its copy */
	FROM_CORE_CLEAN, /* another core with the same L3 */
	FROM_CORE_MODIFIED,
	FROM_DIE_CLEAN, /* a cache on another die of this socket */
	FROM_DIE_MODIFIED,
	FROM_PREFETCH, /* memory, and already on its way */
	FROM_LOCAL_MEMORY,
	FROM_REMOTE_MEMORY,
	FROM_REMOTE_CLEAN, /* a cache of another socket */
	FROM_REMOTE_MODIFIED,
	SOURCES,
};

#define MODIFIED (BIT(FROM_CORE_MODIFIED) | BIT(FROM_DIE_MODIFIED) | BIT(FROM_REMOTE_MODIFIED))

/* How far away another core is. */
enum distance {
	SAME_DIE,
	SAME_SOCKET,
	OTHER_SOCKET,
	DISTANCES
};

static inline enum source clean_from(enum distance distance)
{
	static const u8 sources[DISTANCES] = { FROM_CORE_CLEAN, FROM_DIE_CLEAN, FROM_REMOTE_CLEAN };

	return sources[distance];
}

static inline enum source modified_from(enum distance distance)
{
	return clean_from(distance) + 1;
}

struct fill {
	enum source source;
	double queued; /* cycles behind other CPUs' transfers of the line */
	bool dirty;    /* from L3, where a write had left it */
};

/* What a sample can tell. All but the first are for accesses. */
struct occurrence {
	u64 ip;
	u64 address;
	enum source source;
	enum source origin; /* the same, but for a fill buffer that of its line */
	bool modified;	    /* at the origin */
	bool locked;
	unsigned int latency;
	unsigned int walk; /* the part of it in the page tables */
};

#define TALLY_BIT(tally) ((u128)1 << (tally))
#define TALLY_ACCESS(kind, source) ((kind)*SOURCES + (source))

enum tally {
	/* Each instruction adds to these three. */
	TALLY_RETIRE = TALLY_ACCESS(ACCESS_LOCKED + 1, 0),
	TALLY_FETCH_BUBBLE,
	TALLY_PORT_WAIT,

	TALLY_PAUSE,
	TALLY_DIVISION,
	TALLY_CODE_MISS,
	TALLY_LOAD_WALK, /* then the same for a huge page */
	TALLY_STORE_WALK = TALLY_LOAD_WALK + 2,
	TALLY_ARITHMETIC = TALLY_STORE_WALK + 2,	    /* by enum arithmetic */
	TALLY_BRANCH = TALLY_ARITHMETIC + ARITHMETIC_KINDS, /* by enum branch; first, not taken */
	TALLY_MISPREDICT_TAKEN = TALLY_BRANCH + BRANCH_FAR,
	TALLY_MISPREDICT_NOT_TAKEN,
	TALLY_MISPREDICT_INDIRECT,
	TALLY_RESTEER,	 /* each mispredict adds to this too */
	TALLY_SLOW_LOAD, /* one that the load-latency facility followed, above its threshold */

	/* Elapsed time, which costs nothing. */
	TALLY_CORE_CYCLES, /* half of those in which the sibling ran too */
	TALLY_LOST_SLOTS,  /* to the sibling */
	TALLY_CRYSTAL,
	TALLY_CRYSTAL_ALONE,
	TALLIES,
};

_Static_assert(TALLIES < 128, "sets of tallies are masks");

/* pipeline.c */
void pipelines_create(void);
void pipeline_block(struct cpu *cpu, u64 ip, const u64 summary[SUMMARY_WORDS]);
void pipeline_access(struct cpu *cpu, const struct access *access);
void pipeline_change_mode(struct cpu *cpu);
double pipeline_clock(const struct cpu *cpu, bool user);
void pipeline_divert(struct cpu *cpu, bool branch_completed);

/* credit.c; with the core's lock */
void credit_time(struct cpu *cpu, u64 cycles);
void credit_counters(struct cpu *cpu, bool ends_interval);
void credit_watch_counters(struct cpu *cpu);

/* costs.c */
extern double costs[TALLIES]; /* cycles */
void costs_choose(void);
unsigned int costs_latency(enum source source);

/* events.c */
struct recipe event_recipe(struct event event);
struct recipe metric_recipe(unsigned int metric);

/* caches.c */
void caches_create(void);
struct fill caches_access(struct cpu *cpu, u64 physical, bool write);

/* contest.c */
void contests_create(void);
void contest_begin(u64 line);
bool contest_join(struct cpu *cpu, u64 line, bool write, struct fill *fill);

/* lbr.c */
struct branch_record {
	u64 from;
	u64 to;
	u64 info;
};
bool lbr_owns(u32 msr);
enum outcome lbr_read(struct cpu *cpu, u32 msr, u64 *value);
enum outcome lbr_write(struct cpu *cpu, u32 msr, u64 value);
void lbr_add(struct cpu *cpu, enum branch kind, u64 from, u64 to, bool mispredicted);
struct branch_record lbr_newest(const struct cpu *cpu, unsigned int age);

#define PREDICTOR_SIZE 16384
#define TARGETS_SIZE 1024
#define CODE_LINES_SIZE 8192
#define TLB_SIZE 4096
#define STORE_QUEUE_SIZE 64
#define IN_FLIGHT 256 /* instructions between dispatch and retirement */

/* One CPU's part of the model, which its own thread alone changes. */
struct pipeline {
	double clock; /* modelled cycles; stands still while the host does not run the thread */
	double kernel_clock; /* the part of it in the kernel, up to the last return to user mode */
	double entered_kernel;
	double next_settle;
	double paused; /* the clock at the last pause */
	double last_queued;
	u64 tallies[TALLIES];	     /* in this interval; see credit.c */
	double queued[TALLY_RETIRE]; /* cycles, beyond the costs of those tallies */
	struct {
		double elapsed, modelled;
	} lately[2]; /* cycles, in the kernel and in user mode */

	u128 armed;	   /* the tallies whose next occurrence may make a PEBS record */
	double drawn;	   /* the clock at which to sample cycles */
	u64 overdue;	   /* the TSC by which it should have come */
	double due;	   /* the same, or infinity while no counter waits for it */
	bool timing_loads; /* for the load-latency event */
	bool sampling;
	bool wanted; /* by one of its own counters */
	bool tracing;
	u64 random;

	/* In this interval; under the core's lock. */
	u64 cycles;
	u64 cycles_alone;

	u64 ip; /* of the current block */
	union block block;
	u32 history;
	u32 code_fills;
	struct {
		u64 line;
		double until; /* on the clock */
		struct occurrence load;
	} filling; /* the last load that missed L1 */
	struct {
		u64 physical;
		u64 instructions; /* retired by then */
	} stores[STORE_QUEUE_SIZE];
	u64 drained;	 /* the instructions retired at the last locked access */
	u64 streams[16]; /* lines that lately came from memory */
	unsigned int next_stream;
	u8 predictor[PREDICTOR_SIZE];
	u64 targets[TARGETS_SIZE];
	struct {
		u32 line;
		u32 filled;
	} code[CODE_LINES_SIZE];
	u32 tlb[TLB_SIZE];
};

static inline u32 pipeline_random(struct pipeline *pipeline)
{
	pipeline->random = pipeline->random * 6364136223846793005 + 1442695040888963407;
	return pipeline->random >> 32;
}

/* From 0 up to 1. */
static inline double pipeline_chance(struct pipeline *pipeline)
{
	return pipeline_random(pipeline) * 0x1p-32;
}

#endif
