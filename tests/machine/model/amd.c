// SPDX-License-Identifier: GPL-2.0
/* AMD's core PMU registers. A reserved bit faults, and so do PerfMonV2's registers on Zen 3. */
#include "ibs.h"

#define MSR_STATUS 0xc0000300
#define MSR_GLOBAL_CONTROL 0xc0000301
#define MSR_STATUS_CLEAR 0xc0000302
#define MSR_PAIRS 0xc0010200 /* event select, counter, event select... */

#define SELECT_BITS 0x30fffd7ffff
#define SELECT_GUEST BIT(40)
#define SELECT_HOST BIT(41)

static bool owns(u32 msr)
{
	return msr - MSR_STATUS < 3 || msr - MSR_PAIRS < 2 * machine.general || ibs_owns(msr);
}

static bool missing(u32 msr)
{
	return msr < MSR_PAIRS && machine.chip->family != ZEN4;
}

static enum outcome read_msr(struct cpu *cpu, u32 msr, u64 *value)
{
	if (ibs_owns(msr))
		return ibs_read(cpu, msr, value);
	if (missing(msr))
		return OUTCOME_FAULT;
	if (msr == MSR_STATUS)
		*value = cpu->controls.status;
	else if (msr == MSR_GLOBAL_CONTROL)
		*value = cpu->controls.enabled;
	else if (msr == MSR_STATUS_CLEAR)
		*value = 0;
	else if (msr & 1)
		*value = cpu->counters[(msr - MSR_PAIRS) / 2].value;
	else
		*value = cpu->counters[(msr - MSR_PAIRS) / 2].select;
	return OUTCOME_DONE;
}

static enum outcome write_pair(struct cpu *cpu, u32 offset, u64 value)
{
	struct counter *counter = &cpu->counters[offset / 2];

	if (offset & 1) {
		counter_set(counter, value);
		return OUTCOME_DONE;
	}
	if (value & ~SELECT_BITS)
		return OUTCOME_FAULT;
	/* No guest ever runs here. */
	if ((value & (SELECT_GUEST | SELECT_HOST)) == SELECT_GUEST)
		value &= ~(SELECT_USER | SELECT_KERNEL);
	counter_select(cpu, counter, value);
	counters_configure(cpu);
	return OUTCOME_DONE;
}

static enum outcome write_msr(struct cpu *cpu, u32 msr, u64 value)
{
	if (ibs_owns(msr))
		return ibs_write(cpu, msr, value);
	if (missing(msr))
		return OUTCOME_FAULT;
	if (msr >= MSR_PAIRS)
		return write_pair(cpu, msr - MSR_PAIRS, value);
	if (msr == MSR_GLOBAL_CONTROL && !(value & ~MASK(machine.general)))
		cpu->controls.enabled = value;
	else if (msr == MSR_STATUS_CLEAR) /* Linux sets bits here that the status does not have */
		cpu->controls.status &= ~value;
	else
		return OUTCOME_FAULT;
	counters_configure(cpu);
	return OUTCOME_DONE;
}

static enum outcome rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (index >= machine.general)
		return OUTCOME_FAULT;
	return read_msr(cpu, MSR_PAIRS + 2 * index + 1, value);
}

const struct vendor amd = { owns, read_msr, write_msr, rdpmc };
