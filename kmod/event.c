// SPDX-License-Identifier: GPL-2.0
/*
 * Checks events from user space as hostile. Kernel counters skip most of perf's own checks, and a
 * lane's event goes to the hardware without passing through perf at all.
 */
#include "event.h"

#include <net/netlink.h>
#include <asm/msr.h>
#include <asm/perf_event.h>
#include <asm/processor.h>

#include "compat.h"
#include "refuse.h"

#define CODE_BITS (ARCH_PERFMON_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_UMASK)
#define FILTER_BITS \
	(ARCH_PERFMON_EVENTSEL_EDGE | ARCH_PERFMON_EVENTSEL_INV | ARCH_PERFMON_EVENTSEL_CMASK)
#define MODE_BITS \
	(ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_ENABLE)
#define ONE_MODE (TMA_EVENT_F_USER_ONLY | TMA_EVENT_F_KERNEL_ONLY)

#define INTEL_PMU_LEAF 0xa
#define INTEL_ANYTHREAD_DEPRECATED BIT(15) /* in that leaf's EDX */
#define INTEL_CAP_PERF_METRICS BIT(15)
#define INTEL_PMU_EXTENDED_LEAF 0x23
#define INTEL_COUNTERS_SUBLEAF 1
#define INTEL_TOPDOWN_COUNTERS GENMASK(6, 4) /* among the fixed ones, from Skymont on */
#define PERF_REF_CYCLES 0x0300
#define PERF_SLOTS 0x0400
#define AMD_PMU_LEAF 0x80000022
#define AMD_FIRST_ZEN_FAMILY 0x17
#define AMD_COUNTER_BITS 48
#define AMD_PAIRED_EVENT 0x003

static bool is_intel(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL;
}

static bool is_guest(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR);
}

/* As perf counts them. Before Zen, an event's counters depend on rules that we do not know. */
static unsigned int amd_counters(void)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_AMD || boot_cpu_data.x86 < AMD_FIRST_ZEN_FAMILY)
		return 0;
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return AMD64_NUM_COUNTERS;
	return tma_has_perfmon_v2() ? cpuid_ebx(AMD_PMU_LEAF) & 0xf : AMD64_NUM_COUNTERS_CORE;
}

u32 tma_general_counters(void)
{
	unsigned int count = amd_counters();

	if (is_intel() && boot_cpu_has(X86_FEATURE_ARCH_PERFMON)) {
		u32 eax = cpuid_eax(INTEL_PMU_LEAF);

		/* Version 1 has no global control with which to freeze. */
		if ((eax & 0xff) >= 2)
			count = eax >> 8 & 0xff;
	}
	return BIT_ULL(min(count, 32U)) - 1;
}

unsigned int tma_counter_bits(void)
{
	return is_intel() ? clamp(cpuid_eax(INTEL_PMU_LEAF) >> 16 & 0xff, 1U, 64U) :
			    AMD_COUNTER_BITS;
}

u32 tma_global_control(void)
{
	if (is_intel())
		return MSR_CORE_PERF_GLOBAL_CTRL;
	return tma_has_perfmon_v2() ? MSR_AMD64_PERF_CNTR_GLOBAL_CTL : 0;
}

int tma_require_pmu(struct netlink_ext_ack *extack)
{
	if (tma_general_counters())
		return 0;
	return refuse(extack, ENODEV, "this machine has no core PMU that the module can drive");
}

static u64 allowed_bits(void)
{
	if (!is_intel())
		return CODE_BITS | FILTER_BITS | AMD64_EVENTSEL_EVENT;
	if (cpuid_edx(INTEL_PMU_LEAF) & INTEL_ANYTHREAD_DEPRECATED)
		return CODE_BITS | FILTER_BITS;
	return CODE_BITS | FILTER_BITS | ARCH_PERFMON_EVENTSEL_ANY;
}

static int validate_bits(const struct tma_event *event, struct netlink_ext_ack *extack)
{
	if (event->config & ARCH_PERFMON_EVENTSEL_INT)
		return refuse(extack, EINVAL, "an event sets the interrupt bit");
	if (event->config & ARCH_PERFMON_EVENTSEL_PIN_CONTROL)
		return refuse(extack, EINVAL, "an event sets the pin-control bit");
	if (event->config & MODE_BITS)
		return refuse(extack, EINVAL, "an event sets the enable, user or kernel bit");
	if (event->config & ~allowed_bits())
		return refuse(extack, EINVAL, "an event sets bits that are reserved on this CPU");
	if (event->flags & ~(ONE_MODE | TMA_EVENT_F_METRICS))
		return refuse(extack, EINVAL, "an event has an unknown flag");
	if ((event->flags & ONE_MODE) == ONE_MODE)
		return refuse(extack, EINVAL, "an event is both user-only and kernel-only");
	return 0;
}

