// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a process tree through /proc. What its threads wait for is sampled: the kernel's sums of
 * that are off unless a sysctl is changed.
 */
#include "os/task_stats.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/cgroup_tree.h"
#include "os/descriptors.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define MEMBERSHIPS_A_SAMPLE 4

/* The columns of a task's stat file, from its state on. Each sum is followed by its children's. */
enum column {
	STAT_MAJOR_FAULTS = 9,
	STAT_USER = 11,
	STAT_SYSTEM,
	STAT_CHILDREN_USER,
	STAT_CHILDREN_SYSTEM,
};

/* Of the processes that are alive, and all that they have reaped. */
struct tree_sums {
	double user, system; /* ticks */
	double major_faults;
};

struct thread_times {
	pid_t tid;
	double ran, queued; /* nanoseconds */
};

struct place {
	char *function;
	bool blocked;
	int samples;
};

struct task_stats {
	pid_t pid;
	const char *cgroup; /* instead of that */
	struct quotas *quotas;
	struct tree_sums first, last;
	struct thread_times *threads; /* at the last sample, by tid */
	size_t nr_threads;
	pid_t *processes; /* likewise */
	size_t nr_processes;
	uint64_t began, sampled; /* the middles of the first pass and of the last */
	double ran, queued;	 /* nanoseconds between those */
	double samples, in_io, blocked, asleep;
	struct place *places;
	size_t nr_places;
};

/* What one pass over the threads finds. */
struct pass {
	struct tree_sums sums;
	struct thread_times *threads;
	pid_t *processes;
	size_t nr_threads, nr_processes;
	uint64_t middle;
	bool cut_short;
	int nr_blocked, nr_asleep;
	struct thread_id waiter; /* the last that is blocked, or else the last that sleeps */
};

/* The name before them may hold anything, parentheses too. */
static const char *stat_columns(const char *stat)
{
	const char *end = stat ? strrchr(stat, ')') : NULL;

	return end && end[1] ? end + 2 : NULL;
}

static void add_sums(struct tree_sums *sums, pid_t pid)
{
	AUTO_FREE char *text = statfile_read("/proc/%d/stat", pid);
	const char *stat = stat_columns(text);

	if (!stat)
		return;
	sums->user += text_column(stat, STAT_USER) + text_column(stat, STAT_CHILDREN_USER);
	sums->system += text_column(stat, STAT_SYSTEM) + text_column(stat, STAT_CHILDREN_SYSTEM);
	sums->major_faults +=
		text_column(stat, STAT_MAJOR_FAULTS) + text_column(stat, STAT_MAJOR_FAULTS + 1);
}

static void visit_process(struct task_stats *stats, struct pass *pass, pid_t pid, bool last)
{
	char *text;

	*APPEND(pass->processes, pass->nr_processes) = pid;
	if (pass->nr_processes > MEMBERSHIPS_A_SAMPLE && !last)
		return;
	text = statfile_read("/proc/%d/cgroup", pid);
	quotas_add_member(stats->quotas, text);
	free(text);
}

static void read_state(struct pass *pass, struct thread_id id)
{
	AUTO_FREE char *text = statfile_read("/proc/%d/task/%d/stat", id.pid, id.tid);
	const char *state = stat_columns(text);

	if (state && (*state == 'D' || (*state == 'S' && !pass->nr_blocked)))
		pass->waiter = id;
	pass->nr_blocked += state && *state == 'D';
	pass->nr_asleep += state && (*state == 'D' || *state == 'S');
}

static void read_times(struct pass *pass, struct thread_id id)
{
	AUTO_FREE char *text = statfile_read("/proc/%d/task/%d/schedstat", id.pid, id.tid);

	if (text)
		*APPEND(pass->threads, pass->nr_threads) =
			(struct thread_times){ id.tid, text_column(text, 0), text_column(text, 1) };
}

static int by_tid(const void *a, const void *b)
{
	return ((const struct thread_times *)a)->tid - ((const struct thread_times *)b)->tid;
}

/*
 * The times come first, so that each thread's are read at the same point of every pass. The sums
 * come last, since the window begins and ends after a pass.
 */
static struct pass make_pass(struct task_stats *stats, bool with_states)
{
	struct threads threads =
		stats->cgroup ? cgroup_threads(stats->cgroup) : process_threads(stats->pid, true);
	uint64_t began = clock_now();
	struct pass pass = { 0 };

	for (size_t i = 0; i < threads.nr && !pass.cut_short; i++) {
		pid_t pid = threads.at[i].pid;

		if (!i || pid != threads.at[i - 1].pid)
			visit_process(stats, &pass, pid, pid == threads.at[threads.nr - 1].pid);
		read_times(&pass, threads.at[i]);
		pass.cut_short = stats->samples && descriptors_interrupted(i);
	}
	pass.middle = began + (clock_now() - began) / 2;
	for (size_t i = 0; with_states && i < threads.nr && !pass.cut_short; i++) {
		read_state(&pass, threads.at[i]);
		pass.cut_short = stats->samples && descriptors_interrupted(i);
	}
	for (size_t i = 0; i < pass.nr_processes; i++)
		add_sums(&pass.sums, pass.processes[i]);
	free(threads.at);
	if (pass.nr_threads)
		qsort(pass.threads, pass.nr_threads, sizeof(*pass.threads), by_tid);
	return pass;
}

