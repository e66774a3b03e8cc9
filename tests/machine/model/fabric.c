// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's counters of memory traffic, which all CPUs of a socket share: the data fabric's, and from
 * Zen 4 on the memory controllers' (UMC). Registers are as Linux's amd/uncore.c programs them, and
 * events as AMD lists them for perf.
 */
#include "uncore.h"

#define MSR_FABRIC 0xc0010240 /* event select, counter, event select... */
#define MSR_UMC 0xc0010800    /* likewise, through all controllers */
#define RDPMC_FIRST_FOUR 6
#define RDPMC_OTHERS 16

#define MAX_FABRIC_COUNTERS 16
#define UMCS 12
#define COUNTERS_PER_UMC 4
#define UMC_ENABLE BIT(31)
#define UMC_EVENT_CAS 0x0a

#define EVENTS_PER_CHANNEL 0x40
#define ZEN3_CHANNELS 8
#define ZEN3_EVENT_DRAM 0x07
#define ZEN3_UMASK_DATA 0x38
#define ZEN4_EVENT_DRAM 0x1f

static struct {
	struct uncore_counter fabric[MAX_FABRIC_COUNTERS];
	struct uncore_counter umc[UMCS * COUNTERS_PER_UMC];
} sockets[MAX_UNCORE_SOCKETS];

static bool is_zen4(void)
{
	return machine.chip->family == ZEN4;
}

static unsigned int fabric_counters(void)
{
	if (!machine.uncore || !(machine.chip->family & ZEN))
		return 0;
	return is_zen4() ? MAX_FABRIC_COUNTERS : 4;
}

static unsigned int umc_counters(void)
{
	return machine.uncore && is_zen4() ? UMCS * COUNTERS_PER_UMC : 0;
}

void fabric_describe(u32 leaf, u32 out[4])
{
	if (leaf == 0x80000001 && fabric_counters())
		out[2] |= BIT(24); /* PerfCtrExtNB */
	if (leaf == 0x80000022 && umc_counters()) {
		out[1] |= fabric_counters() << 10 | umc_counters() << 16;
		out[2] = MASK(UMCS); /* those that are active */
	}
}

static double zen3_fabric_total(unsigned int socket, u64 select)
{
	unsigned int event = (u8)select | (select >> 32 & 0xf) << 8 | (select >> 59 & 3) << 12;
	unsigned int channel = event / EVENTS_PER_CHANNEL;
	struct traffic traffic;

	if (event % EVENTS_PER_CHANNEL != ZEN3_EVENT_DRAM || channel >= ZEN3_CHANNELS ||
	    (u8)(select >> 8) != ZEN3_UMASK_DATA)
		return 0;
	traffic = traffic_of_channel(socket, channel, ZEN3_CHANNELS);
	return traffic_lines(&traffic, false) + traffic_lines(&traffic, true);
}

static double zen4_fabric_total(unsigned int socket, u64 select)
{
	unsigned int event = (u8)select | (select >> 32 & 0x3f) << 8;
	unsigned int umask = (u8)(select >> 8) | (select >> 24 & 0xf) << 8;
	unsigned int channel = event / EVENTS_PER_CHANNEL;
	bool remote = (umask | 1) == 0xbff, local = (umask | 1) == 0x7ff;

	if (event % EVENTS_PER_CHANNEL != ZEN4_EVENT_DRAM || channel >= UMCS || !(local || remote))
		return 0;
	return traffic_of_channel(socket, channel, UMCS).lines[remote][umask & 1];
}

/* The mask has 1 for reads only, 2 for writes only, and 0 for both. */
static double umc_total(unsigned int socket, unsigned int umc, u64 select)
{
	unsigned int mask = select >> 8 & 3;
	struct traffic traffic;

	if ((u8)select != UMC_EVENT_CAS)
		return 0;
	traffic = traffic_of_channel(socket, umc, UMCS);
	return (mask & 2 ? 0 : traffic_lines(&traffic, false)) +
	       (mask & 1 ? 0 : traffic_lines(&traffic, true));
}

static struct uncore_counter *counter_of(const struct cpu *cpu, u32 msr)
{
	if (msr - MSR_FABRIC < 2 * fabric_counters())
		return &sockets[cpu->socket].fabric[(msr - MSR_FABRIC) / 2];
	if (msr - MSR_UMC < 2 * umc_counters())
		return &sockets[cpu->socket].umc[(msr - MSR_UMC) / 2];
	return NULL;
}

static double total_of(const struct cpu *cpu, u32 msr, u64 select)
{
	if (msr >= MSR_UMC)
		return umc_total(cpu->socket, (msr - MSR_UMC) / 2 / COUNTERS_PER_UMC, select);
	return (is_zen4() ? zen4_fabric_total : zen3_fabric_total)(cpu->socket, select);
}

enum outcome fabric_rdmsr(struct cpu *cpu, u32 msr, u64 *value)
{
	struct uncore_counter *counter = counter_of(cpu, msr);

	if (!counter)
		return OUTCOME_NOT_MINE;
	uncore_lock(cpu);
	uncore_counter_settle(counter, total_of(cpu, msr, counter->select));
	*value = msr & 1 ? counter->value : counter->select;
	uncore_unlock();
	return OUTCOME_DONE;
}

enum outcome fabric_wrmsr(struct cpu *cpu, u32 msr, u64 value)
{
	struct uncore_counter *counter = counter_of(cpu, msr);

	if (!counter)
		return OUTCOME_NOT_MINE;
	uncore_lock(cpu);
	uncore_counter_settle(counter, total_of(cpu, msr, counter->select));
	if (msr & 1) {
		counter->value = value & MASK(UNCORE_BITS);
	} else {
		counter->select = value;
		uncore_counter_restart(counter,
				       value & (msr >= MSR_UMC ? UMC_ENABLE : SELECT_ENABLE),
				       total_of(cpu, msr, value));
	}
	uncore_unlock();
	return OUTCOME_DONE;
}

/* The L3's counters have the indices between the fabric's first four and its others. */
enum outcome fabric_rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	u32 n = index >= RDPMC_OTHERS ? index - RDPMC_OTHERS + 4 : index - RDPMC_FIRST_FOUR;

	if (n >= fabric_counters() || (index < RDPMC_OTHERS && n >= 4))
		return OUTCOME_NOT_MINE;
	return fabric_rdmsr(cpu, MSR_FABRIC + 2 * n + 1, value);
}
