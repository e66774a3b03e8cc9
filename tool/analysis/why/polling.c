// SPDX-License-Identifier: GPL-2.0
/* Holds each CPU's unhalted time against the kernel's account of it. */
#include "analysis/why/polling.h"

#include <math.h>
#include <string.h>

#define POLLED_TIME 0.3	 /* the share of time that is unhalted and idle, beyond any skew */
#define MOSTLY_IDLE 0.25 /* the share of the unhalted time that is work */
#define HIGHEST_TURBO 2	 /* over the TSC */

/* At least. Without reference cycles, the clock is not known. */
static double unhalted_share(const struct counts *counts, const struct row *cpu)
{
	int node = counts->model->info[MODEL_INFO_UTILISATION];

	if (node != MODEL_NONE && cpu->values[node].state == VALUE_OK)
		return cpu->values[node].value / 100;
	return cpu->cycles / (HIGHEST_TURBO * counts->tsc_hz * counts->seconds);
}

static bool any_suspect(const struct counts *counts, const struct usage *usage)
{
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		int cpu = scope_cpu(&counts->scopes[i].of);

		if (cpu >= 0 && usage->idle_percent[cpu] >= 100 * POLLED_TIME &&
		    counts->scopes[i].weight > POLLED_TIME * counts->tsc_hz * counts->seconds)
			return true;
	}
	return false;
}

static struct cpuset find_polling(const struct counts *counts, const struct usage *usage,
				  struct cpuset *mixed)
{
	struct rows cpus = tree_rows_of(counts, SCOPE_CPU);
	struct cpuset idle = { 0 };

	for (const struct row *cpu = cpus.at; cpu < cpus.at + cpus.nr; cpu++) {
		double unhalted = fmin(unhalted_share(counts, cpu), 1);
		double busy = 1 - usage->idle_percent[cpu->scope.id] / 100.0;

		if (unhalted_share(counts, cpu) > 0 && unhalted - busy >= POLLED_TIME)
			cpuset_add(busy < MOSTLY_IDLE * unhalted ? &idle : mixed, cpu->scope.id);
	}
	rows_free(&cpus);
	return idle;
}

struct cpuset polling_leave_out(struct topdown *topdown, const struct usage *usage)
{
	struct cpuset mixed = { 0 };
	bool changed = false;

	for (int i = 0; usage->seconds >= USAGE_SHORTEST && i < topdown->nr_parts; i++) {
		struct counts *counts = &topdown->counts[i];
		struct cpuset before = counts->polling;

		counts->polling = (struct cpuset){ 0 };
		if (any_suspect(counts, usage))
			counts->polling = find_polling(counts, usage, &mixed);
		changed |= memcmp(&before, &counts->polling, sizeof(before)) != 0;
	}
	if (changed)
		topdown_refresh(topdown);
	return mixed;
}
