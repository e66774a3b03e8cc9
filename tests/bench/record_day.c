// SPDX-License-Identifier: GPL-2.0
/* Writes days of simulated busy CPUs as the recorder would, and has the tool report on them. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/recording/directory.h"
#include "source/recording/own_files.h"
#include "source/recording/roll_up.h"
#include "tests/unit/scene.h"
#include "util/alloc.h"
#include "util/clock.h"

#define NR_CPUS 128
#define DAY 86400
#define MIDNIGHT 1709596800 /* of 2024-03-05, in UTC */
/* Blocks are compressed each by itself, so going round a few takes no less room. */
#define NR_DIFFERENT 8
#define MAX_MIB 256
#define DEFAULT_SIZE (4ULL << 30)
/* With this many times fewer CPUs and bytes, a file holds the same time, and a month is quick. */
#define SCALE 16
#define TRIGGERS_PER_DAY 24

struct history {
	int cpus, seconds, days;
	uint64_t max_size;
	int triggers_per_day;
};

/* Every event counts, once in 2 to once in 100,000 cycles, and 30% more or less in each slice. */
static void simulate(struct scene *scene, int cpus, int seconds, int seed)
{
	double usual[MODEL_MAX_EVENTS] = { 0 }, rates[MODEL_MAX_EVENTS] = { 0 };

	scene_init(scene, "SPR", MODEL_SMT, 3, seconds);
	scene_topology(scene, cpus, 2, 2);
	scene->seed[0] = seed;
	scene_rates(scene, load_dram, usual);
	for (int e = 0; e < scene->counts.model->nr_events; e++)
		usual[e] = usual[e] ?: 0.5 * pow(2e-5, erand48(scene->seed));
	for (int cpu = 0; cpu < cpus; cpu++) {
		for (int slice = 0; slice < seconds / SCENE_SLICE; slice++) {
			for (int e = 0; e < scene->counts.model->nr_events; e++)
				rates[e] = usual[e] * (0.7 + 0.6 * erand48(scene->seed));
			rates[scene->counts.model->cycles] = 1;
			scene_slice(
				scene, cpu, rates,
				round(SCENE_SLICE * SCENE_HZ * (0.9 + 0.1 * erand48(scene->seed))));
		}
	}
}

static void write_history(const char *directory, const struct history *history)
{
	int64_t seconds = history->seconds;
	struct scene scenes[NR_DIFFERENT];
	struct error err;
	struct recording_dir *dir = recording_dir_open(directory, history->max_size, NULL, &err);

	if (!dir)
		exit(error_print(&err));
	for (int i = 0; i < NR_DIFFERENT; i++)
		simulate(&scenes[i], history->cpus, history->seconds, i);
	for (int64_t i = 0; i < history->days * (DAY / seconds); i++) {
		int64_t from = (MIDNIGHT + i * seconds) * (int64_t)NS_PER_S;
		struct interval interval = { .span = { from, from + seconds * (int64_t)NS_PER_S },
					     .reading = { 1,
							  { scenes[i % NR_DIFFERENT].counts } } };
		bool fires = history->triggers_per_day &&
			     i * seconds % (DAY / history->triggers_per_day) == 90;

		if (recording_dir_add(dir, &interval, &err) ||
		    (fires && recording_dir_mark_trigger(dir, from, &err)))
			exit(error_print(&err));
	}
	recording_dir_close(dir);
	for (int i = 0; i < NR_DIFFERENT; i++)
		scene_free(&scenes[i]);
}

static void roll_all(const char *directory, const struct history *unused __attribute__((unused)))
{
	struct paths files;
	struct error err;

	recording_dir_list(directory, &files, &err);
	for (size_t i = 0; i < files.nr; i++)
		if (roll_up(&(struct roll_up){ files.at[i], .max_size = UINT64_MAX }, &err))
			exit(error_print(&err));
	paths_free(&files);
}

static struct own_files files_in(const char *directory)
{
	struct own_files files = { 0 };

	own_files_refresh(&files, directory, NULL, IGNORE_ERROR);
	return files;
}

static double gib_in(const char *directory)
{
	struct own_files files = files_in(directory);
	double size = (double)own_files_total(&files);

	own_files_free(&files);
	return size / (1 << 30);
}

static void remove_history(const char *directory)
{
	struct own_files files = files_in(directory);

	for (size_t i = 0; i < files.nr; i++)
		unlink(files.at[i].path);
	own_files_free(&files);
	rmdir(directory);
}

/* How many days before the end the oldest recording of @stage or a lesser one begins. */
static double days_back(const char *directory, const struct history *history, enum stage stage)
{
	struct own_files files = files_in(directory);
	struct reader *reader = reader_new();
	double days = 0;
	struct span span;

	for (size_t i = 0; i < files.nr && !days; i++)
		if (files.at[i].stage <= stage &&
		    !reader_span(reader, files.at[i].path, &span, IGNORE_ERROR))
			days = history->days - ((double)span.from / 1e9 - MIDNIGHT) / DAY;
	reader_free(reader);
	own_files_free(&files);
	return days;
}

