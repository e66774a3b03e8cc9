// SPDX-License-Identifier: GPL-2.0
/* Intel PT's registers, and its output through a table of physical addresses (ToPA). */
#include <stdlib.h>

#include "pt.h"

#define MSR_PLATFORM_INFO 0xce
#define MSR_OUTPUT_BASE 0x560
#define MSR_OUTPUT_POINTERS 0x561
#define MSR_CONTROL 0x570
#define MSR_STATUS 0x571

#define CONTROL_BITS 0x0f7bef0fULL
#define STATUS_BITS (PT_ERROR | PT_STOPPED | MASK(17) << 32)
#define STATUS_TRIGGER BIT(2)
#define STATUS_TOPA_PMI BIT(55) /* of the PMU's global status */

/* The crystal runs at 1 GHz here, so the shorter periods would flood the trace. */
#define MTC_PERIODS BIT(9)
#define CYCLE_THRESHOLDS 0x3fff
#define PSB_PERIODS 0x3f

#define ENTRY_END BIT(0)
#define ENTRY_INTERRUPT BIT(2)
#define ENTRY_STOP BIT(4)
#define ENTRY_RESERVED (BIT(1) | BIT(3) | BIT(5) | BIT(10) | BIT(11))

bool pt_is_present(void)
{
	return machine.chip->family & (SKYLAKE | ICE_LAKE | GOLDEN_COVE) && !machine.virtual;
}

void pt_describe(u32 leaf, u32 subleaf, u32 out[4])
{
	/* CYC and a choice of PSB period, MTC; ToPA, with several entries. */
	const u32 answers[2][4] = { { 1, BIT(1) | BIT(3), BIT(0) | BIT(1), 0 },
				    { MTC_PERIODS << 16, PSB_PERIODS << 16 | CYCLE_THRESHOLDS } };

	if (leaf == 7 && !subleaf && pt_is_present())
		out[1] |= BIT(25);
	for (int i = 0; leaf == 0x14 && subleaf < 2 && pt_is_present() && i < 4; i++)
		out[i] = answers[subleaf][i];
}

static u64 region_size(u64 entry)
{
	return 4096ULL << (entry >> 6 & 15);
}

/* Follows an END entry to the next table. */
static void load_entry(struct pt *pt)
{
	for (int tables = 0; tables < 2; tables++) {
		machine.emulator->access_physical(pt->table + sizeof(u64) * pt->index, &pt->entry,
						  sizeof(u64), false);
		if (!(pt->entry & ENTRY_END) || !pt->index)
			break;
		pt->table = pt->entry & ~MASK(12);
		pt->index = 0;
	}
	if (pt->entry & (ENTRY_END | ENTRY_RESERVED) || pt->offset >= region_size(pt->entry) ||
	    pt->entry & ~MASK(12) & (region_size(pt->entry) - 1))
		pt->status |= PT_ERROR;
}

static void leave_region(struct cpu *cpu)
{
	struct pt *pt = cpu->pt;

	if (pt->entry & ENTRY_INTERRUPT) {
		cpu_enter_unchanged(cpu);
		cpu->controls.status |= STATUS_TOPA_PMI;
		cpu->wants_pmi = true;
		cpu_leave(cpu);
	}
	if (pt->entry & ENTRY_STOP) {
		pt->status |= PT_STOPPED;
		return;
	}
	pt->index++;
	pt->offset = 0;
	load_entry(pt);
}

void pt_output(struct cpu *cpu, u8 *bytes, unsigned int size)
{
	struct pt *pt = cpu->pt;

	pt->since_psb += size;
	while (size && pt_is_tracing(pt)) {
		unsigned int part = MIN(size, region_size(pt->entry) - pt->offset);

		machine.emulator->access_physical((pt->entry & ~MASK(12)) + pt->offset, bytes, part,
						  true);
		bytes += part;
		size -= part;
		pt->offset += part;
		if (pt->offset == region_size(pt->entry))
			leave_region(cpu);
	}
}

static bool owns(u32 msr)
{
	return msr - MSR_OUTPUT_BASE < 2 || msr - MSR_CONTROL < 2;
}

static struct pt *pt_of(struct cpu *cpu)
{
	if (!cpu->pt)
		cpu->pt = calloc(1, sizeof(*cpu->pt));
	return cpu->pt;
}

enum outcome pt_rdmsr(struct cpu *cpu, u32 msr, u64 *value)
{
	struct pt *pt;

	if (!owns(msr) && !(msr == MSR_PLATFORM_INFO && pt_is_present()))
		return OUTCOME_NOT_MINE;
	if (!pt_is_present())
		return OUTCOME_FAULT;
	pt = pt_of(cpu);
	if (msr == MSR_PLATFORM_INFO)
		*value = BUS_RATIO << 8;
	else if (msr == MSR_OUTPUT_BASE)
		*value = pt->table;
	else if (msr == MSR_OUTPUT_POINTERS)
		*value = (u64)pt->offset << 32 | pt->index << 7 | MASK(7);
	else if (msr == MSR_CONTROL)
		*value = pt->control;
	else
		*value = pt->status | (pt_is_tracing(pt) ? STATUS_TRIGGER : 0) |
			 (pt->since_psb & MASK(17)) << 32;
	return OUTCOME_DONE;
}

static bool is_valid(u64 control)
{
	return !(control & ~CONTROL_BITS) && (!(control & PT_ENABLE) || control & PT_TOPA) &&
	       (!(control & PT_MTC) || MTC_PERIODS >> PT_MTC_PERIOD(control) & 1) &&
	       CYCLE_THRESHOLDS >> PT_CYCLE_THRESHOLD(control) & 1 &&
	       PSB_PERIODS >> PT_PSB_PERIOD(control) & 1;
}

/* While it traces, the only change that it allows is to stop. */
static enum outcome write_control(struct cpu *cpu, u64 value)
{
	struct pt *pt = cpu->pt;
	bool starts = value & ~pt->control & PT_ENABLE;

	if (!is_valid(value) || (value & pt->control & PT_ENABLE && value != pt->control))
		return OUTCOME_FAULT;
	pt->control = value;
	if (starts && pt_is_tracing(pt))
		load_entry(pt);
	if (starts && pt_is_tracing(pt))
		pt_start(cpu);
	return OUTCOME_DONE;
}

enum outcome pt_wrmsr(struct cpu *cpu, u32 msr, u64 value)
{
	struct pt *pt;

	if (!owns(msr))
		return OUTCOME_NOT_MINE;
	if (!pt_is_present())
		return OUTCOME_FAULT;
	pt = pt_of(cpu);
	if (msr == MSR_CONTROL)
		return write_control(cpu, value);
	if (pt->control & PT_ENABLE || (msr == MSR_OUTPUT_BASE && value & MASK(7)))
		return OUTCOME_FAULT;
	if (msr == MSR_OUTPUT_BASE) {
		pt->table = value;
	} else if (msr == MSR_OUTPUT_POINTERS) {
		pt->index = (u32)value >> 7;
		pt->offset = value >> 32;
	} else if (value & ~(STATUS_BITS | MASK(3))) {
		return OUTCOME_FAULT;
	} else {
		pt->status = value & (PT_ERROR | PT_STOPPED);
		pt->since_psb = value >> 32;
	}
	return OUTCOME_DONE;
}
