/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the emulated server's performance monitoring, and what the model's files share. */
#ifndef MACHINE_MODEL_H
#define MACHINE_MODEL_H

#include <pthread.h>

#include "../qemu/hooks.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;

#define BIT(n) (1ULL << (n))
#define MASK(bits) (BIT(bits) - 1)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define CYCLES_PER_US (1000 * TSC_TICKS_PER_NS)
#define MAX_GENERAL 8
#define MAX_FIXED 4
#define FIXED(n) (MAX_GENERAL + (n))
#define MAX_COUNTERS FIXED(MAX_FIXED)
#define MAX_THREADS 2
#define MAX_UNCORE_SOCKETS 8
#define METRICS 8
#define L2_BYTES (1 << 20)
#define L3_BYTES (16 << 20)

/* An event select register, on both vendors' processors. */
#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_COUNTER_MASK(n) ((u64)(n) << 24)
#define SELECT_ADAPTIVE BIT(34)

#define STATUS_LBR_FROZEN BIT(58)
#define DEBUG_FREEZE_LBR BIT(11)

#define EVENT_LOAD_LATENCY 0x01cd
#define EVENT_REFERENCE 0x0300
#define EVENT_SLOTS 0x0400
#define EVENT_METRIC(n) (0x8000 + ((n) << 8))
/* Only in a load: cache lines, and the extra value is the socket whose memory holds them. */
#define EVENT_MEMORY_READ 0x9000
#define EVENT_MEMORY_WRITE 0x9100

enum family {
	SKYLAKE = 1,
	ICE_LAKE = 2,
	GOLDEN_COVE = 4,
	ZEN3 = 8,
	ZEN4 = 16, /* adds PerfMonV2's global control, and the slot events */
	ZEN = ZEN3 | ZEN4,
	NO_PMU = 32
};

struct chip {
	const char *name;
	enum family family;
	unsigned int width;   /* slots per cycle */
	unsigned int metrics; /* fields in PERF_METRICS */
	unsigned int pause;   /* cycles */
};

/* Ways in which the PMU can be made to miscount. */
enum lie {
	TRUTHFUL,
	LIE_DEAD,
	LIE_DOUBLE,
	LIE_STICKY,
	LIE_FILTER,
	LIE_SLOTS,
	LIE_METRICS
};

/* Set before the first CPU runs. */
extern struct machine {
	const struct emulator *emulator;
	struct topology topology;
	const struct chip *chip;
	enum lie lie;
	bool coherence;
	bool ibs;
	bool uncore;
	unsigned int dies;    /* in a socket; each has an L3 */
	bool virtual;	      /* the PMU is what KVM gives a guest */
	unsigned int general; /* counters */
	unsigned int fixed;
	unsigned int metrics; /* fields in PERF_METRICS; 0 if it is missing or hidden */
	unsigned int counter_bits;
	int turns; /* a socket, on which a byte from the host lets the machine go on; or 0 */
	unsigned int nr_cpus;
	struct cpu *cpus;
	struct core *cores;
} machine;

/* What a counter counts, without the bits that say when. */
struct event {
	u64 config;
	u64 extra; /* the value of its extra register, if it has one */
};

/* The events that ordinary code counts without the coherence model. */
enum basic {
	NOT_BASIC,
	BASIC_CYCLES,
	BASIC_REFERENCE,
	BASIC_INSTRUCTIONS,
	BASIC_BRANCHES
};

enum unit {
	UNIT_NONE,
	UNIT_REAL,   /* occurrences */
	UNIT_SCALED, /* occurrences, had the code run at the modelled speed */
	UNIT_CYCLES,
	UNIT_CORE_CYCLES,
	UNIT_SLOTS,
};

/* What an event counts under the coherence model; see tally.h. */
struct recipe {
	enum unit unit;
	u128 tallies;
};

/* Where an event was last looked up in a load. */
struct lookup {
	const struct load *load;
	int column;
};

struct counter {
	u64 value;
	double fraction;
	double credited; /* of the current interval; see credit.c */
	u64 period;	 /* from the value last written to the overflow */
	u64 withheld;	 /* cycles that wait for a PEBS record; see counter.c */
	u64 select;	 /* for a fixed counter, the equivalent */
	struct event event;
	enum basic basic;
	struct recipe recipe;
	bool running;
	bool precise;
	bool armed; /* overflowed, and the next event makes a PEBS record */
	u8 skip;    /* occurrences to let pass first */
	struct lookup lookup[MAX_THREADS];
};

struct stats {
	u64 pmu_writes;
	u64 pmu_reads;
	u64 frequency_reads;
	u64 uncore_accesses;
	u64 misplaced_events;
	u64 overflows;
	u64 interrupts;
	u64 timer_interrupts;
	u64 ipis;
	u64 nmis;
	u64 kernel_instructions;
	u64 user_instructions;
	u64 cycles;
	u64 load_cycles;
	u64 swaps;
	u64 swap_instructions;
	u64 longest_swap;
};

/* The current stretch with interrupts off. */
struct stretch {
	bool open;
	bool wrote_select;
	u64 start; /* instructions */
};

