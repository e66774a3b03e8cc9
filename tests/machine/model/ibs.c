// SPDX-License-Identifier: GPL-2.0
/*
 * IBS's registers, and the APIC's extended ones through which it interrupts. Those for sampling
 * fetches only hold what is written, and CPUID does not offer that.
 */
#include <stdlib.h>

#include "ibs.h"

#define MSR_IBS 0xc0011030

#define MAX_COUNT_LOW MASK(16) /* in units of 16 */
#define MAX_COUNT_HIGH (MASK(7) << 20)
#define COUNT_SHIFT 32
#define COUNT (MASK(27) << COUNT_SHIFT)
#define LVT_OFFSET_VALID BIT(8)
#define OWN_LVT 0

/* Op sampling, with a readable count, cnt_ctl, branch targets, 27 bits, and two flags of DATA. */
#define CAPABILITIES 0x1fd
#define CAPABILITY_ZEN4 BIT(11)

#define APIC_FEATURES 0x400
#define APIC_LVT 0x500
#define LVT_TYPE (7 << 8)
#define LVT_NMI (4 << 8)
#define LVT_MASKED BIT(16)

struct ibs *ibs_create(void)
{
	struct ibs *ibs = calloc(1, sizeof(*ibs));

	ibs->registers[IBS_LVT_OFFSET] = LVT_OFFSET_VALID | OWN_LVT;
	/* Linux takes an entry that is not masked for the firmware's, and gives up on IBS. */
	for (int i = 0; i < IBS_LVT_ENTRIES; i++)
		ibs->lvt[i] = LVT_MASKED;
	return ibs;
}

u32 ibs_capabilities(void)
{
	return CAPABILITIES | (machine.chip->family == ZEN4 ? CAPABILITY_ZEN4 : 0);
}

bool ibs_owns(u32 msr)
{
	return machine.ibs && msr - MSR_IBS < IBS_REGISTERS;
}

u32 ibs_period(const struct ibs *ibs)
{
	u64 control = ibs->registers[IBS_CONTROL];

	return (control & MAX_COUNT_LOW) << 4 | (control & MAX_COUNT_HIGH);
}

enum outcome ibs_read(struct cpu *cpu, u32 msr, u64 *value)
{
	*value = cpu->ibs->registers[msr - MSR_IBS];
	if (msr - MSR_IBS == IBS_CONTROL)
		*value |= (u64)cpu->ibs->count << COUNT_SHIFT & COUNT;
	return OUTCOME_DONE;
}

/* An op that was about to be sampled is lost. */
static enum outcome write_control(struct ibs *ibs, u64 value)
{
	u64 bits = MAX_COUNT_LOW | MAX_COUNT_HIGH | COUNT | IBS_ENABLE | IBS_VALID | IBS_COUNT_OPS |
		   (machine.chip->family == ZEN4 ? IBS_L3_MISS_ONLY : 0);

	if (value & ~bits)
		return OUTCOME_FAULT;
	ibs->registers[IBS_CONTROL] = value & ~COUNT;
	ibs->count = value >> COUNT_SHIFT;
	ibs->tagging = TAGGING_COUNTS;
	ibs->block.instructions = 0;
	return OUTCOME_DONE;
}

enum outcome ibs_write(struct cpu *cpu, u32 msr, u64 value)
{
	if (msr - MSR_IBS == IBS_CONTROL)
		return write_control(cpu->ibs, value);
	if (msr - MSR_IBS == IBS_LVT_OFFSET)
		return OUTCOME_FAULT;
	cpu->ibs->registers[msr - MSR_IBS] = value;
	return OUTCOME_DONE;
}

static u32 *lvt_at(struct cpu *cpu, u32 offset)
{
	u32 entry = (offset - APIC_LVT) / 16;

	return cpu->ibs && entry < IBS_LVT_ENTRIES ? &cpu->ibs->lvt[entry] : NULL;
}

bool ibs_read_apic(struct cpu *cpu, u32 offset, u32 *value)
{
	const u32 *entry = lvt_at(cpu, offset);

	*value = entry ? *entry : IBS_LVT_ENTRIES << 16;
	return entry || (cpu->ibs && offset == APIC_FEATURES);
}

bool ibs_write_apic(struct cpu *cpu, u32 offset, u32 value)
{
	u32 *entry = lvt_at(cpu, offset);

	if (entry)
		*entry = value & (LVT_MASKED | LVT_TYPE | 0xff);
	return entry;
}

/* Without the core's lock. */
void ibs_interrupt(struct cpu *cpu)
{
	if ((cpu->ibs->lvt[OWN_LVT] & (LVT_MASKED | LVT_TYPE)) == LVT_NMI)
		machine.emulator->raise_nmi(cpu->vcpu);
}
