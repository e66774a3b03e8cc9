// SPDX-License-Identifier: GPL-2.0
/* Everything is weighed in threads: how many, on average, lose their time to it. */
#include "analysis/why/waiting.h"

#include <math.h>

#define SPARE 0.1	 /* of the CPUs */
#define FEW_SWITCHES 100 /* a second, on each */
#define LEAST_THREADS 0.25
#define LEAST_BESIDE_RUNNING 0.25
#define SOME_DELAY 0.002 /* threads in a run queue: that may be one long wait */
#define MOSTLY 0.5

/* Where every CPU is busy and hardly switches, no sleeping lock is changing hands. */
bool waiting_is_likely(const struct usage *usage, const struct troubles *troubles)
{
	double idle = 0;

	if (usage->seconds < USAGE_SHORTEST)
		return false;
	if (troubles_gravity(troubles) >= GRAVITY_GRAVE)
		return true;
	if (usage_is_of_tasks(usage))
		return usage->asleep >= USAGE_NOTABLE || usage->queued >= SOME_DELAY;
	for (int cpu = 0; cpu < CPUSET_MAX; cpu++)
		idle += usage->idle_percent[cpu] / 100.0;
	return idle > SPARE * usage->nr_cpus || usage->switches >= FEW_SWITCHES * usage->nr_cpus;
}

static bool ends_in(const struct wait *wait, enum wait_kind kind)
{
	return wait->nr_links && wait->chain[wait->nr_links - 1].kind == kind;
}

static double held_back_by(const struct usage *usage, enum trouble trouble, const struct wait *wait)
{
	switch (trouble) {
	case TROUBLE_THROTTLED:
		return ends_in(wait, WAIT_THROTTLED) ? INFINITY : usage->throttling.denied;
	case TROUBLE_MEMORY:
		return INFINITY;
	case TROUBLE_IO:
		return usage->io_wait;
	case TROUBLE_STEAL:
		return usage->running * usage->steal / (1 - usage->steal);
	case TROUBLE_RUN_QUEUE:
		return usage->queued;
	default:
		return 0;
	}
}

static const struct wait *first_of(const struct waits *waits, unsigned int kinds)
{
	for (size_t i = 0; waits && i < waits->nr && i < waits->nr_found; i++)
		if (kinds & 1U << waits->at[i].kind && !waits->at[i].for_signal)
			return &waits->at[i];
	return NULL;
}

#define KERNEL_WAITS (1U << WAIT_MUTEX | 1U << WAIT_RWSEM | 1U << WAIT_OTHER)

const struct wait *waiting_leader(const struct waits *waits, const struct usage *usage,
				  const struct troubles *troubles, double stalled)
{
	const struct wait *wait =
		first_of(waits, 1U << WAIT_FUTEX | 1U << WAIT_SPINLOCK | KERNEL_WAITS);
	double threads = wait ? wait->seconds / waits->seconds : 0;

	if (!wait ||
	    threads < fmax(LEAST_THREADS, fmax(LEAST_BESIDE_RUNNING, stalled) * usage->running))
		return NULL;
	/* Nothing shows that anyone is keeping these threads from work. */
	if (!wait->ended && !wait->nr_holders && wait->end == CHAIN_OPEN &&
	    threads < 2 * usage->running)
		return NULL;
	if (troubles_gravity(troubles) >= GRAVITY_GRAVE &&
	    threads <= held_back_by(usage, troubles->worst, wait))
		return NULL;
	return wait;
}

const struct wait *waiting_behind(const struct waits *waits, enum trouble trouble)
{
	static const unsigned int kinds[NR_TROUBLES] = {
		[TROUBLE_THROTTLED] = 1U << WAIT_THROTTLED,
		[TROUBLE_MEMORY] = 1U << WAIT_DISK,
		[TROUBLE_IO] = 1U << WAIT_DISK,
		[TROUBLE_BLOCKED] = KERNEL_WAITS,
		[TROUBLE_RUN_QUEUE] = 1U << WAIT_RUN_QUEUE,
		[TROUBLE_IDLE] = ~(1U << WAIT_RUN_QUEUE),
	};

	return first_of(waits, kinds[trouble]);
}

const struct wait_link *waiting_runner(const struct wait *wait)
{
	const struct wait_link *last =
		wait && wait->end == CHAIN_RUNNING ? &wait->chain[wait->nr_links - 1] : NULL;

	return last && last->of_own_running >= MOSTLY ? last : NULL;
}
