// SPDX-License-Identifier: GPL-2.0
/* Runs top's updates and the recorder against a simulated module with a full table of cgroups. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/record/recorder.h"
#include "cmd/top/feed.h"
#include "cmd/top/row_list.h"
#include "source/recording/directory.h"
#include "tests/unit/fake_module.h"
#include "util/alloc.h"
#include "util/clock.h"

#define NR_CPUS 128
#define WARM_UP 4 /* seconds */
#define MEASURED 5
#define ROWS_SHOWN 50

static int nr_running, nr_dumps;
static double began, percent;

static double own_seconds(void)
{
	return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9 - fake_module.cpu_seconds;
}

/* Every key has met every set before, and each that runs meets them all again. */
static void pass_a_second(void)
{
	for (int i = 1; i < fake_module.nr_keys; i++)
		fake_module.keys[i].turns +=
			!nr_dumps || i % (fake_module.nr_keys / nr_running) == 0;
	fake_module.running_ns += NS_PER_S;
	if (nr_dumps == WARM_UP)
		began = own_seconds();
	if (nr_dumps++ == WARM_UP + MEASURED)
		percent = 100 * (own_seconds() - began) / MEASURED;
}

static int run_top(enum order order, struct error *err)
{
	const struct feed_options options = { .interval_ns = NS_PER_S, .window_ns = 3 * NS_PER_S };
	struct row_list list = { .view = VIEW_CGROUP, .order = order };
	struct feed *feed = feed_new(&options);

	alloc_keep_freed();
	if (feed_start(feed, KEYS_CGROUP, err))
		return -1;
	while (!percent) {
		const struct reading *reading;

		sleep(1);
		row_list_clear(&list);
		reading = feed_read(feed, err);
		if (!reading)
			return -1;
		row_list_fill(&list, reading);
		for (size_t i = 0; i < ROWS_SHOWN && i < list.nr_items; i++)
			row_list_item(&list, i);
	}
	return 0;
}

static int run_record(const char *directory, struct error *err)
{
	struct recorder_options options = { .spec.for_ns = (WARM_UP + MEASURED + 2) * NS_PER_S,
					    .directory = directory,
					    .max_size = 4ULL << 30,
					    .interval_ns = NS_PER_S };
	int result, messages = dup(STDERR_FILENO);
	struct paths files;

	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	result = recorder_run(&options, err);
	dup2(messages, STDERR_FILENO);
	recording_dir_list(directory, &files, IGNORE_ERROR);
	for (size_t i = 0; i < files.nr; i++)
		unlink(files.at[i]);
	paths_free(&files);
	rmdir(directory);
	return result;
}

/* In a process of its own, so that each begins with a fresh heap. */
static void print_cell(int keys, int running, const char *directory, enum order order)
{
	struct error err;
	pid_t pid = fork();
	int status;

	if (!pid) {
		fake_module_load(NR_CPUS, keys);
		fake_module.before_keys = pass_a_second;
		nr_running = running;
		if (directory ? run_record(directory, &err) : run_top(order, &err))
			_exit(error_print(&err));
		printf(" %.2f%% |", percent);
		_exit(percent ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		exit(EXIT_FAILURE);
}

static void print_row(const char *directory, int keys, int running)
{
	printf("| %d | %d |", keys, running);
	print_cell(keys, running, NULL, ORDER_BUSY);
	print_cell(keys, running, NULL, ORDER_BACKEND);
	print_cell(keys, running, directory, 0);
	putchar('\n');
}

int main(int argc, char **argv)
{
	static const int rows[][2] = {
		{ 4096, 256 }, { 4096, 1024 }, { 1024, 1024 }, { 4096, 4096 }
	};

	if (argc != 2 && argc != 4) {
		fputs("Usage: many_keys SCRATCH_DIRECTORY [KEYS RUNNING]\n", stderr);
		return EXIT_USAGE;
	}
	setvbuf(stdout, NULL, _IONBF, 0);
	puts("| Keys | Running | top | top, sorted by a value | record |\n|--:|--:|--:|--:|--:|");
	if (argc == 4)
		print_row(argv[1], (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(rows); i++)
		print_row(argv[1], rows[i][0], rows[i][1]);
	return EXIT_SUCCESS;
}
