// SPDX-License-Identifier: GPL-2.0
/* The roofline's arithmetic, and the choice of CPUs and working sets. */
#include "file_tree.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/roofline/roofline.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static const struct ceilings host = { .flops = 100e9, .bandwidth = { 400e9, 200e9, NAN, 20e9 } };

static struct work work_of(double flops, double from_l2, double from_memory)
{
	return (struct work){ .seconds = 2,
			      .flops.total = flops,
			      .bytes = { { NAN }, { from_l2 }, { NAN }, { from_memory } } };
}

TEST(work_left_of_the_ridge_is_held_by_memory_and_right_of_it_by_the_peak)
{
	struct work sparse = work_of(4e9, 16e9, 16e9), dense = work_of(50e9, 1e9, 1e9);
	struct roofline roofline = roofline_of(&host, &sparse, "sparse");

	assert_true(roofline.ridge == 5);
	assert_int_equal(roofline.bound, BOUND_MEMORY);
	assert_true(roofline.intensity == 0.25 && roofline.roof == 5e9 && roofline.headroom == 2.5);
	assert_int_equal(roofline.tighter_cache, -1);
	roofline = roofline_of(&host, &dense, "dense");
	assert_int_equal(roofline.bound, BOUND_COMPUTE);
	assert_true(roofline.roof == 100e9 && roofline.headroom == 4);
}

TEST(work_that_stays_in_a_cache_is_compute_bound_but_that_cache_is_named)
{
	struct work work = work_of(40e9, 320e9, 0);
	struct roofline roofline = roofline_of(&host, &work, "blocked");

	assert_int_equal(roofline.bound, BOUND_COMPUTE);
	assert_int_equal(roofline.tighter_cache, LEVEL_L2);
}

TEST(traffic_that_is_not_known_is_not_taken_for_none)
{
	struct work uncounted = work_of(40e9, NAN, NAN), integer = work_of(0, 1e9, 1e9);

	assert_int_equal(roofline_of(&host, &uncounted, "a").bound, BOUND_UNKNOWN);
	assert_int_equal(roofline_of(&host, &integer, "b").bound, BOUND_NO_FLOPS);
}

static struct traffic two_sockets(double first, double second)
{
	return (struct traffic){ .nr = 2, { { 0, 2, 2, first, 0 }, { 1, 2, 2, second, 0 } } };
}

TEST(the_controllers_traffic_less_the_machines_own_replaces_that_of_the_cores)
{
	struct traffic during = two_sockets(30e9, 10e9);
	struct work work = work_of(4e9, 16e9, 16e9);

	work_from_traffic(&work, &during, 1e9, 3e9);
	assert_true(work.bytes[LEVEL_MEMORY].total == 40e9 - 2 * 2e9);
	assert_non_null(strstr(roofline_of(&host, &work, "a").method, "memory controllers"));
	work_from_traffic(&work, &during, 1e9, NAN);
	assert_true(work.bytes[LEVEL_MEMORY].total == 40e9 - 2 * 1e9);
}

TEST(the_cores_traffic_stands_on_a_noisy_machine_or_without_a_socket)
{
	struct traffic during = two_sockets(30e9, 10e9);
	struct work work = work_of(4e9, 16e9, 16e9);

	work_from_traffic(&work, &during, 1e9, 6e9);
	assert_non_null(strstr(roofline_of(&host, &work, "a").no_controllers, "not the command's"));
	during.nr = 1;
	during.lack = TRAFFIC_ISOLATED;
	work_from_traffic(&work, &during, NAN, NAN);
	assert_non_null(strstr(roofline_of(&host, &work, "a").no_controllers, "isolated"));
	assert_true(work.bytes[LEVEL_MEMORY].total == 16e9 && !work.at_controllers);
}

TEST(only_most_of_a_sockets_cores_can_measure_its_bus)
{
	struct cpu_place places[16];

	for (int cpu = 0; cpu < 16; cpu++)
		places[cpu] = (struct cpu_place){ cpu / 8, cpu / 2 };
	/* Three cores of the first socket's four, and both threads of two of the second's. */
	assert_int_equal(layout_filled_sockets(places, 16, &(struct cpuset){ { 0x0f15 } }).word[0],
			 1);
}

