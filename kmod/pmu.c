// SPDX-License-Identifier: GPL-2.0
/*
 * Claims counters from perf, and swaps their events behind its back. All that leans on perf's
 * internals is in this file; check.c tries it out at every start.
 *
 * perf has no way to switch a batch of events, and disabling and enabling them takes task context
 * and a number of register writes that is quadratic in the counters. So each lane is a pinned perf
 * event whose hw.config we rewrite. Because hw.config always holds the running event, perf can
 * move or reload a lane at any time and lose nothing.
 */
#include "pmu.h"

#include <linux/perf_event.h>
#include <asm/msr.h>
#include <asm/tsc.h>

#include "compat.h"
#include "event.h"
#include "refuse.h"

/*
 * PERF_X86_EVENT_TOPDOWN, from a header that is not shipped. With it, perf starts SLOTS and
 * PERF_METRICS at zero, keeps them across reschedules, and zeroes both at each read.
 */
#define PERF_FLAG_TOPDOWN 0x4000
/* Valid in no extra register, so perf never lets a neighbour share ours, or trade it. */
#define EXTRA_EXCLUSIVE U64_MAX

#define RDPMC_SLOTS (INTEL_PMC_FIXED_RDPMC_BASE | (INTEL_PMC_IDX_FIXED_SLOTS - INTEL_PMC_IDX_FIXED))
#define SLOTS_TOP_BIT BIT_ULL(47)

/* Each fixed counter's part of the control register that they share. */
#define FIXED_CONTROL_BITS 4
#define FIXED_CONTROL_KERNEL BIT(0)
#define FIXED_CONTROL_USER BIT(1)

static int explain(long err, struct netlink_ext_ack *extack)
{
	switch (err) {
	case -ENOMEM:
		return refuse(extack, ENOMEM, "perf is out of memory");
	case -ENOENT:
	case -ENODEV:
		return refuse(
			extack, ENODEV,
			"this kernel's perf does not drive this CPU's counters; the boot log says why");
	case -EINVAL:
		return refuse(extack, EINVAL, "perf rejects an event or its extra-register value");
	case -ENXIO:
		return refuse(extack, EOPNOTSUPP, "the hypervisor hides an extra register");
	case -EBUSY:
		return refuse(extack, EBUSY, "the PMU is reserved by something other than perf");
	case -EACCES:
	case -EPERM:
		return refuse(extack, EPERM, "a security policy forbids the caller to count");
	default:
		return refuse(extack, EOPNOTSUPP, "perf cannot count an event on this CPU");
	}
}

/* A guest with a mediated PMU has all the counters while it runs, and perf then lets nobody count
 * it. */
static bool only_host_may_count(struct perf_event_attr *attr, int cpu)
{
	struct perf_event *trial;

	attr->exclude_guest = 1;
	trial = perf_event_create_kernel_counter(attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(trial))
		return false;
	perf_event_release_kernel(trial);
	return true;
}

/* Creates @event disabled: it takes no counter yet. */
static struct perf_event *create(const struct tma_event *event, int cpu,
				 struct netlink_ext_ack *extack)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = event->config,
		.config1 = event->config1,
		.disabled = 1,
		.pinned = 1,
		.exclude_kernel = !!(event->flags & TMA_EVENT_F_USER_ONLY),
		.exclude_user = !!(event->flags & TMA_EVENT_F_KERNEL_ONLY),
	};
	struct perf_event *created = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

	if (!IS_ERR(created))
		return created;
	if (PTR_ERR(created) == -EOPNOTSUPP && only_host_may_count(&attr, cpu))
		return ERR_PTR(refuse(
			extack, EOPNOTSUPP,
			"a KVM guest has a mediated PMU (enable_mediated_pmu), which shuts out counters that include guests"));
	return ERR_PTR(explain(PTR_ERR(created), extack));
}

/*
 * An event to keep, and then release, around a run of short-lived ones. perf allocates buffers for
 * every CPU whenever its first event is created.
 */
struct perf_event *tma_pmu_anchor(const struct tma_event *event, int cpu,
				  struct netlink_ext_ack *extack)
{
	return create(event, cpu, extack);
}

/* Has perf check @event, and takes from it the event select and the extra register. */
int tma_pmu_resolve(const struct tma_event *event, int cpu, struct tma_setting *setting,
		    struct netlink_ext_ack *extack)
{
	struct perf_event *trial = create(event, cpu, extack);

