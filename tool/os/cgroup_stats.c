// SPDX-License-Identifier: GPL-2.0
/* Reads cpu.stat, memory.stat and the files of pressure. */
#include "os/cgroup_stats.h"

#include <math.h>
#include <string.h>

#include "os/cgroup_tree.h"
#include "util/alloc.h"
#include "util/statfile.h"

struct cgroup_stats cgroup_stats_read(const char *path)
{
	static const char *const kinds[NR_PRESSURES] = { "cpu", "memory", "io" };
	const char *mount = cgroup_mount(HIERARCHY_UNIFIED);
	AUTO_FREE char *cpu = statfile_read("%s%s/cpu.stat", mount, path);
	AUTO_FREE char *memory = statfile_read("%s%s/memory.stat", mount, path);
	struct cgroup_stats stats = { text_keyed(cpu, "usage_usec") / 1e6,
				      text_keyed(cpu, "system_usec") / 1e6,
				      .major_faults = text_keyed(memory, "pgmajfault") };

	for (int i = 0; i < NR_PRESSURES; i++) {
		AUTO_FREE char *pressure = statfile_read("%s%s/%s.pressure", mount, path, kinds[i]);
		const char *total = pressure ? strstr(pressure, "total=") : NULL;

		stats.stalled[i] = total ? text_column(total + strlen("total="), 0) / 1e6 : NAN;
	}
	return stats;
}

static void replace(double *figure, double growth, double seconds)
{
	if (growth >= 0)
		*figure = growth / seconds;
}

void cgroup_stats_usage(const char *path, const struct cgroup_stats *before, struct usage *usage)
{
	struct cgroup_stats now = cgroup_stats_read(path);

	replace(&usage->running, now.ran - before->ran, usage->seconds);
	replace(&usage->kernel, now.in_kernel - before->in_kernel, usage->seconds);
	replace(&usage->major_faults, now.major_faults - before->major_faults, usage->seconds);
	usage->busiest = usage->running;
	if (usage->kernel > usage->running)
		usage->kernel = usage->running;
	for (int i = 0; i < NR_PRESSURES; i++) {
		double stalled = now.stalled[i] - before->stalled[i];

		replace(&usage->pressure[i], stalled, fmax(usage->seconds, stalled));
	}
}
