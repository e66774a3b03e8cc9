// SPDX-License-Identifier: GPL-2.0
/* The kernel's statistics, from files laid out as it has them, and what is concluded from them. */
#include "analysis/why/why.h"
#include "render/render.h"
#include "render/text/sections.h"
#include "unit.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/cgroups.h"
#include "os/machine_stats.h"
#include "util/alloc.h"

#define assert_near(a, b) assert_true(fabs((a) - (b)) < 1e-9)

static int make_root(void **root)
{
	*root = mkdtemp(xstrdup("/tmp/tmactl-XXXXXX"));
	return !*root;
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
		      int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static int remove_root(void **root)
{
	int result = nftw(*root, remove_one, 8, FTW_DEPTH | FTW_PHYS);

	free(*root);
	return result;
}

static void put(const char *root, const char *name, const char *text)
{
	char *path = xasprintf("%s/%s", root, name);
	FILE *file;

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	free(path);
}

static void cpu_times_are_those_of_the_chosen_cpus_that_stayed_online(void **root)
{
	struct usage usage = { .seconds = 2 };
	struct machine_stats *stats;
	struct cpuset cpus;
	struct error err;

	put(*root, "stat",
	    "cpu  9 9 9 9 9 9 9 9\ncpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0\n"
	    "cpu2 100 0 0 0 0 0 0 0\nprocs_running 1\n");
	put(*root, "schedstat", "version 15\ncpu2 0 0 0 0 0 0 5 1000000000 7\ndomain0 3 1\n");
	put(*root, "pressure/io", "some avg10=0.00 total=1000000\nfull avg10=0.00 total=0\n");
	cpuset_parse(&cpus, "1-3", &err);
	stats = machine_stats_open(*root, &cpus, &err);
	put(*root, "stat",
	    "cpu  9 9 9 9 9 9 9 9\ncpu0 200 0 0 0 0 0 0 0\ncpu2 150 10 30 20 30 5 5 50\n"
	    "cpu3 900 0 0 0 0 0 0 0\n");
	put(*root, "schedstat", "version 15\ncpu2 0 0 0 0 0 0 5 4000000000 7\ndomain0 3 1\n");
	put(*root, "pressure/io", "some avg10=0.00 total=1500000\nfull avg10=0.00 total=9\n");
	machine_stats_usage(stats, &usage);
	machine_stats_close(stats);

	assert_int_equal(usage.nr_cpus, 1);
	assert_near(usage.running, 0.5);
	assert_near(usage.kernel, 0.2);
	assert_near(usage.io_wait, 0.15);
	assert_near(usage.steal, 1.0 / 3);
	assert_near(usage.queued, 1.5);
	assert_near(usage.pressure[PRESSURE_IO], 0.25);
	assert_true(isnan(usage.pressure[PRESSURE_CPU]));
	assert_true(isnan(usage.swapped));
}

static void a_version_1_quota_is_found_on_an_ancestor(void **root)
{
	struct throttling throttling;
	struct quotas *quotas;

	put(*root, "cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
	put(*root, "cpu,cpuacct/pod/cpu.cfs_quota_us", "150000\n");
	put(*root, "cpu,cpuacct/pod/cpu.cfs_period_us", "100000\n");
	put(*root, "cpu,cpuacct/pod/cpu.stat", "nr_periods 10\nnr_throttled 5\nthrottled_time 0\n");
	put(*root, "cpu,cpuacct/pod/app/cpu.cfs_quota_us", "-1\n");
	quotas = quotas_open(*root);
	quotas_add_member(quotas, "5:cpuset:/other\n4:cpuacct,cpu:/pod/app\n0::/elsewhere\n");
	put(*root, "cpu,cpuacct/pod/cpu.stat",
	    "nr_periods 30\nnr_throttled 20\nthrottled_time 3000000000\n");
	quotas_throttling(quotas, 2, &throttling);
	quotas_close(quotas);

	assert_string_equal(throttling.cgroup, "/pod");
	assert_near(throttling.quota, 1.5);
	assert_near(throttling.periods, 0.75);
	assert_near(throttling.denied, 1.5);
}

static void the_most_throttled_cgroup_is_named_even_if_it_is_the_containers_root(void **root)
{
	static const char calm[] = "nr_periods 0\nnr_throttled 0\nthrottled_usec 0\n";
	struct throttling throttling;
	struct quotas *quotas;

	put(*root, "cgroup.controllers", "cpu\n");
	put(*root, "cpu.max", "400000 100000\n");
	put(*root, "cpu.stat", calm);
	put(*root, "a/cpu.max", "max 100000\n");
	put(*root, "a/b/cpu.max", "5000 10000\n");
	put(*root, "a/b/cpu.stat", calm);
	quotas = quotas_open(*root);
	quotas_add_all(quotas);
	put(*root, "a/b/cpu.stat", "nr_periods 100\nnr_throttled 90\nthrottled_usec 400000\n");
	quotas_throttling(quotas, 1, &throttling);
	assert_string_equal(throttling.cgroup, "/a/b");
	assert_near(throttling.denied, 0.4);
	put(*root, "cpu.stat", "nr_periods 10\nnr_throttled 9\nthrottled_usec 2000000\n");
	quotas_throttling(quotas, 1, &throttling);
	assert_string_equal(throttling.cgroup, "/");
	assert_near(throttling.quota, 4);
	quotas_close(quotas);
}

#define THROTTLED .throttling = { .quota = 0.5, .denied = 1.5 }

TEST(each_kind_of_waiting_is_weighed_against_the_running)
{
	static const struct {
		struct usage usage;
		enum trouble worst;
		enum gravity gravity;
	} cases[] = {
		{ { .running = 8 }, TROUBLE_NONE, GRAVITY_NONE },
		{ { .running = 0.02 }, TROUBLE_IDLE, GRAVITY_DECISIVE },
		{ { .running = 0.02, .io_wait = 1 }, TROUBLE_IO, GRAVITY_DECISIVE },
		{ { .running = 60, .io_wait = 1 }, TROUBLE_NONE, GRAVITY_NONE },
		{ { .running = 8, .blocked = 200 }, TROUBLE_BLOCKED, GRAVITY_GRAVE },
		{ { .running = 8, .queued = 200 }, TROUBLE_RUN_QUEUE, GRAVITY_GRAVE },
		{ { .running = 8, .queued = 3 }, TROUBLE_RUN_QUEUE, GRAVITY_NOTABLE },
		{ { .running = 2, .steal = 0.5 }, TROUBLE_STEAL, GRAVITY_GRAVE },
		{ { .running = 0.3, .io_wait = 2, .swapped = 5e7 },
		  TROUBLE_MEMORY,
		  GRAVITY_DECISIVE },
		{ { .running = 8, .oom_kills = 1 }, TROUBLE_MEMORY, GRAVITY_NOTABLE },
		{ { .running = 0.5, .queued = 1.5, THROTTLED },
		  TROUBLE_THROTTLED,
		  GRAVITY_DECISIVE },
		/* A small container at its limit does not explain a big, busy machine, */
		{ { .running = 60, .queued = 1.5, THROTTLED }, TROUBLE_THROTTLED, GRAVITY_NOTABLE },
		/* nor a process that never had to wait; and others' swapping does not either. */
		{ { USAGE_PROCESS, .running = 0.01, THROTTLED }, TROUBLE_IDLE, GRAVITY_DECISIVE },
		{ { USAGE_PROCESS, .running = 1, .swapped = 5e7, .pressure[PRESSURE_MEMORY] = 0.9 },
		  TROUBLE_MEMORY,
		  GRAVITY_NOTABLE },
		{ { .running = 1, .queued = NAN, .io_wait = NAN, .steal = NAN, .swapped = NAN },
		  TROUBLE_NONE,
		  GRAVITY_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct usage usage = cases[i].usage;
		struct troubles troubles;

		usage.seconds = 1;
		usage.busiest = fmin(usage.running, 1);
		troubles = troubles_of(&usage);
		if (troubles.worst != cases[i].worst ||
		    troubles_gravity(&troubles) != cases[i].gravity)
			fail_msg("case %zu: trouble %d, gravity %d\n", i, troubles.worst,
				 troubles_gravity(&troubles));
	}
}

TEST(what_was_not_measured_is_not_ruled_out)
{
	struct usage usage = {
		.seconds = 1, .nr_cpus = 2, .running = 1, .busiest = 1, .swapped = NAN
	};
	struct troubles troubles = troubles_of(&usage);
	STRBUF(buf);

	usage_summary(&buf, &usage, &troubles);
	assert_non_null(strstr(buf.text, "No notable I/O wait or steal."));
}

TEST(a_cgroups_name_cannot_drive_the_terminal)
{
	struct usage usage = { .throttling.cgroup = "/\033[2J" };
	STRBUF(buf);

	usage_trouble(&buf, &usage, TROUBLE_THROTTLED);
	assert_non_null(strstr(buf.text, "/\\x1b[2J"));
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_A_FOLDER(cpu_times_are_those_of_the_chosen_cpus_that_stayed_online),
		IN_A_FOLDER(a_version_1_quota_is_found_on_an_ancestor),
		IN_A_FOLDER(the_most_throttled_cgroup_is_named_even_if_it_is_the_containers_root),
		cmocka_unit_test(each_kind_of_waiting_is_weighed_against_the_running),
		cmocka_unit_test(what_was_not_measured_is_not_ruled_out),
		cmocka_unit_test(a_cgroups_name_cannot_drive_the_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
