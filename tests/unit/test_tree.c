// SPDX-License-Identifier: GPL-2.0
/*
 * Rows from counts: scaling, idle CPUs, missing values and SMT. Expected values are worked by hand.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"
#include "topdown/tree/tree.h"
#include "unit.h"

/* One thread alone on a Skylake core: 4 slots a cycle, as 20%, 10%, 40% and 30%. */
static const struct rate skylake_alone[] = {
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 1 },
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", 0.8 },
	{ "UOPS_RETIRED.RETIRE_SLOTS", 1.2 },
	{ "UOPS_ISSUED.ANY", 1.4 },
	{ "INT_MISC.RECOVERY_CYCLES_ANY", 0.05 },
	{ "CYCLE_ACTIVITY.STALLS_L2_MISS", 0.3 },
	{ 0 },
};

/* What its sibling sees meanwhile, in the few cycles that it has. */
static const struct rate skylake_asleep[] = {
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 1000 },
	{ "INT_MISC.RECOVERY_CYCLES_ANY", 50 },
	{ 0 },
};

/* A busy sibling instead, which takes 10% of the core's slots more. */
static const struct rate skylake_beside[] = {
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 1 },
	{ "UOPS_RETIRED.RETIRE_SLOTS", 0.4 },
	{ "UOPS_ISSUED.ANY", 0.4 },
	{ "INT_MISC.RECOVERY_CYCLES_ANY", 0.05 },
	{ "CYCLE_ACTIVITY.STALLS_L2_MISS", 0.1 },
	{ 0 },
};

static struct scene scene;
static struct rows rows;

static void evaluate(enum scope_kind scope)
{
	struct tree *tree = tree_new(&scene.counts);

	rows_free(&rows);
	rows = tree_rows(tree, scope);
	tree_free(tree);
}

static int clean_up(void **state __attribute__((unused)))
{
	rows_free(&rows);
	scene_free(&scene);
	return 0;
}

static const struct value *value(size_t row, const char *node)
{
	assert_true(row < rows.nr);
	return &rows.at[row].values[scene_node(&scene, node)];
}

static void expect(size_t row, const char *node, double expected)
{
	if (!(fabs(value(row, node)->value - expected) < 1e-6))
		fail_msg("%s of %s is %g, not %g\n", node, rows.at[row].scope.name,
			 value(row, node)->value, expected);
}

static void expect_reason(size_t row, const char *node, const char *words)
{
	char buffer[REASON_SIZE];
	const char *reason =
		row_reason(&scene.counts, &rows.at[row], scene_node(&scene, node), buffer);

	assert_true(isnan(value(row, node)->value));
	if (!strstr(reason, words))
		fail_msg("%s lacks a value because '%s', not '%s'\n", node, reason, words);
}

static void expect_level_1(size_t row, double front, double bad, double back, double retiring)
{
	expect(row, "frontend_bound", front);
	expect(row, "bad_speculation", bad);
	expect(row, "backend_bound", back);
	expect(row, "retiring", retiring);
}

TEST(cpus_weigh_by_their_cycles)
{
	scene_init(&scene, "SPR", 0, 3, 10);
	scene_run(&scene, 0, 0, load_icache, 0.75, 0);
	scene_run(&scene, 1, 1, load_dram, 0.25, 0);
	evaluate(SCOPE_ALL);
	assert_string_equal(rows.at[0].scope.name, "all");
	expect_level_1(0, 38.75, 5, 28.75, 27.5);
	expect(0, "icache_misses", 22.5);
	expect(0, "utilisation", 50);
	assert_float_equal(value(0, "retiring")->coverage, 1, 1e-9);
	assert_float_equal(value(0, "icache_misses")->coverage, 1.0 / scene.nr_sets, 0.01);
}