/* Registers that only hold a value for the counters to consult. */
struct controls {
	u64 enabled; /* global control */
	u64 status;
	u64 fixed;
	u64 offcore[2];
	u64 frontend;
	u64 load_latency;
	u64 ds_area;
	u64 pebs_enable;
	u64 pebs_groups;
	u64 debug;
	u64 misc_enable;
};

struct cpu {
	struct vcpu *vcpu;
	struct core *core;
	const struct retired *retired;
	unsigned int index;
	unsigned int socket;
	unsigned int die; /* of the machine's */

	/* Under the core's lock; only the CPU's own thread changes what it is doing. */
	bool halted;
	bool user;
	struct load *load;
	u64 load_began; /* the load's own time when it was switched in */
	struct retired settled;
	struct controls controls;
	struct counter counters[MAX_COUNTERS];
	double metrics[METRICS]; /* in slots */
	struct counter mperf;
	u64 aperf;
	bool wants_pmi;
	u64 alarm;     /* TSC, or 0 */
	double *truth; /* by event number; see load.c */
	struct stats stats;
	double load_lines[MAX_UNCORE_SOCKETS][2]; /* [whose memory][written] */

	/* The CPU's own thread's. */
	u64 task; /* its FS base */
	struct stretch stretch;
	u64 paused_at; /* instructions */
	unsigned int pauses;
	struct pipeline *pipeline; /* with the coherence model */
	struct lbr *lbr;
	struct ibs *ibs;
	struct pt *pt;
	u64 code_lines[MAX_UNCORE_SOCKETS][2]; /* as load_lines; others read them */
} __attribute__((aligned(64)));

struct core {
	pthread_mutex_t lock;
	u64 settled; /* TSC */
	struct cpu *threads;
	unsigned int index;
} __attribute__((aligned(64)));

#define for_each_thread(it, core)                                                               \
	for (struct cpu *it = (core)->threads; it < (core)->threads + machine.topology.threads; \
	     it++)
#define for_each_running(it, cpu)                                                             \
	for (struct counter *it = (cpu)->counters; it < (cpu)->counters + MAX_COUNTERS; it++) \
		if (it->running)

/* chip.c */
enum placement {
	ALLOWED,
	TOLERATED, /* not by Intel's lists, but Linux does it, and perf must count rightly */
	FORBIDDEN,
};
const struct chip *chip_find(const char *name);
enum placement chip_placement(u64 config, unsigned int counter);
const u64 *chip_extra_register(const struct controls *controls, u64 config);
u64 chip_canonical(u64 config);
enum basic chip_basic(u64 config);

/* cpuid.c */
void cpuid_describe(const struct cpu *cpu, u32 leaf, u32 out[4]);

/* intel.c, amd.c: called between cpu_enter() and cpu_leave() */
struct vendor {
	bool (*owns)(u32 msr);
	enum outcome (*read)(struct cpu *cpu, u32 msr, u64 *value);
	enum outcome (*write)(struct cpu *cpu, u32 msr, u64 value);
	enum outcome (*rdpmc)(struct cpu *cpu, u32 index, u64 *value);
};
extern const struct vendor intel, amd;

/* counter.c */
u64 counter_bit(const struct cpu *cpu, const struct counter *counter);
bool counter_sees(const struct counter *counter, const struct cpu *thread);
void counter_select(struct cpu *cpu, struct counter *counter, u64 select);
void counter_set(struct counter *counter, u64 value);
void counter_add(struct cpu *cpu, struct counter *counter, double amount);
void counters_configure(struct cpu *cpu);
bool metrics_running(const struct cpu *cpu);

/* time.c */
void core_settle(struct core *core);
void cpu_enter(struct cpu *cpu);
void cpu_enter_unchanged(struct cpu *cpu);
void cpu_leave(struct cpu *cpu);

/* load.c */
struct load *load_find(u64 fs_base);
u32 load_add(struct cpu *cpu, u64 address, u64 size);
int load_column(const struct load *load, struct event event);
u64 load_advance(struct load *load, u64 cycles);
double load_amount(const struct load *load, int column, u64 from, u64 cycles);
int load_clock_column(const struct load *load);
double load_peak_rate(const struct load *load, int column);
int load_metric_column(const struct load *load, unsigned int metric);
void load_switch(struct cpu *cpu, struct load *next);
bool load_event_by_number(unsigned int number, struct event *event);

/* stats.c */
u32 stats_report(struct cpu *cpu, bool truth, u64 address, u64 size);
void stats_reset(void);
void stats_interrupt(struct cpu *cpu, unsigned int vector);
void stats_interrupt_flag(struct cpu *cpu, bool on);

/* pebs.c */
struct sample {
	u64 ip;
	u64 address;
	u64 source;
	u64 latency;
};
void pebs_record(struct cpu *cpu, struct counter *counter, const struct sample *sample);
void pebs_record_here(struct cpu *cpu);
bool pebs_waits_for_instruction(const struct cpu *cpu, const struct counter *counter);
bool pebs_waits_for_cycle(const struct cpu *cpu, const struct counter *counter);

/* decode.c */
bool decode(struct translation *block, const u8 *bytes, unsigned int length, unsigned int offset);

#endif
