// SPDX-License-Identifier: GPL-2.0
/*
 * Intel PT's packets, as its manual lays them out. Where a block's last instruction led only shows
 * when the next block begins, or when the CPU enters the kernel.
 */
#include <string.h>

#include "pt.h"

#define MOST_TAKEN 6
#define MOST_MTCS 32 /* after a longer gap the time is told afresh, as after a sleep */

enum ip_packet {
	TIP_PGD = 0x01,
	TIP = 0x0d,
	TIP_PGE = 0x11,
	FUP = 0x1d,
};

/* The lowest @size bytes of @bits. */
static void put(struct cpu *cpu, u64 bits, unsigned int size)
{
	pt_output(cpu, (u8 *)&bits, size);
}

static void put_cycles(struct cpu *cpu, u64 now)
{
	struct pt *pt = cpu->pt;
	u64 cycles = now - pt->cycles_until, threshold = PT_CYCLE_THRESHOLD(pt->control);
	unsigned int size = 1;
	u8 bytes[16];

	if (!(pt->control & PT_CYCLES) || now <= pt->cycles_until || cycles < BIT(threshold) / 2)
		return;
	pt->cycles_until = now;
	bytes[0] = cycles << 3 | (cycles > MASK(5)) << 2 | 3;
	for (cycles >>= 5; cycles; cycles >>= 7)
		bytes[size++] = cycles << 1 | (cycles > MASK(7));
	pt_output(cpu, bytes, size);
}

/* TSC, then TMA to align the crystal's clock with it, and CBR. */
static void put_whole_time(struct cpu *cpu, u64 now)
{
	struct pt *pt = cpu->pt;

	if (pt->control & PT_TSC)
		put(cpu, now << 8 | 0x19, 8);
	if (pt->control & PT_TSC && pt->control & PT_MTC)
		put(cpu,
		    now % TSC_TICKS_PER_NS << 40 | (now / TSC_TICKS_PER_NS & MASK(16)) << 16 |
			    0x7302,
		    7);
	put(cpu, BUS_RATIO << 16 | 0x0302, 4);
	pt->cycles_until = pt->mtc_until = now;
}

/* What goes ahead of any packet that can carry a time. Returns the TSC. */
static u64 put_time(struct cpu *cpu)
{
	struct pt *pt = cpu->pt;
	u64 now = machine.emulator->tsc(),
	    period = (u64)TSC_TICKS_PER_NS << PT_MTC_PERIOD(pt->control);

	if (pt->control & PT_MTC && pt->control & PT_TSC &&
	    now - pt->mtc_until > MOST_MTCS * period)
		put_whole_time(cpu, now);
	for (u64 tick = pt->mtc_until / period + 1; pt->control & PT_MTC && tick <= now / period;
	     tick++) {
		put_cycles(cpu, tick * period);
		put(cpu, (tick & 0xff) << 8 | 0x59, 2);
	}
	pt->mtc_until = now;
	put_cycles(cpu, now);
	return now;
}

static void put_taken(struct cpu *cpu)
{
	struct pt *pt = cpu->pt;

	if (!pt->nr_taken)
		return;
	put_time(cpu);
	put(cpu, (BIT(pt->nr_taken) | pt->taken) << 1, 1);
	pt->taken = pt->nr_taken = 0;
}

static void add_taken(struct cpu *cpu, bool taken)
{
	cpu->pt->taken = cpu->pt->taken << 1 | taken;
	if (++cpu->pt->nr_taken == MOST_TAKEN)
		put_taken(cpu);
}

/* Only the bytes in which it differs from the last. */
static void put_address(struct cpu *cpu, enum ip_packet kind, u64 ip)
{
	u64 changed = ip ^ cpu->pt->last_ip;
	unsigned int form = changed >> 32 ? 3 : changed >> 16 ? 2 : 1;

	cpu->pt->last_ip = ip;
	put(cpu, ip << 8 | form << 5 | kind, 1 + 2 * form);
}

static void put_ip(struct cpu *cpu, enum ip_packet kind, u64 ip)
{
	put_taken(cpu);
	put_time(cpu);
	put_address(cpu, kind, ip);
}