	if (IS_ERR(trial))
		return PTR_ERR(trial);
	*setting = (struct tma_setting){
		.select = trial->hw.config,
		.extra = event->config1,
		.msr = trial->hw.extra_reg.reg,
		.counters = event->counters,
		.restricted = tma_general_counters() & ~event->counters,
	};
	perf_event_release_kernel(trial);

	/*
	 * Without a counter mask the hardware ignores the invert flag. perf does not, and no longer
	 * takes the event for that of a fixed counter.
	 */
	if (event->counters && tma_event_prefers_fixed(event->config))
		setting->select |= ARCH_PERFMON_EVENTSEL_INV;
	/* A kernel that does not know the CPU ignores config1 in silence. */
	if (event->config1 && !setting->msr)
		return refuse(
			extack, EINVAL,
			"this kernel knows no extra register for an event; it may be too old for the CPU");
	return 0;
}

/*
 * perf may allow the event that holds an extra register on more counters than Intel does. A plain
 * lane of the same class is then the better guide to where it belongs.
 */
static void place_like_plain_lane(struct tma_claim *holder, const struct tma_claim *claims,
				  unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (!claims[i].msr && claims[i].event.counters == holder->event.counters) {
			holder->select = claims[i].select;
			return;
		}
}

/* Fills in the rest of @claims from their events. */
int tma_pmu_resolve_claims(struct tma_claim *claims, unsigned int count, int cpu,
			   struct netlink_ext_ack *extack)
{
	for (unsigned int i = 0; i < count; i++) {
		struct tma_setting setting;
		int err = tma_pmu_resolve(&claims[i].event, cpu, &setting, extack);

		if (err)
			return err;
		if (setting.msr && !claims[i].event.counters)
			return refuse(extack, EINVAL, "an always-on event uses an extra register");
		claims[i].select = setting.select;
		claims[i].msr = setting.msr;
	}
	for (unsigned int i = 0; i < count; i++)
		if (claims[i].msr)
			place_like_plain_lane(&claims[i], claims, count);
	return 0;
}

static bool sits_in(int idx, u32 counters)
{
	return (unsigned int)idx < INTEL_PMC_IDX_FIXED && (counters & BIT(idx));
}