struct cost {
	double seconds, mib;
};

static struct cost await(pid_t pid)
{
	struct rusage usage;
	int status;

	if (wait4(pid, &status, 0, &usage) != pid || status) {
		notice("a step of the benchmark failed");
		exit(EXIT_FAILURE);
	}
	return (struct cost){ (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) /
					      1e6,
			      (double)usage.ru_maxrss / 1024 };
}

static struct cost cost_of(char *const *command)
{
	pid_t pid = fork();

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execv(command[0], command);
		_exit(EXIT_FAILURE);
	}
	return await(pid);
}

#define REPORT(tool, directory, ...) \
	cost_of((char *[]){ tool, "report", evicted(directory), __VA_ARGS__, NULL })

/* In a process of its own: a child's peak memory begins at its parent's. */
static struct cost apart(void (*work)(const char *, const struct history *), const char *directory,
			 const struct history *history)
{
	pid_t pid = fork();

	if (!pid) {
		work(directory, history);
		_exit(EXIT_SUCCESS);
	}
	return await(pid);
}

/* So that the next report finds none of it in memory. */
static char *evicted(char *directory)
{
	struct own_files files = files_in(directory);

	for (size_t i = 0; i < files.nr; i++) {
		int fd = open(files.at[i].path, O_RDONLY);

		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
		close(fd);
	}
	own_files_free(&files);
	return directory;
}

/* Edges that lie one second inside a summary leave the most to read. */
static double worst_window(char *tool, char *directory)
{
	static char *const lengths[] = { "118s", "1198s", "7198s", "43198s", "86398s" };
	double worst = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		worst = fmax(worst, REPORT(tool, directory, "--per", "cpu", "--at",
					   "2024-03-05 23:59:59Z", "--last", lengths[i])
					    .seconds);
	return worst;
}

/* Returns whether its memory stayed in bounds. */
static bool print_day(char *tool, char *directory, const char *name, struct cost writing)
{
	struct cost day = REPORT(tool, directory, "--per", "cpu");
	struct cost minutes = REPORT(tool, directory, "--at", "2024-03-05 03:12Z", "--last", "5m");

	printf("| %s | %.3f GiB | %.1f s | %.2f s | %.0f MiB | %.2f s | %.2f s | %.1f s |\n", name,
	       gib_in(directory), writing.seconds, day.seconds, day.mib, minutes.seconds,
	       worst_window(tool, directory), REPORT(tool, directory, "--format", "html").seconds);
	return day.mib < MAX_MIB;
}

static bool bench_day(char *tool, char *directory, int seconds)
{
	struct history history = { NR_CPUS, seconds, 1, UINT64_MAX, 0 };
	AUTO_FREE char *name = xasprintf("%d s", seconds);
	bool bounded = print_day(tool, directory, name, apart(write_history, directory, &history));

	if (seconds == 1)
		bounded &=
			print_day(tool, directory, "Rolled up", apart(roll_all, directory, NULL));
	remove_history(directory);
	return bounded;
}

static bool bench_days(char *tool, char *directory)
{
	puts("| Interval | On disk | Writing | Report of the day | Its memory | Of 5 minutes | "
	     "Worst window | The day as HTML |\n|---|---|---|---|---|---|---|---|");
	return bench_day(tool, directory, 1) && bench_day(tool, directory, 10) &&
	       bench_day(tool, directory, 60);
}

static void bench_month(char *tool, char *directory, int scale)
{
	struct history history = { NR_CPUS / scale, 1, 50, DEFAULT_SIZE / scale, TRIGGERS_PER_DAY };

	apart(write_history, directory, &history);
	printf("| %d | %.2f GiB | %d | %.1f | %.1f | %.2f | %.2f s |\n", history.cpus,
	       gib_in(directory), TRIGGERS_PER_DAY, days_back(directory, &history, STAGE_ROLLED_UP),
	       days_back(directory, &history, STAGE_AT_TRIGGERS),
	       days_back(directory, &history, STAGE_RECENT),
	       REPORT(tool, directory, "--per", "cpu").seconds);
	remove_history(directory);
}

int main(int argc, char **argv)
{
	const char *only = argc == 4 ? argv[3] : "";
	int scale = strcmp(only, "full-month") ? SCALE : 1;

	if (argc < 3 || argc > 4 ||
	    (*only && scale > 1 && strcmp(only, "day") != 0 && strcmp(only, "month") != 0)) {
		fputs("Usage: record_day TMACTL SCRATCH_DIRECTORY [day|month|full-month]\n",
		      stderr);
		return EXIT_USAGE;
	}
	setvbuf(stdout, NULL, _IONBF, 0);
	remove_history(argv[2]);
	if (!strstr(only, "month") && !bench_days(argv[1], argv[2]))
		return EXIT_FAILURE;
	if (!strcmp(only, "day"))
		return EXIT_SUCCESS;
	puts("\n| CPUs | On disk | Triggers a day | Days | With their seconds | With all seconds | "
	     "Report of all |\n|---|---|---|---|---|---|---|");
	bench_month(argv[1], argv[2], scale);
	return EXIT_SUCCESS;
}
