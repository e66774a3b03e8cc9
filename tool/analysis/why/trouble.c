// SPDX-License-Identifier: GPL-2.0
/*
 * Weighs each kind of waiting against the time spent running. Every test is written so that a
 * figure that is NaN finds nothing.
 */
#include "analysis/why/trouble.h"

#include <math.h>

#define NOTABLE_SHARE 0.1 /* of time, for pressure and steal */
#define GRAVE_SHARE 0.33
#define NOTABLE_SWAPPING (1 << 20) /* bytes a second */
#define NOTABLE_FAULTS 10	   /* major ones, a second */
#define NOTABLE_WAIT 0.25	   /* tasks, and also as a share of those that run */

static bool is_idle(const struct usage *usage)
{
	return usage->busiest < USAGE_NOTABLE;
}

static bool is_notable_wait(const struct usage *usage, double tasks)
{
	return tasks >= NOTABLE_WAIT * fmax(usage->running, 1);
}

static bool outweighs_running(const struct usage *usage, double tasks)
{
	return is_notable_wait(usage, tasks) && tasks > usage->running;
}

static enum gravity throttled(const struct usage *usage)
{
	const struct throttling *throttling = &usage->throttling;
	double others = usage->running - throttling->quota;

	if (throttling->denied < USAGE_NOTABLE / 2)
		return GRAVITY_NONE;
	/* A throttled task counts as queued. If ours are not, it is others that are held back. */
	if (usage->scope != USAGE_MACHINE && usage->queued < USAGE_NOTABLE / 2)
		return GRAVITY_NONE;
	if (throttling->denied < NOTABLE_WAIT * throttling->quota)
		return GRAVITY_NOTABLE;
	return throttling->denied > others ? GRAVITY_DECISIVE : GRAVITY_NOTABLE;
}

static enum gravity short_of_memory(const struct usage *usage)
{
	double pressure = usage->pressure[PRESSURE_MEMORY];
	bool swapping = usage->swapped >= NOTABLE_SWAPPING;

	if (!swapping && !(pressure >= NOTABLE_SHARE))
		return usage->oom_kills > 0 ? GRAVITY_NOTABLE : GRAVITY_NONE;
	if (usage_is_of_tasks(usage) && !(usage->major_faults >= NOTABLE_FAULTS))
		return GRAVITY_NOTABLE;
	if (outweighs_running(usage, usage->io_wait) ||
	    (pressure >= GRAVE_SHARE && usage->scope != USAGE_CPUS))
		return GRAVITY_DECISIVE;
	return GRAVITY_NOTABLE;
}

/* A storm that keeps CPUs spinning can leave any number of tasks waiting behind it. */
static enum gravity waiting(const struct usage *usage, double tasks)
{
	if (outweighs_running(usage, tasks))
		return usage->running < 1 ? GRAVITY_DECISIVE : GRAVITY_GRAVE;
	return is_notable_wait(usage, tasks) ? GRAVITY_NOTABLE : GRAVITY_NONE;
}

static enum gravity stolen(const struct usage *usage)
{
	if (is_idle(usage) || !(usage->steal >= NOTABLE_SHARE))
		return GRAVITY_NONE;
	return usage->steal >= GRAVE_SHARE ? GRAVITY_GRAVE : GRAVITY_NOTABLE;
}

static enum gravity queueing(const struct usage *usage, enum gravity throttling)
{
	double queued = usage->queued - (throttling ? usage->throttling.denied : 0);

	if (!is_notable_wait(usage, queued))
		return GRAVITY_NONE;
	return queued >= TROUBLE_GRAVE_QUEUE * usage->running ? GRAVITY_GRAVE : GRAVITY_NOTABLE;
}

struct troubles troubles_of(const struct usage *usage)
{
	struct troubles troubles = { .worst = TROUBLE_NONE };
	enum gravity *gravity = troubles.gravity;

	if (usage->seconds < USAGE_SHORTEST)
		return troubles;
	gravity[TROUBLE_THROTTLED] = throttled(usage);
	gravity[TROUBLE_MEMORY] = short_of_memory(usage);
	gravity[TROUBLE_IO] = waiting(usage, usage->io_wait);
	gravity[TROUBLE_STEAL] = stolen(usage);
	gravity[TROUBLE_BLOCKED] = waiting(usage, usage->blocked);
	gravity[TROUBLE_RUN_QUEUE] = queueing(usage, gravity[TROUBLE_THROTTLED]);
	for (enum trouble trouble = 0; trouble < TROUBLE_IDLE; trouble++)
		if (gravity[trouble] > troubles_gravity(&troubles))
			troubles.worst = trouble;
	if (is_idle(usage) && troubles_gravity(&troubles) < GRAVITY_GRAVE) {
		gravity[TROUBLE_IDLE] = GRAVITY_DECISIVE;
		troubles.worst = TROUBLE_IDLE;
	}
	return troubles;
}

enum gravity troubles_gravity(const struct troubles *troubles)
{
	return troubles->worst == TROUBLE_NONE ? GRAVITY_NONE : troubles->gravity[troubles->worst];
}

const char *trouble_name(enum trouble trouble)
{
	static const char *const names[NR_TROUBLES] = {
		[TROUBLE_THROTTLED] = "throttled", [TROUBLE_MEMORY] = "memory_pressure",
		[TROUBLE_IO] = "io_wait",	   [TROUBLE_STEAL] = "steal",
		[TROUBLE_BLOCKED] = "blocked",	   [TROUBLE_RUN_QUEUE] = "run_queue",
		[TROUBLE_IDLE] = "idle",
	};

	return names[trouble];
}