/*
 * perf derives a lane's constraints afresh from its running event at each reschedule. These codes
 * would move it to a fixed counter, whose control register all fixed counters share.
 */
static bool fits_fixed_counter(u64 config)
{
	u64 code = config & ~ARCH_PERFMON_EVENTSEL_ANY;

	/* Before version 5, this is the crystal's clock, which no fixed counter has. */
	if (code == 0x013c)
		return (cpuid_eax(INTEL_PMU_LEAF) & 0xff) >= 5;
	return code == 0x003c || code == 0x00c0 || code == 0x01c0;
}

static u32 fixed_counters(void)
{
	u32 general, fixed, ecx, edx;

	if (boot_cpu_data.cpuid_level < INTEL_PMU_EXTENDED_LEAF ||
	    !(cpuid_eax(INTEL_PMU_EXTENDED_LEAF) & BIT(INTEL_COUNTERS_SUBLEAF)))
		return cpuid_ecx(INTEL_PMU_LEAF);
	cpuid_count(INTEL_PMU_EXTENDED_LEAF, INTEL_COUNTERS_SUBLEAF, &general, &fixed, &ecx, &edx);
	return fixed;
}

/* These are ordinary events on other CPUs, so they cannot be refused as the ones above are. */
bool tma_event_prefers_fixed(u64 config)
{
	if (!is_intel())
		return false;
	/* A guest's version is 2 on any CPU, but perf goes by the CPU's model. */
	if (config == 0x013c)
		return is_guest();
	return (config == 0x0073 || config == 0x019c || config == 0x02c2) &&
	       (fixed_counters() & INTEL_TOPDOWN_COUNTERS);
}

static int validate_code(u64 config, enum tma_role role, struct netlink_ext_ack *extack)
{
	if (!is_intel()) {
		if (!config || (config & AMD64_EVENTSEL_EVENT) == AMD_PAIRED_EVENT)
			return refuse(extack, EINVAL, "an event is empty or needs two counters");
		return 0;
	}
	if (role == TMA_ROLE_ALWAYS && (config == PERF_REF_CYCLES || config == PERF_SLOTS))
		return 0;
	if (!(config & ARCH_PERFMON_EVENTSEL_EVENT))
		return refuse(extack, EINVAL,
			      "an event has code 0, which no general counter takes");
	if (role == TMA_ROLE_LANE && fits_fixed_counter(config))
		return refuse(extack, EINVAL,
			      "a lane has an event that belongs on a fixed counter");
	return 0;
}

static int validate_metrics(const struct tma_event *event, struct netlink_ext_ack *extack)
{
	u64 capabilities;

	if (!is_intel() || event->config != PERF_SLOTS)
		return refuse(extack, EINVAL, "only SLOTS can have the metrics flag");
	/* Without the capability, reading PERF_METRICS would fault. */
	if (rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &capabilities) ||
	    !(capabilities & INTEL_CAP_PERF_METRICS)) {
		if (is_guest())
			return refuse(extack, EOPNOTSUPP,
				      "the hypervisor offers no PERF_METRICS register");
		return refuse(extack, EOPNOTSUPP, "this CPU has no PERF_METRICS register");
	}
	if (!TMA_PERF_HAS_METRICS)
		return refuse(extack, EOPNOTSUPP,
			      "this kernel is too old for the CPU's PERF_METRICS register");
	return 0;
}

int tma_event_validate(const struct tma_event *event, enum tma_role role,
		       struct netlink_ext_ack *extack)
{
	int err = validate_bits(event, extack) ?: validate_code(event->config, role, extack);

	if (err)
		return err;
	if (role == TMA_ROLE_ALWAYS && (event->counters || event->config1))
		return refuse(extack, EINVAL, "an always-on event has counters or an extra value");
	if (role == TMA_ROLE_LANE && !(event->counters & tma_general_counters()))
		return refuse(extack, EINVAL, "a lane's event allows none of this CPU's counters");
	return event->flags & TMA_EVENT_F_METRICS ? validate_metrics(event, extack) : 0;
}

int tma_events_in(const struct nlattr *attr)
{
	if (!attr)
		return 0;
	if (nla_len(attr) % sizeof(struct tma_event))
		return -1;
	return nla_len(attr) / sizeof(struct tma_event);
}

struct tma_event tma_event_at(const struct nlattr *attr, unsigned int index)
{
	struct tma_event event;

	memcpy(&event, nla_data(attr) + index * sizeof(event), sizeof(event));
	return event;
}
