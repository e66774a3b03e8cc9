// SPDX-License-Identifier: GPL-2.0
/* Turns two readings of /proc/stat, schedstat, vmstat and pressure into usage. */
#include "os/machine_stats.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/statfile.h"

enum file {
	FILE_PRESSURE, /* one for each */
	FILE_STAT = NR_PRESSURES,
	FILE_SCHEDSTAT,
	FILE_VMSTAT,
	NR_FILES,
};

static const char *const names[NR_FILES] = {
	"pressure/cpu", "pressure/memory", "pressure/io", "stat", "schedstat", "vmstat",
};

/* The columns of a CPU's line in stat, and one of schedstat's. */
enum column {
	STAT_USER = 1,
	STAT_NICE,
	STAT_SYSTEM,
	STAT_IDLE,
	STAT_IOWAIT,
	STAT_IRQ,
	STAT_SOFTIRQ,
	STAT_STEAL,
	SCHEDSTAT_RUN_DELAY = 8,
};

struct machine_stats {
	struct cpuset cpus;
	float own_seconds[CPUSET_MAX];
	bool all_cpus;
	int fds[NR_FILES];
	char *before[NR_FILES];
	double samples, runnable, in_io; /* sums over the samples */
};

/* One CPU's line at either end of the window. */
struct line_pair {
	const char *before, *after;
	int cpu;
};

struct machine_stats *machine_stats_open(const char *proc, const struct cpuset *cpus,
					 struct error *err)
{
	struct machine_stats *stats = xcalloc(1, sizeof(*stats));

	stats->cpus = *cpus;
	stats->all_cpus = !cpuset_count(cpus);
	for (int i = 0; i < NR_FILES; i++) {
		stats->fds[i] = statfile_open("%s/%s", proc, names[i]);
		stats->before[i] = statfile_reread(stats->fds[i]);
	}
	if (stats->before[FILE_STAT])
		return stats;
	machine_stats_close(stats);
	fail(err, ENOENT, "cannot read %s/stat", proc);
	remedy(err, "Mount the proc file system there.");
	return NULL;
}

void machine_stats_close(struct machine_stats *stats)
{
	for (int i = 0; stats && i < NR_FILES; i++) {
		if (stats->fds[i] >= 0)
			close(stats->fds[i]);
		free(stats->before[i]);
	}
	free(stats);
}

double machine_stats_sample(struct machine_stats *stats)
{
	AUTO_FREE char *text = statfile_reread(stats->fds[FILE_STAT]);
	double in_io = text_keyed(text, "procs_blocked");

	stats->samples++;
	stats->runnable += text_keyed(text, "procs_running") - 1; /* less ourselves */
	stats->in_io += in_io;
	return in_io;
}

/* The first line from @line on that is one CPU's, or NULL. */
static const char *cpu_line(const char *line, int *cpu)
{
	for (; line; line = text_next_line(line)) {
		if (!strncmp(line, "cpu", 3) && line[3] >= '0' && line[3] <= '9') {
			*cpu = (int)strtol(line + 3, NULL, 10);
			return line;
		}
	}
	return NULL;
}

/* Takes the next wanted CPU from @rest. One that came or went in between is passed over. */
static bool next_cpu(const struct machine_stats *stats, struct line_pair *rest,
		     struct line_pair *pair)
{
	int old = 0, new = 0;

	for (;;) {
		*pair = (struct line_pair){ .before = cpu_line(rest->before, &old),
					    .after = cpu_line(rest->after, &new) };
		if (!pair->before || !pair->after)
			return false;
		rest->before = old <= new ? text_next_line(pair->before) : pair->before;
		rest->after = new <= old ? text_next_line(pair->after) : pair->after;
		pair->cpu = old;
		if (old == new && (stats->all_cpus || cpuset_has(&stats->cpus, old)))
			return true;
	}
}

/* iowait is known to step backwards. */
static double growth(const struct line_pair *pair, enum column column)
{
	return fmax(text_column(pair->after, column) - text_column(pair->before, column), 0);
}

void machine_stats_discount(struct machine_stats *stats, int cpu, double seconds)
{
	if (cpu >= 0 && cpu < CPUSET_MAX)
		stats->own_seconds[cpu] += (float)seconds;
}

