/* SPDX-License-Identifier: GPL-2.0 */
/* Intel Processor Trace, of code in user mode. All of it is the CPU's own thread's. */
#ifndef MACHINE_PT_H
#define MACHINE_PT_H

#include "decode.h"

#define PT_ENABLE BIT(0)
#define PT_CYCLES BIT(1)
#define PT_USER BIT(3)
#define PT_TOPA BIT(8)
#define PT_MTC BIT(9)
#define PT_TSC BIT(10)
#define PT_WHOLE_RETURNS BIT(11)
#define PT_BRANCHES BIT(13)
#define PT_MTC_PERIOD(control) ((control) >> 14 & 15)
#define PT_CYCLE_THRESHOLD(control) ((control) >> 19 & 15)
#define PT_PSB_PERIOD(control) ((control) >> 24 & 15)

#define PT_ERROR BIT(4)
#define PT_STOPPED BIT(5)

#define BUS_RATIO (CYCLES_PER_US / 100)
#define RETURN_STACK 64

struct pt {
	u64 control, status;
	u64 table;	   /* the ToPA table in use, */
	u32 index, offset; /* its entry, and the place in that one's region */
	u64 entry;
	u32 since_psb; /* bytes; 0 asks for a PSB */

	/* Of the packets. */
	bool in_user_code; /* TIP.PGE has been sent */
	bool hardware_interrupt;
	u64 ip; /* of the block that runs */
	union block block;
	u64 last_ip;
	u8 taken, nr_taken; /* conditional branches that no TNT has yet */
	u64 returns[RETURN_STACK];
	u32 top, depth;
	u64 cycles_until, mtc_until; /* the TSC up to which those packets have told the time */
};

static inline bool pt_is_tracing(const struct pt *pt)
{
	return pt && pt->control & PT_ENABLE && !(pt->status & (PT_ERROR | PT_STOPPED));
}

static inline bool pt_follows(const struct cpu *cpu)
{
	return cpu->user && pt_is_tracing(cpu->pt) && cpu->pt->control & PT_USER;
}

/* pt.c */
bool pt_is_present(void);
void pt_describe(u32 leaf, u32 subleaf, u32 out[4]);
enum outcome pt_rdmsr(struct cpu *cpu, u32 msr, u64 *value);
enum outcome pt_wrmsr(struct cpu *cpu, u32 msr, u64 value);
void pt_output(struct cpu *cpu, u8 *bytes, unsigned int size);

/* pt-packets.c */
void pt_start(struct cpu *cpu);
void pt_block(struct cpu *cpu, u64 ip, const u64 summary[SUMMARY_WORDS]);
void pt_enter_kernel(struct cpu *cpu);

#endif