TEST(kept_ceilings_join_those_of_other_sockets_and_are_of_one_host)
{
	static const char *const stale[] = {
		"{\"cpu\": \"another\", \"memory_bytes\": 1000, "
		"\"sockets\": [{\"socket\": 0, \"bytes_per_second\": 1e9}]}",
		"{\"sockets\": [", "[]"
	};
	struct bus_ceilings both = { 2, { { 0, 100e9, 20e9 }, { 1, 90e9, 15e9 } } };
	struct bus_ceilings second = { 1, { { 1, 95e9, NAN } } }, kept;
	char root[] = "/tmp/tmactl-ceilings-XXXXXX";
	struct error err;

	assert_non_null(mkdtemp(root));
	assert_int_equal(bus_ceilings_load(root).nr, 0);
	assert_int_equal(bus_ceilings_keep(root, &both, &err), 0);
	assert_int_equal(bus_ceilings_keep(root, &second, &err), 0);
	kept = bus_ceilings_load(root);
	assert_int_equal(kept.nr, 2);
	assert_true(bus_ceiling_find(&kept, 0)->channel_rate == 20e9);
	assert_true(bus_ceiling_find(&kept, 1)->rate == 95e9);
	assert_true(isnan(bus_ceiling_find(&kept, 1)->channel_rate));
	for (int i = 0; i < 3; i++) {
		lay_out(root, (const char *const[]){ "memory-ceilings.json", stale[i], NULL });
		assert_int_equal(bus_ceilings_load(root).nr, 0);
	}
	remove_tree(root);
	assert_int_equal(bus_ceilings_keep("/proc/tmactl", &both, &err), -1);
	assert_non_null(strstr(err.message, "cannot write in /proc/tmactl: "));
}

TEST(threads_spread_over_sockets_and_cores_before_siblings)
{
	static const struct cpu_place places[] = { { 0, 0 }, { 0, 0 }, { 0, 1 }, { 0, 1 },
						   { 1, 2 }, { 1, 2 }, { 1, 3 }, { 1, 3 } };
	struct cpuset allowed = { { 0xff } };

	assert_int_equal(layout_cpus(places, &allowed, 2).word[0], 0x11);
	assert_int_equal(layout_cpus(places, &allowed, 4).word[0], 0x55);
	assert_int_equal(layout_cpus(places, &allowed, 99).word[0], 0xff);
}

TEST(each_working_set_outgrows_the_level_below_and_fits_its_own)
{
	/*
	 * All cores of a Skylake server, whose L3 holds what L2 has thrown out; and one of an EPYC.
	 */
	static const size_t hosts[][LEVEL_MEMORY] = { { 32 * KIB, MIB, 1408 * KIB },
						      { 32 * KIB, MIB, 96 * MIB } };
	size_t sets[NR_LEVELS];

	for (int i = 0; i < 2; i++) {
		const size_t *share = hosts[i];

		layout_working_sets(share, i ? 1 : 48, sets);
		assert_in_range(sets[LEVEL_L1], 1, share[LEVEL_L1] - 1);
		assert_in_range(sets[LEVEL_L2], 2 * share[LEVEL_L1], share[LEVEL_L2] - 1);
		assert_in_range(sets[LEVEL_L3], 3 * share[LEVEL_L2] / 2,
				share[LEVEL_L2] + share[LEVEL_L3]);
		assert_true(sets[LEVEL_MEMORY] > 3 * (share[LEVEL_L2] + share[LEVEL_L3]));
		assert_int_equal(sets[LEVEL_MEMORY] % LAYOUT_PIECE, 0);
	}
	layout_working_sets((size_t[]){ 64 * KIB, MIB, 0 }, 1, sets);
	assert_int_equal(sets[LEVEL_L3], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			work_left_of_the_ridge_is_held_by_memory_and_right_of_it_by_the_peak),
		cmocka_unit_test(
			work_that_stays_in_a_cache_is_compute_bound_but_that_cache_is_named),
		cmocka_unit_test(traffic_that_is_not_known_is_not_taken_for_none),
		cmocka_unit_test(
			the_controllers_traffic_less_the_machines_own_replaces_that_of_the_cores),
		cmocka_unit_test(the_cores_traffic_stands_on_a_noisy_machine_or_without_a_socket),
		cmocka_unit_test(only_most_of_a_sockets_cores_can_measure_its_bus),
		cmocka_unit_test(kept_ceilings_join_those_of_other_sockets_and_are_of_one_host),
		cmocka_unit_test(threads_spread_over_sockets_and_cores_before_siblings),
		cmocka_unit_test(each_working_set_outgrows_the_level_below_and_fits_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