static void remember_sums(struct task_stats *stats, const struct tree_sums *sums)
{
	stats->last.user = fmax(stats->last.user, sums->user);
	stats->last.system = fmax(stats->last.system, sums->system);
	stats->last.major_faults = fmax(stats->last.major_faults, sums->major_faults);
}

static void remember(struct task_stats *stats, const struct pass *pass)
{
	free(stats->processes);
	stats->processes = pass->processes;
	stats->nr_processes = pass->nr_processes;
	free(stats->threads);
	stats->threads = pass->threads;
	stats->nr_threads = pass->nr_threads;
	stats->sampled = pass->middle;
	remember_sums(stats, &pass->sums);
}

struct task_stats *task_stats_open(const struct target *target, struct quotas *quotas)
{
	struct task_stats *stats = xcalloc(1, sizeof(*stats));
	struct pass pass;

	*stats = (struct task_stats){ target->pid, target->cgroup, .quotas = quotas };
	pass = make_pass(stats, false);
	stats->began = pass.middle;
	stats->first = pass.sums;
	stats->queued = pass.nr_threads ? 0 : NAN;
	remember(stats, &pass);
	return stats;
}

void task_stats_close(struct task_stats *stats)
{
	if (!stats)
		return;
	for (size_t i = 0; i < stats->nr_places; i++)
		free(stats->places[i].function);
	free(stats->places);
	free(stats->processes);
	free(stats->threads);
	free(stats);
}

static void add_times(struct task_stats *stats, const struct thread_times *now)
{
	const struct thread_times *before = NULL;

	if (stats->nr_threads)
		before = bsearch(now, stats->threads, stats->nr_threads, sizeof(*now), by_tid);
	stats->ran += fmax(now->ran - (before ? before->ran : 0), 0);
	stats->queued += fmax(now->queued - (before ? before->queued : 0), 0);
}

static void note_place(struct task_stats *stats, struct thread_id id, bool blocked)
{
	char *function = statfile_read("/proc/%d/task/%d/wchan", id.pid, id.tid);

	for (size_t i = 0; function && i < stats->nr_places; i++) {
		struct place *place = &stats->places[i];

		if (place->blocked == blocked && !strcmp(place->function, function)) {
			place->samples++;
			free(function);
			return;
		}
	}
	/* "0" is what those see who may not know. */
	if (function && function[0] && strcmp(function, "0") != 0)
		*APPEND(stats->places, stats->nr_places) = (struct place){ function, blocked, 1 };
	else
		free(function);
}

void task_stats_sample_sums(struct task_stats *stats)
{
	struct tree_sums sums = { 0 };

	for (size_t i = 0; i < stats->nr_processes; i++)
		add_sums(&sums, stats->processes[i]);
	remember_sums(stats, &sums);
}

size_t task_stats_sample(struct task_stats *stats, double in_io)
{
	struct pass pass = make_pass(stats, true);

	if (!pass.nr_processes || pass.cut_short) {
		free(pass.processes);
		free(pass.threads);
		task_stats_sample_sums(stats);
		return 0;
	}
	for (size_t i = 0; i < pass.nr_threads; i++)
		add_times(stats, &pass.threads[i]);
	if (pass.waiter.tid)
		note_place(stats, pass.waiter, pass.nr_blocked);
	/* State D is also a wait for a sleeping lock, which the machine's count leaves out. */
	in_io = fmin(in_io, pass.nr_blocked);
	stats->samples++;
	stats->asleep += pass.nr_asleep;
	stats->in_io += in_io;
	stats->blocked += pass.nr_blocked - in_io;
	remember(stats, &pass);
	return pass.nr_threads;
}

static const char *commonest_place(const struct task_stats *stats, bool blocked)
{
	const struct place *best = NULL;

	for (size_t i = 0; i < stats->nr_places; i++)
		if (stats->places[i].blocked == blocked &&
		    (!best || stats->places[i].samples > best->samples))
			best = &stats->places[i];
	return best ? best->function : "";
}

void task_stats_usage(const struct task_stats *stats, struct usage *usage)
{
	double system = stats->last.system - stats->first.system;
	double ticks = stats->last.user - stats->first.user + system;
	/* Many threads are read seldom, and one after another. */
	double ns = stats->nr_threads > MANY_THREADS && stats->samples ?
			    (double)(stats->sampled - stats->began) :
			    usage->seconds * NS_PER_S;

	/* The ticks have the children that no sample saw; the threads' times are finer. */
	usage->running =
		fmax(ticks / (double)sysconf(_SC_CLK_TCK) / usage->seconds, stats->ran / ns);
	usage->kernel = ticks > 0 ? usage->running * system / ticks : NAN;
	usage->busiest = usage->running;
	usage->queued = stats->queued / ns;
	usage->io_wait = stats->samples ? stats->in_io / stats->samples : NAN;
	usage->blocked = stats->samples ? stats->blocked / stats->samples : NAN;
	usage->asleep = stats->samples ? stats->asleep / stats->samples : NAN;
	usage->major_faults =
		(stats->last.major_faults - stats->first.major_faults) / usage->seconds;
	snprintf(usage->waits_in, sizeof(usage->waits_in), "%s",
		 commonest_place(stats, usage->io_wait + usage->blocked >= USAGE_NOTABLE));
}
