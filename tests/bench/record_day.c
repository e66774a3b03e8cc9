// SPDX-License-Identifier: GPL-2.0
/* Writes a day of 128 simulated busy CPUs as the recorder would, and has the tool report on it. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/recording/directory.h"
#include "tests/unit/scene.h"
#include "util/clock.h"

#define NR_CPUS 128
#define DAY 86400
#define MIDNIGHT 1709596800 /* of 2024-03-05, in UTC */
/* Blocks are compressed each by itself, so going round a few takes no less room. */
#define NR_DIFFERENT 8
#define MAX_MIB 256

/* Every event counts, once in 2 to once in 100,000 cycles, and 30% more or less in each slice. */
static void simulate(struct scene *scene, int seconds, int seed)
{
	double usual[MODEL_MAX_EVENTS] = { 0 }, rates[MODEL_MAX_EVENTS] = { 0 };

	scene_init(scene, "SPR", MODEL_SMT, 3, seconds);
	scene_topology(scene, NR_CPUS, 2, 2);
	scene->seed[0] = seed;
	scene_rates(scene, load_dram, usual);
	for (int e = 0; e < scene->counts.model->nr_events; e++)
		usual[e] = usual[e] ?: 0.5 * pow(2e-5, erand48(scene->seed));
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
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

static void write_day(const char *directory, int seconds)
{
	struct scene scenes[NR_DIFFERENT];
	struct error err;
	struct recording_dir *dir = recording_dir_open(directory, UINT64_MAX, NULL, &err);

	if (!dir)
		exit(error_print(&err));
	for (int i = 0; i < NR_DIFFERENT; i++)
		simulate(&scenes[i], seconds, i);
	for (int64_t i = 0; i < DAY / seconds; i++) {
		int64_t from = (MIDNIGHT + i * seconds) * (int64_t)NS_PER_S;
		struct interval interval = { .span = { from, from + seconds * (int64_t)NS_PER_S },
					     .reading = { 1,
							  { scenes[i % NR_DIFFERENT].counts } } };

		if (recording_dir_add(dir, &interval, &err))
			exit(error_print(&err));
	}
	recording_dir_close(dir);
	for (int i = 0; i < NR_DIFFERENT; i++)
		scene_free(&scenes[i]);
}

/* Returns the bytes that it had. */
static double remove_day(const char *directory)
{
	struct stat status;
	struct paths files;
	struct error err;
	double size = 0;

	recording_dir_list(directory, &files, &err);
	for (size_t i = 0; i < files.nr; i++)
		if (!stat(files.at[i], &status) && !unlink(files.at[i]))
			size += (double)status.st_size;
	paths_free(&files);
	rmdir(directory);
	return size;
}

struct cost {
	double seconds, mib;
};

static struct cost cost_of(char *const *command)
{
	struct rusage usage;
	pid_t pid = fork();
	int status;

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execv(command[0], command);
		_exit(EXIT_FAILURE);
	}
	if (wait4(pid, &status, 0, &usage) != pid || status) {
		notice("%s failed", command[0]);
		exit(EXIT_FAILURE);
	}
	return (struct cost){ (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) /
					      1e6,
			      (double)usage.ru_maxrss / 1024 };
}

/* In a process of its own: a child's peak memory begins at its parent's. */
static void write_apart(const char *directory, int seconds)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		write_day(directory, seconds);
		_exit(EXIT_SUCCESS);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static const int intervals[] = { 60, 10, 1 };
	int status = EXIT_SUCCESS;

	if (argc != 3) {
		fputs("Usage: record_day TMACTL SCRATCH_DIRECTORY\n", stderr);
		return EXIT_USAGE;
	}
	setvbuf(stdout, NULL, _IONBF, 0);
	puts("| Interval | On disk | Report of the day | Its memory | Report of 5 minutes |\n"
	     "|---|---|---|---|---|");
	remove_day(argv[2]);
	for (size_t i = 0; i < sizeof(intervals) / sizeof(intervals[0]); i++) {
		struct cost day, minutes;

		write_apart(argv[2], intervals[i]);
		day = cost_of((char *[]){ argv[1], "report", argv[2], "--per", "cpu", NULL });
		minutes = cost_of((char *[]){ argv[1], "report", argv[2], "--at",
					      "2024-03-05 03:12Z", "--last", "5m", NULL });
		printf("| %d s | %.2f GiB | %.1f s | %.0f MiB | %.2f s |\n", intervals[i],
		       remove_day(argv[2]) / (1 << 30), day.seconds, day.mib, minutes.seconds);
		if (day.mib >= MAX_MIB)
			status = EXIT_FAILURE;
	}
	return status;
}