TEST(the_frequency_term_is_that_of_one_cpu)
{
	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 15, load_contended, 1, 0);
	evaluate(SCOPE_ALL);
	expect(0, "frequency", 2);
	/* Intel's 81 ns for a modified line, less 4.4 for the L2, at 2 GHz, 0.008 times a cycle. */
	expect(0, "contested_accesses", 100 * (81 - 4.4) * 2 * 0.008);
	assert_false(value(0, "contested_accesses")->clamped);
}

TEST(one_busy_cpu_among_400_is_neither_idle_nor_diluted)
{
	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 398, load_icache, 0.01, 0);
	scene_run(&scene, 399, 399, load_dram, 1, 0);
	evaluate(SCOPE_ALL);
	assert_false(rows.at[0].idle);
	assert_int_equal(cpuset_count(&rows.at[0].busy), 1);
	expect_level_1(0, 5, 5, 70, 20);
	expect(0, "utilisation", (399 * 1 + 100) / 400.0);
	evaluate(SCOPE_CPU);
	expect_reason(0, "retiring", "idle");
	expect(0, "utilisation", 1);
}

TEST(a_load_without_reference_cycles_is_not_idle)
{
	const struct rate load[] = { { "slots", 6 }, { "topdown-retiring", 6 }, { 0 } };

	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 0, load, 1, 0);
	evaluate(SCOPE_ALL);
	expect(0, "retiring", 100);
	expect_reason(0, "frequency", "undefined");
}

TEST(no_counts_at_all_give_an_idle_row)
{
	scene_init(&scene, "SPR", 0, 3, 5);
	evaluate(SCOPE_ALL);
	assert_true(rows.at[0].idle);
	evaluate(SCOPE_SOCKET);
	assert_int_equal(rows.nr, 0);
}

TEST(a_missing_value_says_why)
{
	int unseen = 0;

	scene_init(&scene, "SPR", 0, 3, 0.04);
	scene_run(&scene, 0, 0, load_dram, 1, 0);
	evaluate(SCOPE_ALL);
	expect(0, "retiring", 20);
	expect_reason(0, "mem_bandwidth", "--level 4");
	for (int i = 0; i < scene.counts.model->nr_nodes; i++)
		unseen += rows.at[0].values[i].state == VALUE_NO_TURN;
	assert_true(unseen > 10);
	free(scene.counts.planned);
	scene.counts.planned = NULL;
	evaluate(SCOPE_ALL);
	expect_reason(0, "split_stores", "MEM_INST_RETIRED.SPLIT_STORES");
}

/* CPU 1 ran in one slice, whose lanes were dropped. */
static void add_cpu_without_lanes(double share)
{
	double rates[MODEL_MAX_EVENTS];
	struct scope_counts *scope;

	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 0, load_icache, 1, 0);
	scene_rates(&scene, load_dram, rates);
	scene_slice(&scene, 1, rates, share * 5 * SCENE_HZ);
	scope = counts_scope(&scene.counts, CPU_SCOPE(1));
	free(scope->tallies[--scope->nr_tallies].products);
	evaluate(SCOPE_ALL);
}

TEST(a_small_scope_borrows_the_rate_that_it_lacks)
{
	add_cpu_without_lanes(0.05);
	expect(0, "icache_misses", 30);
}

TEST(a_large_scope_does_not)
{
	add_cpu_without_lanes(0.5);
	expect_reason(0, "icache_misses", "no turn");
	expect(0, "retiring", (30 + 0.5 * 20) / 1.5);
}

TEST(a_clamp_is_reported)
{
	const struct rate load[] = { { "MEMORY_ACTIVITY.STALLS_L1D_MISS", 0.3 }, { 0 } };

	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 0, load, 1, 0);
	evaluate(SCOPE_ALL);
	expect(0, "l1_bound", 0);
	assert_true(value(0, "l1_bound")->clamped);
}

