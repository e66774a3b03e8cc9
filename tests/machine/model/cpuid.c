// SPDX-License-Identifier: GPL-2.0
/* Adds to QEMU's CPUID answers the PMU, and a clock that the kernel need not calibrate. */
#include "ibs.h"
#include "uncore.h"

enum {
	AX,
	BX,
	CX,
	DX
};

#define CRYSTAL_HZ 1000000000 /* Linux takes it for the APIC timer's, which QEMU fixes at 1 GHz */

static void set(u32 out[4], u32 ax, u32 bx, u32 cx, u32 dx)
{
	out[AX] = ax;
	out[BX] = bx;
	out[CX] = cx;
	out[DX] = dx;
}

static void describe_intel_pmu(u32 out[4])
{
	bool skylake = machine.chip->family == SKYLAKE;
	u32 version = machine.virtual ? 2 : skylake ? 4 : 5, events = skylake ? 7 : 8;
	u32 any_thread_deprecated = skylake && !machine.virtual ? 0 : BIT(15);

	set(out, version | machine.general << 8 | machine.counter_bits << 16 | events << 24, 0,
	    version < 5 ? 0 : MASK(machine.fixed),
	    machine.fixed | machine.counter_bits << 5 | any_thread_deprecated);
}

static void describe_intel(u32 leaf, u32 out[4])
{
	bool pmu = machine.chip->family != NO_PMU;
	bool architectural_lbr = machine.chip->family == GOLDEN_COVE && !machine.virtual;

	if (leaf == 1 && pmu)
		out[CX] |= BIT(15); /* PDCM */
	if (leaf == 1 && pmu && !machine.virtual) {
		out[CX] |= BIT(2);  /* DTES64 */
		out[DX] |= BIT(21); /* DS */
	}
	if (leaf == 0xa && pmu)
		describe_intel_pmu(out);
	if (leaf == 4 && (out[AX] >> 5 & 7) == 2) /* sets, for L2's ways and line size */
		out[CX] = L2_BYTES / 64 / ((out[BX] >> 22) + 1) - 1;
	if (leaf == 7 && architectural_lbr && out[BX])
		out[DX] |= BIT(19);
	if (leaf == 0x1c && architectural_lbr)
		set(out, BIT(3), 7, 7, 0); /* 32 of them, with every filter and field */
	if (leaf == 0x15)
		set(out, 1, TSC_TICKS_PER_NS, CRYSTAL_HZ, 0);
	if (leaf == 0x16)
		set(out, CYCLES_PER_US, CYCLES_PER_US, 100, 0);
}

/* Linux takes the CPUs that share an L3 from this number and their APIC ids. */
static void describe_amd_l3(u32 out[4])
{
	u32 sharing = machine.topology.cores / machine.dies * machine.topology.threads;

	out[AX] = (out[AX] & MASK(14)) | (sharing - 1) << 14;
}

static void describe_amd(const struct cpu *cpu, u32 leaf, u32 out[4])
{
	if (leaf == 0x80000001)
		out[CX] |= BIT(22) | BIT(23); /* topology extensions, core counters */
	if (leaf == 0x80000001 && machine.ibs)
		out[CX] |= BIT(3) | BIT(10); /* the APIC's extended registers, IBS */
	if (leaf == 0x8000001b && machine.ibs)
		set(out, ibs_capabilities(), 0, 0, 0);
	if (leaf == 0x8000001d && (out[AX] >> 5 & 7) == 3)
		describe_amd_l3(out);
	if (leaf == 0x8000001e)
		set(out, out[AX], out[BX], cpu->socket, 0);
	if (leaf == 0x80000022 && machine.chip->family == ZEN4)
		set(out, 1, machine.general, 0, 0); /* PerfMonV2 */
	fabric_describe(leaf, out);
}

void cpuid_describe(const struct cpu *cpu, u32 leaf, u32 out[4])
{
	if (leaf == 6 && machine.chip->family != NO_PMU && !machine.virtual)
		out[CX] |= BIT(0); /* APERF and MPERF */
	if (leaf == 0x80000007)
		out[DX] |= BIT(8); /* invariant TSC */
	if (machine.chip->family & ZEN)
		describe_amd(cpu, leaf, out);
	else
		describe_intel(leaf, out);
}
