/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's instruction-based sampling of ops. One instruction is one op here. */
#ifndef MACHINE_IBS_H
#define MACHINE_IBS_H

#include "tally.h"

#define IBS_L3_MISS_ONLY BIT(16)
#define IBS_ENABLE BIT(17)
#define IBS_VALID BIT(18)
#define IBS_COUNT_OPS BIT(19)

#define IBS_LVT_ENTRIES 4

/* In the order of their MSRs. */
enum ibs_register {
	IBS_FETCH_CONTROL,
	IBS_FETCH_LINEAR,
	IBS_FETCH_PHYSICAL,
	IBS_CONTROL,
	IBS_IP,
	IBS_DATA,
	IBS_DATA2,
	IBS_DATA3,
	IBS_LINEAR,
	IBS_PHYSICAL,
	IBS_LVT_OFFSET,
	IBS_TARGET,
	IBS_REGISTERS,
};

/* What the tagged op has done so far. */
struct op {
	u64 ip;
	unsigned int behind; /* cycles for which older ops keep it from retiring */

	bool loads;
	bool stores;
	bool locked;
	unsigned int size;
	u64 physical;
	struct occurrence access; /* the part that went farthest */

	enum branch branch;
	bool taken;
	bool mispredicted;
	u64 target;
};

enum tagging {
	TAGGING_COUNTS,
	TAGGING_SKIPS, /* the count has run out, and the op is not yet dispatched */
	TAGGING_FOLLOWS,
};

/* The time of user mode or of the kernel, while the counter ran. */
struct ibs_time {
	u64 elapsed;	 /* cycles; under the core's lock */
	double counted;	 /* those of them that some block has been given */
	double modelled; /* cycles of the latest instructions */
};

/* The CPU's own thread's. */
struct ibs {
	u64 registers[IBS_REGISTERS]; /* IBS_CONTROL changes under the core's lock */
	u32 lvt[IBS_LVT_ENTRIES];
	double count;
	enum tagging tagging;
	unsigned int skip; /* ops */
	bool in_handler;   /* from an interrupt until the next return from one */
	struct op op;
	struct ibs_time time[2];
	struct {
		double began; /* on the modelled clock */
		unsigned int instructions;
		bool user;
	} block; /* the last one; no instructions if the counter did not run in it */
};

static inline bool ibs_runs(const struct ibs *ibs)
{
	return ibs && (ibs->registers[IBS_CONTROL] & (IBS_ENABLE | IBS_VALID)) == IBS_ENABLE;
}

/* ibs.c */
struct ibs *ibs_create(void);
u32 ibs_capabilities(void);
bool ibs_owns(u32 msr);
enum outcome ibs_read(struct cpu *cpu, u32 msr, u64 *value);
enum outcome ibs_write(struct cpu *cpu, u32 msr, u64 value);
bool ibs_read_apic(struct cpu *cpu, u32 offset, u32 *value);
bool ibs_write_apic(struct cpu *cpu, u32 offset, u32 value);
u32 ibs_period(const struct ibs *ibs);
void ibs_interrupt(struct cpu *cpu);

/* ibs-tag.c; while the counter runs */
void ibs_block(struct cpu *cpu);
void ibs_access(struct cpu *cpu, const struct access *access, const struct occurrence *what);
void ibs_branch(struct cpu *cpu, enum branch kind, bool taken, bool mispredicted, u64 target);

/* ibs-data.c */
bool ibs_misses_l3(const struct op *op);
void ibs_describe(struct cpu *cpu, const struct op *op);

#endif