static void put_mode(struct cpu *cpu)
{
	put(cpu, 0x0199, 2); /* 64-bit code */
}

static void put_psb(struct cpu *cpu, u64 ip)
{
	struct pt *pt = cpu->pt;

	put_taken(cpu);
	pt->since_psb = pt->last_ip = pt->depth = 0;
	put(cpu, 0x8202820282028202, 8);
	put(cpu, 0x8202820282028202, 8);
	put_whole_time(cpu, machine.emulator->tsc());
	if (pt->in_user_code) {
		put_mode(cpu);
		put_address(cpu, FUP, ip);
	}
	put(cpu, 0x2302, 2);
}

void pt_start(struct cpu *cpu)
{
	struct pt *pt = cpu->pt;

	pt->in_user_code = false;
	pt->taken = pt->nr_taken = 0;
	if (pt->since_psb)
		put_whole_time(cpu, machine.emulator->tsc());
	else
		put_psb(cpu, 0);
}

/* A return to where the latest call came from is one bit. */
static void take_return(struct cpu *cpu, u64 to)
{
	struct pt *pt = cpu->pt;

	if (!(pt->control & PT_WHOLE_RETURNS) && pt->depth &&
	    pt->returns[pt->top % RETURN_STACK] == to) {
		pt->top--;
		pt->depth--;
		add_taken(cpu, true);
	} else {
		pt->depth = 0;
		put_ip(cpu, TIP, to);
	}
}

static void take_branch(struct cpu *cpu, u64 to)
{
	struct pt *pt = cpu->pt;
	enum branch kind = pt->block.branch;
	u64 next = pt->ip + pt->block.size;

	pt->block.branch = NOT_A_BRANCH;
	if ((kind == BRANCH_CALL && to != next) || kind == BRANCH_INDIRECT_CALL) {
		pt->returns[++pt->top % RETURN_STACK] = next;
		pt->depth = MIN(pt->depth + 1, RETURN_STACK);
	}
	if (kind == BRANCH_CONDITIONAL)
		add_taken(cpu, to != next);
	else if (kind == BRANCH_RETURN)
		take_return(cpu, to);
	else if (kind == BRANCH_INDIRECT_JUMP || kind == BRANCH_INDIRECT_CALL || kind == BRANCH_FAR)
		put_ip(cpu, TIP, to);
}

void pt_block(struct cpu *cpu, u64 ip, const u64 summary[SUMMARY_WORDS])
{
	struct pt *pt = cpu->pt;

	if (!(pt->control & PT_BRANCHES))
		return;
	if (pt->in_user_code) {
		take_branch(cpu, ip);
	} else {
		put_time(cpu);
		put_mode(cpu);
		put_address(cpu, TIP_PGE, ip);
		pt->in_user_code = true;
	}
	if (pt->since_psb >= 2048U << PT_PSB_PERIOD(pt->control))
		put_psb(cpu, ip);
	pt->ip = ip;
	memcpy(pt->block.summary, summary, sizeof(pt->block.summary));
}

static bool is_system_call(struct cpu *cpu, u64 ip)
{
	const struct pt *pt = cpu->pt;
	u16 code = 0;

	return pt->block.branch == BRANCH_FAR && ip == pt->ip + pt->block.last &&
	       machine.emulator->read(cpu->vcpu, ip, &code, sizeof(code)) && code == 0x050f;
}

/* An interrupt comes between two blocks. A fault leaves its own, but a trap may follow a branch. */
void pt_enter_kernel(struct cpu *cpu)
{
	struct pt *pt = cpu->pt;
	bool between = pt->hardware_interrupt;
	struct registers registers;

	pt->hardware_interrupt = false;
	if (!pt->in_user_code)
		return;
	machine.emulator->get_registers(cpu->vcpu, &registers);
	if (between || registers.ip - pt->ip >= pt->block.size)
		take_branch(cpu, registers.ip);
	if (is_system_call(cpu, registers.ip)) {
		put_taken(cpu);
		put_time(cpu);
	} else {
		put_ip(cpu, FUP, registers.ip);
	}
	put(cpu, TIP_PGD, 1);
	pt->in_user_code = false;
	pt->block.branch = NOT_A_BRANCH;
}
