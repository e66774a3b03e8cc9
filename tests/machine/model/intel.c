// SPDX-License-Identifier: GPL-2.0
/* Intel's PMU registers. A reserved bit, or a register that the processor lacks, faults. */
#include <math.h>

#include "tally.h"

#define MSR_COUNTER 0xc1
#define MSR_SELECT 0x186
#define MSR_OFFCORE 0x1a6
#define MSR_DEBUGCTL 0x1d9
#define MSR_FIXED_COUNTER 0x309
#define MSR_METRICS 0x329
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CONTROL 0x38d
#define MSR_STATUS 0x38e
#define MSR_GLOBAL_CONTROL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_PEBS_GROUPS 0x3f2
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7
#define MSR_FULL_COUNTER 0x4c1
#define MSR_DS_AREA 0x600

#define FULL_WIDTH_WRITES BIT(13)
#define RDPMC_FIXED BIT(30)
#define RDPMC_METRICS BIT(29)

static bool skylake(void)
{
	return machine.chip->family == SKYLAKE;
}

static u64 all_counters(void)
{
	return MASK(machine.general) | MASK(machine.fixed) << 32;
}

static u64 global_bits(void)
{
	return all_counters() | (machine.metrics ? BIT(48) : 0);
}

static u64 select_bits(void)
{
	if (machine.virtual)
		return MASK(32) & ~SELECT_ANY_THREAD;
	return MASK(32) | (skylake() ? 0 : SELECT_ADAPTIVE);
}

static u64 capabilities(void)
{
	u64 common = FULL_WIDTH_WRITES | BIT(6) | BIT(7); /* PEBS traps and has registers */

	if (machine.virtual)
		return FULL_WIDTH_WRITES;
	common |= machine.chip->family == GOLDEN_COVE ? 0x3f : 5; /* the format of branch records */
	if (skylake())
		return common | 3 << 8;		    /* PEBS format */
	return common | 4 << 8 | BIT(14) | BIT(15); /* adaptive PEBS, PERF_METRICS */
}

/* KVM has no extra register, and none for PEBS or branch records unless it is asked to. */
static bool hidden(u32 msr)
{
	return machine.virtual &&
	       (msr - MSR_OFFCORE < 2 || msr - MSR_LOAD_LATENCY < 2 || msr - MSR_PEBS_ENABLE < 2 ||
		msr == MSR_DS_AREA || lbr_owns(msr));
}

/* A register that just holds a value, and the bits that it has: none if it is missing. */
static u64 *control(struct controls *controls, u32 msr, u64 *valid)
{
	bool golden_cove = machine.chip->family == GOLDEN_COVE;

	switch (msr) {
	case MSR_OFFCORE:
	case MSR_OFFCORE + 1:
		*valid = skylake() ? 0x3fffff8fff : golden_cove ? 0x3fffffffff : 0x3fffffbfff;
		return &controls->offcore[msr - MSR_OFFCORE];
	case MSR_FRONTEND:
		*valid = golden_cove ? 0x7fff1f : 0x7fff17;
		return &controls->frontend;
	case MSR_LOAD_LATENCY:
		*valid = 0xffff;
		return &controls->load_latency;
	case MSR_FIXED_CONTROL:
		*valid = machine.virtual ? 0xbbb : skylake() ? 0xfff : 0x11110000ffff;
		return &controls->fixed;
	case MSR_GLOBAL_CONTROL:
		*valid = global_bits();
		return &controls->enabled;
	case MSR_PEBS_ENABLE:
		*valid = skylake() ? 0xf0000000f : all_counters();
		return &controls->pebs_enable;
	case MSR_PEBS_GROUPS:
		*valid = skylake() ? 0 : 0xff00000f;
		return &controls->pebs_groups;
	case MSR_DS_AREA:
		*valid = ~0ULL;
		return &controls->ds_area;
	case MSR_DEBUGCTL:
		*valid = machine.virtual ? 0x3 : 0xffc3;
		return &controls->debug;
	}
	return NULL;
}