TEST(rows_follow_the_topology)
{
	scene_init(&scene, "SPR", MODEL_SMT, 3, 5);
	scene_topology(&scene, 8, 2, 2);
	scene_run(&scene, 4, 7, load_dram, 1, 0);
	scene_run(&scene, 0, 0, load_icache, 1, 0);
	scene_run(&scene, 1, 1, load_dram, 1, 0);
	evaluate(SCOPE_SOCKET);
	assert_int_equal(rows.nr, 2);
	assert_string_equal(rows.at[1].scope.name, "socket1");
	expect(0, "retiring", 25);
	expect(1, "retiring", 20);
	evaluate(SCOPE_CORE);
	assert_int_equal(rows.nr, 3);
	assert_string_equal(rows.at[1].scope.name, "core2");
	evaluate(SCOPE_CPU);
	expect(0, "retiring", 30);
	assert_false(value(0, "retiring")->of_core);
}

TEST(named_scopes_are_rows_but_are_not_counted_twice)
{
	scene_init(&scene, "SPR", 0, 3, 5);
	scene_run(&scene, 0, 0, load_icache, 1, 0);
	scene_run(&scene, 1, 1, load_dram, 0.001, 0);
	scene_run(&scene, 2, 2, load_contended, 0.5, 0);
	for (int i = 1; i <= 2; i++)
		scene_name(&scene, i, i == 1 ? "/brief" : "/long");
	evaluate(SCOPE_ALL);
	expect(0, "retiring", 30);
	evaluate(SCOPE_CGROUP);
	assert_int_equal(rows.nr, 2);
	assert_string_equal(rows.at[0].scope.name, "/long");
	expect(1, "retiring", 20);
}

static int skylake_core(const struct rate *sibling, double busy)
{
	struct cpuset unmeasured;
	struct tree *tree;

	scene_init(&scene, "CLX", MODEL_SMT, 3, 10);
	scene_topology(&scene, 2, 1, 2);
	scene_run(&scene, 0, 0, skylake_alone, 1, 0);
	if (sibling)
		scene_run(&scene, 1, 1, sibling, busy, 0);
	evaluate(SCOPE_ALL);
	tree = tree_new(&scene.counts);
	unmeasured = tree_unmeasured_siblings(tree);
	tree_free(tree);
	return cpuset_next(&unmeasured, 0);
}

TEST(an_idle_sibling_leaves_the_core_its_true_shares)
{
	assert_int_equal(skylake_core(skylake_asleep, 0.001), -1);
	expect_level_1(0, 20, 10, 40, 30);
	evaluate(SCOPE_CPU);
	expect_level_1(0, 20, 10, 40, 30);
	expect_reason(1, "retiring", "idle");
}

TEST(an_unmeasured_sibling_does_too_and_is_named)
{
	assert_int_equal(skylake_core(NULL, 0), 1);
	expect_level_1(0, 20, 10, 40, 30);
}

TEST(busy_siblings_both_show_their_core_and_their_own_stalls)
{
	skylake_core(skylake_beside, 1);
	expect_level_1(0, 20, 10, 30, 40);
	evaluate(SCOPE_CPU);
	for (size_t cpu = 0; cpu < 2; cpu++) {
		expect_level_1(cpu, 20, 10, 30, 40);
		expect(cpu, "l3_bound", cpu ? 10 : 30);
		assert_true(value(cpu, "retiring")->of_core);
		assert_false(value(cpu, "l3_bound")->of_core);
	}
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(cpus_weigh_by_their_cycles),
		CASE(the_frequency_term_is_that_of_one_cpu),
		CASE(one_busy_cpu_among_400_is_neither_idle_nor_diluted),
		CASE(a_load_without_reference_cycles_is_not_idle),
		CASE(no_counts_at_all_give_an_idle_row),
		CASE(a_missing_value_says_why),
		CASE(a_small_scope_borrows_the_rate_that_it_lacks),
		CASE(a_large_scope_does_not),
		CASE(a_clamp_is_reported),
		CASE(rows_follow_the_topology),
		CASE(named_scopes_are_rows_but_are_not_counted_twice),
		CASE(an_idle_sibling_leaves_the_core_its_true_shares),
		CASE(an_unmeasured_sibling_does_too_and_is_named),
		CASE(busy_siblings_both_show_their_core_and_their_own_stalls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