static bool is_granted(const struct perf_event *event)
{
	/* Neither creating nor enabling reports a pinned event that does not fit. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

/* Returns the running event, or EBUSY if perf has no counter for it. */
struct perf_event *tma_pmu_take(const struct tma_claim *claim, int cpu,
				struct netlink_ext_ack *extack)
{
	struct perf_event *event = create(&claim->event, cpu, extack);

	if (IS_ERR(event))
		return event;
	if (claim->msr) {
		/* perf books the register for us, and never writes it. */
		event->hw.extra_reg.reg = 0;
		event->hw.extra_reg.config = EXTRA_EXCLUSIVE;
	}
	if (claim->event.counters)
		event->hw.config = claim->select;
	if (claim->event.flags & TMA_EVENT_F_METRICS)
		event->hw.flags |= PERF_FLAG_TOPDOWN;
	perf_event_enable(event);
	if (is_granted(event))
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(refuse(extack, EBUSY, "someone else holds a counter that the plan needs"));
}

int tma_pmu_claim(struct tma_pmu *pmu, const struct tma_claim *claims, unsigned int nr_always,
		  unsigned int nr_lanes, int cpu, struct netlink_ext_ack *extack)
{
	*pmu = (struct tma_pmu){ .nr_always = nr_always,
				 .nr_lanes = nr_lanes,
				 .global_control = tma_global_control(),
				 .width_mask = GENMASK_ULL(tma_counter_bits() - 1, 0) };
	for (unsigned int i = 0; i < nr_always + nr_lanes; i++) {
		struct perf_event *event = tma_pmu_take(&claims[i], cpu, extack);

		if (IS_ERR(event)) {
			tma_pmu_release(pmu);
			return PTR_ERR(event);
		}
		pmu->counter[i].event = event;
		pmu->counter[i].class = claims[i].event.counters;
		pmu->counter[i].extra = EXTRA_EXCLUSIVE;
		if (claims[i].event.flags & TMA_EVENT_F_METRICS)
			pmu->slots = &pmu->counter[i];
	}
	if (!pmu->slots || READ_ONCE(pmu->slots->event->hw.idx) == INTEL_PMC_IDX_FIXED_SLOTS)
		return 0;
	tma_pmu_release(pmu);
	return refuse(
		extack, EOPNOTSUPP,
		"this kernel is too old for the CPU: its perf does not know the SLOTS counter");
}

/* Nothing needs restoring: perf programs each register anew for its next user. */
void tma_pmu_release(struct tma_pmu *pmu)
{
	for (unsigned int i = TMA_MAX_COUNTERS; i--;)
		if (pmu->counter[i].event)
			perf_event_release_kernel(pmu->counter[i].event);
	memset(pmu, 0, sizeof(*pmu));
}

/* Reading an event that is not running here would use a stale counter index. */
static bool runs_on(const struct perf_event *event, int cpu)
{
	return is_granted(event) && READ_ONCE(event->oncpu) == cpu;
}

static bool all_held(const struct tma_pmu *pmu)
{
	const struct tma_counter *lanes = &pmu->counter[pmu->nr_always];
	const struct tma_counter *end = lanes + pmu->nr_lanes;
	const struct tma_counter *counter = pmu->counter;
	int cpu = smp_processor_id();

	for (; counter < lanes; counter++)
		if (!runs_on(counter->event, cpu))
			return false;
	/* On a fixed counter, config_base is the control register that all of those share. */
	for (; counter < end; counter++)
		if (!runs_on(counter->event, cpu) ||
		    (unsigned int)counter->event->hw.idx >= INTEL_PMC_IDX_FIXED)
			return false;
	return !pmu->slots || pmu->slots->event->hw.idx == INTEL_PMC_IDX_FIXED_SLOTS;
}

/*
 * Reads a counter as user space does through perf's mapped page, for a third of the instructions
 * that perf's own read takes. perf folds the register into its count whenever it reloads it, which
 * an overflow's NMI can do at any moment.
 */
static __always_inline u64 unread(const struct tma_pmu *pmu, const struct tma_counter *counter)
{
	struct perf_event *event = counter->event;
	u64 count, since;

	do {
		count = local64_read(&event->count);
		since = native_read_pmc(event->hw.event_base_rdpmc);
		since -= local64_read(&event->hw.prev_count);
	} while (unlikely(local64_read(&event->count) != count));
	return count + (since & pmu->width_mask) - counter->total;
}

static __always_inline u64 consume(const struct tma_pmu *pmu, struct tma_counter *counter)
{
	u64 delta = unread(pmu, counter);

	counter->total += delta;
	return delta;
}

/*
 * Reads and restarts SLOTS and PERF_METRICS as perf would, but without its two walks over all the
 * running events, which take longer than the rest of the swap. Across a reschedule perf saves both
 * registers, having added to its count what SLOTS had gained over the value that it saved before.
 */
static u64 consume_slots(struct tma_counter *counter, u64 *metrics)
{
	struct perf_event *event = counter->event;
	u64 count, slots, delta;

	do {
		count = local64_read(&event->count);
		slots = native_read_pmc(RDPMC_SLOTS);
		*metrics = native_read_pmc(INTEL_PMC_FIXED_RDPMC_METRICS);
	} while (unlikely(local64_read(&event->count) != count));
	delta = count - counter->total + slots - min(slots, tma_saved_slots(&event->hw));

	/* In this order, says Intel. */
	wrmsrq(MSR_CORE_PERF_FIXED_CTR3, 0);
	wrmsrq(MSR_PERF_METRICS, 0);
	tma_forget_saved_slots(&event->hw);
	counter->total = local64_read(&event->count);
	return delta;
}

static bool counted_rightly(const struct tma_counter *lane, const struct tma_setting *setting)
{
	const struct hw_perf_event *hw = &lane->event->hw;

	if (!setting->restricted)
		return true;
	/* A lane that has moved may have been anywhere in between. */
	return hw->idx == lane->idx && hw->last_tag == lane->tag &&
	       sits_in(hw->idx, setting->counters);
}

static bool load_lane(const struct tma_pmu *pmu, struct tma_counter *lane,
		      const struct tma_setting *setting)
{
	struct hw_perf_event *hw = &lane->event->hw;

	if (setting->restricted) {
		lane->idx = hw->idx;
		lane->tag = hw->last_tag;
	}
	if (hw->config == setting->select)
		return true;
	/*
	 * A value that faults must not reach hw.config, from where perf would write it. Without a
	 * global control the write would start the lane early, and perf's thaw makes it anyway.
	 */
	if (likely(pmu->global_control) &&
	    wrmsrq_safe(hw->config_base, setting->select | ARCH_PERFMON_EVENTSEL_ENABLE))
		return false;
	hw->config = setting->select;
	return true;
}

static bool load_extra(struct tma_counter *holder, const struct tma_setting *setting)
{
	if (holder->extra == setting->extra)
		return true;
	if (wrmsrq_safe(setting->msr, setting->extra))
		return false;
	holder->extra = setting->extra;
	return true;
}

/* Reads the lanes into @count and loads @next. Returns whether the counts can be trusted. */
static noinline bool swap_lanes(struct tma_pmu *pmu, const struct tma_setting *next, u64 *count)
{
	static const struct tma_setting unused[TMA_MAX_LANES];
	struct tma_counter *lanes = &pmu->counter[pmu->nr_always], *end = lanes + pmu->nr_lanes;
	const struct tma_setting *last = pmu->loaded ?: unused;
	bool trusted = pmu->loaded_well;

	pmu->loaded = next;
	pmu->loaded_well = true;
	for (struct tma_counter *lane = lanes; lane < end; lane++, last++, next++) {
		if (likely(last->select)) {
			*count++ = consume(pmu, lane);
			if (unlikely(!counted_rightly(lane, last)))
				trusted = false;
		} else if (next->select) {
			/* An unused lane went on counting its last event. */
			consume(pmu, lane);
		}
		if (unlikely(!next->select))
			continue;
		if (unlikely(!load_lane(pmu, lane, next)))
			pmu->loaded_well = false;
		if (next->msr && unlikely(!load_extra(&lanes[next->holder], next)))
			pmu->loaded_well = false;
	}
	return trusted || !pmu->nr_lanes;
}

/*
 * Going past perf's count of freezes is safe here: perf itself freezes only with interrupts off,
 * no event is being added, and its NMI handler leaves the PMU as it found it.
 */
static __always_inline enum tma_swap_result freeze_and_swap(struct tma_pmu *pmu,
							    const struct tma_setting *next,
							    struct tma_slice *slice, u64 *frozen)
{
	struct pmu *driver = pmu->counter[0].event->pmu;
	bool trusted;

	lockdep_assert_irqs_disabled();
	if (!all_held(pmu))
		return TMA_SWAP_LOST;

	driver->pmu_disable(driver);
	if (frozen)
		*frozen = rdtsc();
	trusted = swap_lanes(pmu, next, &slice->count[pmu->nr_always]);
	for (unsigned int i = 0; i < pmu->nr_always; i++)
		if (&pmu->counter[i] == pmu->slots)
			slice->count[i] = consume_slots(pmu->slots, &slice->metrics);
		else
			slice->count[i] = consume(pmu, &pmu->counter[i]);
	return trusted ? TMA_SWAP_KEEP : TMA_SWAP_DROP;
}

void tma_pmu_thaw(struct tma_pmu *pmu)
{
	struct pmu *driver = pmu->counter[0].event->pmu;

	driver->pmu_enable(driver);
}

/*
 * Ends a slice and begins one with the settings @next, which must stay valid until the next swap.
 */
enum tma_swap_result tma_pmu_swap(struct tma_pmu *pmu, const struct tma_setting *next,
				  struct tma_slice *slice)
{
	enum tma_swap_result result = freeze_and_swap(pmu, next, slice, NULL);

	if (result != TMA_SWAP_LOST)
		tma_pmu_thaw(pmu);
	return result;
}

/*
 * A swap to the same settings reads everything, restarts PERF_METRICS, and writes no event. Unless
 * it is lost, it sets the TSC at which the PMU was @frozen, and the caller has to thaw that.
 */
enum tma_swap_result tma_pmu_freeze_and_read(struct tma_pmu *pmu, struct tma_slice *slice,
					     u64 *frozen)
{
	return freeze_and_swap(pmu, pmu->loaded, slice, frozen);
}

/* Whether a lane is outside its class. Only a hint, so interrupts may be on. */
bool tma_pmu_misplaced(const struct tma_pmu *pmu)
{
	for (unsigned int i = pmu->nr_always; i < pmu->nr_always + pmu->nr_lanes; i++)
		if (!sits_in(READ_ONCE(pmu->counter[i].event->hw.idx), pmu->counter[i].class))
			return true;
	return false;
}

/* Whether the control register of @counter holds what perf, or a swap, last wrote to it. */
static bool is_programmed(const struct tma_counter *counter)
{
	const struct hw_perf_event *hw = &counter->event->hw;
	u64 control;

	if (rdmsrq_safe(hw->config_base, &control))
		return false;
	if (hw->idx < INTEL_PMC_IDX_FIXED)
		return lower_32_bits(control) ==
		       lower_32_bits(hw->config | ARCH_PERFMON_EVENTSEL_ENABLE);
	control >>= FIXED_CONTROL_BITS * (hw->idx - INTEL_PMC_IDX_FIXED);
	return !(control & FIXED_CONTROL_KERNEL) == !(hw->config & ARCH_PERFMON_EVENTSEL_OS) &&
	       !(control & FIXED_CONTROL_USER) == !(hw->config & ARCH_PERFMON_EVENTSEL_USR);
}

/* Whether nothing has stopped the first @count counters. They must be held, and not frozen. */
static bool first_running(const struct tma_pmu *pmu, unsigned int count)
{
	u64 enabled = U64_MAX;

	if (pmu->global_control && rdmsrq_safe(pmu->global_control, &enabled))
		return false;
	for (const struct tma_counter *counter = pmu->counter; count--; counter++)
		if (!(enabled & BIT_ULL(counter->event->hw.idx)) || !is_programmed(counter))
			return false;
	return true;
}

/* Whether other tools have left all our registers alone. Costs two reads for each counter. */
bool tma_pmu_all_running(const struct tma_pmu *pmu)
{
	unsigned int count = pmu->nr_always + pmu->nr_lanes;

	if (!all_held(pmu) || !first_running(pmu, count))
		return false;
	/* perf has every counter but SLOTS run up towards zero, so its top bit is set. */
	for (const struct tma_counter *counter = pmu->counter; count--; counter++)
		if (counter != pmu->slots &&
		    native_read_pmc(counter->event->hw.event_base_rdpmc) <= pmu->width_mask / 2)
			return false;
	return true;
}

/*
 * Just after the swap that ended @slice of the settings @last: whether the counters that counted
 * nothing are still programmed. Costs a read for each of them that the swap has not written.
 */
bool tma_pmu_silent_running(const struct tma_pmu *pmu, const struct tma_setting *last,
			    const struct tma_slice *slice)
{
	const struct tma_counter *lanes = &pmu->counter[pmu->nr_always];
	const u64 *count = slice->count;
	unsigned long silent = 0, flags;
	bool running = true;
	unsigned int i;

	for (i = 0; i < pmu->nr_always; i++)
		if (!*count++)
			silent |= BIT(i);
	for (i = 0; last && i < pmu->nr_lanes; i++)
		if (last[i].select && !*count++ &&
		    READ_ONCE(lanes[i].event->hw.config) == last[i].select)
			silent |= BIT(pmu->nr_always + i);
	if (!silent)
		return true;

	local_irq_save(flags);
	if (all_held(pmu))
		for_each_set_bit(i, &silent, TMA_MAX_COUNTERS)
			running &= is_programmed(&pmu->counter[i]);
	local_irq_restore(flags);
	return running;
}

/*
 * Whether the open slice has had fewer than @cycles. Costs one register read, and two more if
 * there has been no cycle at all since the last call, as there would not be on a stopped counter.
 */
bool tma_pmu_cycles_below(struct tma_pmu *pmu, u64 cycles)
{
	u64 before = pmu->idle_cycles, open;

	if (!all_held(pmu))
		return false;
	open = unread(pmu, &pmu->counter[0]);
	pmu->idle_cycles = pmu->counter[0].total + open;
	return open < cycles && (pmu->idle_cycles != before || first_running(pmu, 1));
}

static bool level_1_adds_up(u64 metrics)
{
	unsigned int sum = 0;

	for (unsigned int field = 0; field < 4; field++)
		sum += (u8)(metrics >> 8 * field);
	return sum >= 240 && sum <= 270;
}

/* Without PERF_FLAG_TOPDOWN, perf starts SLOTS as any counter. The first swap wipes that out. */
bool tma_pmu_slots_preloaded(const struct tma_pmu *pmu)
{
	return all_held(pmu) && (native_read_pmc(RDPMC_SLOTS) & SLOTS_TOP_BIT);
}

/* Whether perf treats SLOTS as PERF_FLAG_TOPDOWN should make it. Spoils the open slice. */
bool tma_pmu_slots_behave(struct tma_pmu *pmu)
{
	struct pmu *driver = pmu->counter[0].event->pmu;
	u64 before, metrics, after;

	if (!all_held(pmu))
		return false;
	driver->pmu_disable(driver);
	before = native_read_pmc(RDPMC_SLOTS);
	metrics = native_read_pmc(INTEL_PMC_FIXED_RDPMC_METRICS);
	driver->read(pmu->slots->event);
	after = native_read_pmc(RDPMC_SLOTS);
	driver->pmu_enable(driver);

	/* A user-only SLOTS has counted nothing here. */
	if (!before)
		return true;
	return !(before & SLOTS_TOP_BIT) && after < before && level_1_adds_up(metrics);
}