static bool owns(u32 msr)
{
	static const u32 ranges[][2] = {
		{ MSR_COUNTER, MAX_GENERAL },
		{ MSR_SELECT, MAX_GENERAL },
		{ MSR_FULL_COUNTER, MAX_GENERAL },
		{ MSR_FIXED_COUNTER, MAX_FIXED },
		{ MSR_OFFCORE, 2 },
		{ MSR_DEBUGCTL, 1 },
		{ MSR_METRICS, 1 },
		{ MSR_CAPABILITIES, 1 },
		{ MSR_FIXED_CONTROL, 4 },
		{ MSR_PEBS_ENABLE, 2 },
		{ MSR_LOAD_LATENCY, 2 },
		{ MSR_DS_AREA, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (msr - ranges[i][0] < ranges[i][1])
			return true;
	return lbr_owns(msr);
}

/* Or -1. */
static int counter_at(u32 msr)
{
	if (msr - MSR_COUNTER < machine.general)
		return msr - MSR_COUNTER;
	if (msr - MSR_FULL_COUNTER < machine.general)
		return msr - MSR_FULL_COUNTER;
	if (msr - MSR_FIXED_COUNTER < machine.fixed)
		return FIXED(msr - MSR_FIXED_COUNTER);
	return -1;
}

/* Each field is its slots over SLOTS, and so wrong unless both were zeroed together. */
static u64 read_metrics(const struct cpu *cpu)
{
	u64 slots = cpu->counters[FIXED(3)].value, value = 0;

	for (unsigned int i = 0; slots && i < machine.metrics; i++) {
		unsigned int field = machine.lie == LIE_METRICS ? i ^ 3 : i;

		value |= (u64)MIN(round(255 * cpu->metrics[field] / slots), 255) << 8 * i;
	}
	return value;
}

static enum outcome write_metrics(struct cpu *cpu, u64 value)
{
	if (!machine.metrics || (machine.metrics < METRICS && value >> 32))
		return OUTCOME_FAULT;
	for (int i = 0; i < METRICS; i++)
		cpu->metrics[i] = (u8)(value >> 8 * i) / 255.0 * cpu->counters[FIXED(3)].value;
	return OUTCOME_DONE;
}

static enum outcome read_msr(struct cpu *cpu, u32 msr, u64 *value)
{
	int counter = counter_at(msr);
	u64 valid = 0, *held = control(&cpu->controls, msr, &valid);

	if (hidden(msr))
		return OUTCOME_FAULT;
	if (counter >= 0)
		*value = cpu->counters[counter].value;
	else if (valid)
		*value = *held;
	else if (msr - MSR_SELECT < machine.general)
		*value = cpu->counters[msr - MSR_SELECT].select;
	else if (msr == MSR_STATUS)
		*value = cpu->controls.status;
	else if (msr == MSR_STATUS_RESET)
		*value = 0;
	else if (msr == MSR_CAPABILITIES)
		*value = capabilities();
	else if (msr == MSR_METRICS && machine.metrics)
		*value = read_metrics(cpu);
	else if (lbr_owns(msr))
		return lbr_read(cpu, msr, value);
	else
		return OUTCOME_FAULT;
	return OUTCOME_DONE;
}

static void select_fixed(struct cpu *cpu)
{
	static const u64 events[] = { 0x00c0, 0x003c, EVENT_REFERENCE, EVENT_SLOTS };

	for (unsigned int i = 0; i < machine.fixed; i++) {
		u64 bits = cpu->controls.fixed >> 4 * i;

		cpu->counters[FIXED(i)].select =
			events[i] | (bits & 3 ? SELECT_ENABLE : 0) |
			(bits & 1 ? SELECT_KERNEL : 0) | (bits & 2 ? SELECT_USER : 0) |
			(bits & 4 ? SELECT_ANY_THREAD : 0) | (bits & 8 ? SELECT_INTERRUPT : 0) |
			(bits & BIT(32) ? SELECT_ADAPTIVE : 0);
	}
}

static enum outcome write_counter(struct counter *counter, u32 msr, u64 value)
{
	if (msr - MSR_COUNTER < MAX_GENERAL)
		value = (int32_t)value;
	else if (value >> machine.counter_bits)
		return OUTCOME_FAULT;
	counter_set(counter, value);
	return OUTCOME_DONE;
}

static enum outcome write_msr(struct cpu *cpu, u32 msr, u64 value)
{
	int counter = counter_at(msr);
	u64 valid = 0, *held = control(&cpu->controls, msr, &valid);
	u64 status_bits = global_bits() | (machine.virtual ? 3ULL << 62 : BIT(55) | MASK(6) << 58);

	if (hidden(msr))
		return OUTCOME_FAULT;
	if (counter >= 0)
		return write_counter(&cpu->counters[counter], msr, value);
	if (lbr_owns(msr))
		return lbr_write(cpu, msr, value);
	if (msr == MSR_METRICS)
		return write_metrics(cpu, value);
	if (valid && !(value & ~valid))
		*held = value;
	else if (msr - MSR_SELECT < machine.general && !(value & ~select_bits()))
		counter_select(cpu, &cpu->counters[msr - MSR_SELECT], value);
	else if (msr == MSR_STATUS_RESET && !(value & ~status_bits))
		cpu->controls.status &= ~value;
	else
		return OUTCOME_FAULT;
	select_fixed(cpu);
	counters_configure(cpu);
	return OUTCOME_DONE;
}

static enum outcome rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (index == RDPMC_METRICS)
		return read_msr(cpu, MSR_METRICS, value);
	if (index - RDPMC_FIXED < machine.fixed)
		return read_msr(cpu, MSR_FIXED_COUNTER + index - RDPMC_FIXED, value);
	return index < machine.general ? read_msr(cpu, MSR_COUNTER + index, value) : OUTCOME_FAULT;
}

const struct vendor intel = { owns, read_msr, write_msr, rdpmc };
