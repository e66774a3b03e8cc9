// SPDX-License-Identifier: GPL-2.0
/*
 * A real-time task can starve a CPU's workers, so the caller takes over what has not begun in time.
 */
#include "spread.h"

#include <linux/completion.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#define PATIENCE (HZ / 20)

struct spread {
	void (*task)(int cpu, void *context);
	void *context;
	atomic_t left;
	struct completion done;
};

struct errand {
	struct work_struct work;
	struct spread *spread;
	int cpu;
};

static DEFINE_PER_CPU(struct errand, errands); /* the module's lock guards them */

static void count_down(struct spread *spread)
{
	if (atomic_dec_and_test(&spread->left))
		complete(&spread->done);
}

static void run_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	errand->spread->task(errand->cpu, errand->spread->context);
	count_down(errand->spread);
}

void tma_spread(const struct cpumask *cpus, void (*task)(int cpu, void *context), void *context)
{
	struct spread spread = { task, context, .left = ATOMIC_INIT(1),
				 .done = COMPLETION_INITIALIZER_ONSTACK(spread.done) };
	int cpu, own = raw_smp_processor_id();

	for_each_cpu_and(cpu, cpus, cpu_online_mask) {
		struct errand *errand = per_cpu_ptr(&errands, cpu);

		INIT_WORK(&errand->work, run_errand);
		errand->spread = &spread;
		errand->cpu = cpu;
		/* A worker here would hold up the rest of the loop. */
		if (cpu == own)
			continue;
		atomic_inc(&spread.left);
		queue_work_on(cpu, system_highpri_wq, &errand->work);
	}
	if (cpumask_test_cpu(own, cpus))
		task(own, context);
	count_down(&spread);
	wait_for_completion_timeout(&spread.done, PATIENCE);
	for_each_cpu_and(cpu, cpus, cpu_online_mask)
		if (cancel_work_sync(&per_cpu_ptr(&errands, cpu)->work))
			task(cpu, context);
}