/* Shares are of each CPU's own ticks, which need not add up to the window. */
static void add_cpu_times(const struct machine_stats *stats, const char *after, struct usage *usage)
{
	struct line_pair rest = { stats->before[FILE_STAT], .after = after }, cpu;
	double stolen = 0;

	while (next_cpu(stats, &rest, &cpu)) {
		double kernel = growth(&cpu, STAT_SYSTEM) + growth(&cpu, STAT_IRQ) +
				growth(&cpu, STAT_SOFTIRQ);
		double busy = kernel + growth(&cpu, STAT_USER) + growth(&cpu, STAT_NICE);
		double all = fmax(busy + growth(&cpu, STAT_IDLE) + growth(&cpu, STAT_IOWAIT) +
					  growth(&cpu, STAT_STEAL),
				  1);
		double own =
			cpu.cpu < CPUSET_MAX ? stats->own_seconds[cpu.cpu] / usage->seconds : 0;
		double others = fmax(busy / all - own, 0);

		usage->nr_cpus++;
		if (cpu.cpu < CPUSET_MAX)
			usage->idle_percent[cpu.cpu] = (unsigned char)lround(
				100 * (growth(&cpu, STAT_IDLE) + growth(&cpu, STAT_IOWAIT)) / all);
		usage->running += others;
		usage->kernel += busy > 0 ? others * kernel / busy : 0;
		usage->busiest = fmax(usage->busiest, others);
		usage->io_wait += growth(&cpu, STAT_IOWAIT) / all;
		stolen += growth(&cpu, STAT_STEAL) / all;
	}
	usage->steal = stolen > 0 ? stolen / (stolen + usage->running) : 0;
}

static double queued(const struct machine_stats *stats, const char *after,
		     const struct usage *usage)
{
	struct line_pair rest = { stats->before[FILE_SCHEDSTAT], .after = after }, cpu;
	double ns = 0;

	while (next_cpu(stats, &rest, &cpu))
		ns += growth(&cpu, SCHEDSTAT_RUN_DELAY);
	/* Some kernels lack the file, and older ones fill it in only on request. */
	if (ns > 0)
		return ns / 1e9 / usage->seconds;
	if (!stats->all_cpus || !stats->samples)
		return NAN;
	return fmax(stats->runnable / stats->samples - usage->running, 0);
}

static double stalled_seconds(const char *pressure)
{
	const char *total = pressure ? strstr(pressure, "total=") : NULL;

	return total ? text_column(total + strlen("total="), 0) / 1e6 : NAN;
}

static double vm_growth(const struct machine_stats *stats, const char *after, const char *key)
{
	return text_keyed(after, key) - text_keyed(stats->before[FILE_VMSTAT], key);
}

void machine_stats_usage(struct machine_stats *stats, struct usage *usage)
{
	char *after[NR_FILES];
	double pages;

	for (int i = 0; i < NR_FILES; i++)
		after[i] = statfile_reread(stats->fds[i]);
	add_cpu_times(stats, after[FILE_STAT], usage);
	if (stats->all_cpus && stats->samples)
		usage->io_wait = fmax(usage->io_wait, stats->in_io / stats->samples);
	usage->queued = queued(stats, after[FILE_SCHEDSTAT], usage);
	usage->blocked = usage->asleep = NAN;
	usage->switches = (text_keyed(after[FILE_STAT], "ctxt") -
			   text_keyed(stats->before[FILE_STAT], "ctxt")) /
			  usage->seconds;
	for (int i = 0; i < NR_PRESSURES; i++) {
		double share = (stalled_seconds(after[FILE_PRESSURE + i]) -
				stalled_seconds(stats->before[FILE_PRESSURE + i])) /
			       usage->seconds;

		usage->pressure[i] = share > 1 ? 1 : share;
	}
	pages = vm_growth(stats, after[FILE_VMSTAT], "pswpin") +
		vm_growth(stats, after[FILE_VMSTAT], "pswpout");
	usage->swapped = pages * (double)sysconf(_SC_PAGESIZE) / usage->seconds;
	usage->major_faults = vm_growth(stats, after[FILE_VMSTAT], "pgmajfault") / usage->seconds;
	usage->oom_kills = vm_growth(stats, after[FILE_VMSTAT], "oom_kill");
	for (int i = 0; i < NR_FILES; i++)
		free(after[i]);
}
