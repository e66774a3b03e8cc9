// SPDX-License-Identifier: GPL-2.0
/*
 * Tries the swap out on a loop whose branches are known, before any count is believed. It is what
 * stands between a kernel whose perf has changed and a report full of wrong numbers.
 */
#include "check.h"

#include <linux/workqueue.h>

#include "alloc.h"
#include "refuse.h"

#define BRANCHES 20000 /* some 10 us with interrupts off */
#define ATTEMPTS 5     /* an NMI or SMI adds branches of its own */
#define WORKER_PATIENCE (2 * HZ)

enum outcome {
	PASSED,
	LOST,
	NO_CYCLES,
	WRONG_COUNT,
	WRONG_EVENT,
	WRONG_SLOTS,
	PRELOADED_SLOTS
};

struct check {
	struct work_struct work;
	struct completion done;
	struct tma_pmu *pmu;
	struct tma_setting counting[TMA_MAX_LANES];
	struct tma_setting silent[TMA_MAX_LANES]; /* user mode only: nothing to count here */
	bool counts_kernel;
	enum outcome outcome;
};

static void branch(void)
{
	unsigned int left = BRANCHES;

	asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc", "memory");
}

static bool lanes_within(const struct tma_pmu *pmu, const struct tma_slice *slice, u64 least,
			 u64 most)
{
	for (unsigned int i = pmu->nr_always; i < pmu->nr_always + pmu->nr_lanes; i++)
		if (slice->count[i] < least || slice->count[i] > most)
			return false;
	return true;
}

static enum outcome attempt(struct check *check)
{
	struct tma_pmu *pmu = check->pmu;
	struct tma_slice counting = {}, silent = {};

	if (tma_pmu_swap(pmu, check->counting, &counting) == TMA_SWAP_LOST)
		return LOST;
	branch();
	if (tma_pmu_swap(pmu, check->silent, &counting) != TMA_SWAP_KEEP)
		return WRONG_COUNT;
	branch();
	if (tma_pmu_swap(pmu, check->silent, &silent) != TMA_SWAP_KEEP)
		return WRONG_EVENT;

	if (check->counts_kernel && counting.count[0] < BRANCHES / 8)
		return NO_CYCLES;
	if (!lanes_within(pmu, &counting, BRANCHES - BRANCHES / 50, BRANCHES + BRANCHES / 4))
		return WRONG_COUNT;
	/* The lane's own event may count much as branches do; this shows that it was replaced. */
	if (!lanes_within(pmu, &silent, 0, BRANCHES / 100))
		return WRONG_EVENT;
	branch();
	return pmu->slots && !tma_pmu_slots_behave(pmu) ? WRONG_SLOTS : PASSED;
}

static void run(void *data)
{
	struct check *check = data;
	unsigned long flags;
	bool preloaded;

	local_irq_save(flags);
	preloaded = check->pmu->slots && tma_pmu_slots_preloaded(check->pmu);
	local_irq_restore(flags);

	check->outcome = PRELOADED_SLOTS;
	for (unsigned int i = 0; !preloaded && i < ATTEMPTS; i++) {
		local_irq_save(flags);
		check->outcome = attempt(check);
		local_irq_restore(flags);
		if (check->outcome == PASSED)
			break;
	}
	check->pmu->loaded = NULL;
	check->pmu->loaded_well = false;
}

static void run_as_work(struct work_struct *work)
{
	struct check *check = container_of(work, struct check, work);

	run(check);
	complete(&check->done);
}

/* In a worker, so as not to run in a user's task; but a real-time task can starve workers. */
static void run_on(int cpu, struct check *check)
{
	INIT_WORK(&check->work, run_as_work);
	init_completion(&check->done);
	queue_work_on(cpu, system_highpri_wq, &check->work);
	wait_for_completion_timeout(&check->done, WORKER_PATIENCE);
	if (cancel_work_sync(&check->work))
		smp_call_function_single(cpu, run, check, 1);
}

static int explain(enum outcome outcome, struct netlink_ext_ack *extack)
{
	switch (outcome) {
	case PASSED:
		return 0;
	case LOST:
		return refuse(extack, EBUSY, "perf took back a counter that it had just granted");
	case NO_CYCLES:
		return refuse(extack, EIO, "check failed: a known loop took too few cycles");
	case WRONG_COUNT:
		return refuse(extack, EIO, "check failed: a lane miscounted a known loop");
	case WRONG_EVENT:
		return refuse(extack, EIO, "check failed: a lane kept its event through a swap");
	case PRELOADED_SLOTS:
		return refuse(
			extack, EIO,
			"check failed: this kernel does not start SLOTS at zero; it is too old for the CPU, or too new for the module");
	default:
		return refuse(extack, EIO, "check failed: SLOTS and PERF_METRICS do not behave");
	}
}

int tma_check(struct tma_pmu *pmu, const struct tma_layout *layout, int cpu,
	      struct netlink_ext_ack *extack)
{
	struct check *check = kzalloc(sizeof(*check), TMA_GFP);
	int err;

	if (!check)
		return -ENOMEM;
	check->pmu = pmu;
	check->counts_kernel = !(layout->claim[0].event.flags & TMA_EVENT_F_USER_ONLY);
	for (unsigned int i = 0; i < layout->nr_lanes; i++) {
		check->counting[i] = layout->rotated->check[0];
		check->silent[i] = layout->rotated->check[1];
	}
	run_on(cpu, check);
	err = explain(check->outcome, extack);
	kfree(check);
	return err;
}
