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
#define PERF_REF_CYCLES 0x0300
#define PERF_SLOTS 0x0400
#define AMD_PMU_LEAF 0x80000022
#define AMD_COUNTER_BITS 48
#define AMD_PAIRED_EVENT 0x003

static bool is_intel(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL;
}

u32 tma_general_counters(void)
{
	unsigned int count = 0;

	if (is_intel() && boot_cpu_has(X86_FEATURE_ARCH_PERFMON)) {
		u32 eax = cpuid_eax(INTEL_PMU_LEAF);

		/* Version 1 has no global control with which to freeze. */
		if ((eax & 0xff) >= 2)
			count = eax >> 8 & 0xff;
	} else if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD && tma_has_perfmon_v2()) {
		count = cpuid_ebx(AMD_PMU_LEAF) & 0xf;
	}
	return BIT_ULL(min(count, 32U)) - 1;
}

unsigned int tma_counter_bits(void)
{
	return is_intel() ? clamp(cpuid_eax(INTEL_PMU_LEAF) >> 16 & 0xff, 1U, 64U) :
			    AMD_COUNTER_BITS;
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
	u32 low, high;

	if (!is_intel() || event->config != PERF_SLOTS)
		return refuse(extack, EINVAL, "only SLOTS can have the metrics flag");
	/* Without the capability, reading PERF_METRICS would fault. */
	if (rdmsr_safe(MSR_IA32_PERF_CAPABILITIES, &low, &high) || !(low & INTEL_CAP_PERF_METRICS))
		return refuse(extack, EOPNOTSUPP, "this CPU has no PERF_METRICS register");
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
