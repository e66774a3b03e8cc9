// SPDX-License-Identifier: GPL-2.0
/* Keys that did not run are passed over, and rows get their values late: neither may show. */
#include <math.h>
#include <string.h>

#include "unit.h"

#include "cmd/top/row_list.h"
#include "fake_module.h"
#include "source/module/key_growth.h"
#include "util/alloc.h"
#include "util/clock.h"

static struct key_growth keys;
static struct interval growth;

static bool pass_a_second(void)
{
	const struct history_span span = { .collection = 1, .keys = KEYS_CGROUP };

	fake_module.running_ns += NS_PER_S;
	reading_free(&growth.reading);
	return key_growth_read(&keys, &span, (int64_t)fake_module.running_ns, &growth);
}

static int set_up(void **state __attribute__((unused)))
{
	fake_module_load(2, 5);
	for (int i = 1; i < 5; i++)
		fake_module.keys[i].turns = 10;
	return pass_a_second();
}

static int tear_down(void **state __attribute__((unused)))
{
	reading_free(&growth.reading);
	key_growth_forget(&keys);
	fake_module_unload();
	return 0;
}

/* Of "other" if @id is 0. */
static void expect_turns(int id, int turns)
{
	AUTO_FREE char *name = xasprintf("/system.slice/job-%d.service", id);
	struct scope key = id ? (struct scope){ SCOPE_CGROUP, .name = name } : OTHER_SCOPE;
	const struct scope_counts *scope = counts_find(growth.reading.part, &key, false);

	if (!turns) {
		assert_null(scope);
		return;
	}
	assert_non_null(scope);
	assert_int_equal(scope->weight, turns * fake_module.nr_sets * FAKE_SLICE_CYCLES);
	assert_int_equal(scope->tallies[1].slices, turns);
	assert_float_equal(scope->seconds, 1, 1e-6);
}

TEST(a_key_that_wakes_has_only_its_new_turns_and_one_second)
{
	fake_module.keys[1].turns += 2;
	assert_true(pass_a_second());
	expect_turns(1, 2);
	expect_turns(2, 0);
	assert_true(pass_a_second());
	expect_turns(1, 0);
	fake_module.keys[2].turns += 3;
	assert_true(pass_a_second());
	expect_turns(2, 3);
	expect_turns(0, 0);
}

TEST(a_sleeping_key_that_is_evicted_adds_to_other_only_its_last_turn)
{
	assert_true(pass_a_second());
	fake_module.keys[0].turns = 10 + 1;
	fake_module.keys[3] = (struct fake_key){ 77, 10 };
	assert_true(pass_a_second());
	expect_turns(0, 1);
	expect_turns(77, 10);
	expect_turns(3, 0);
	expect_turns(4, 0);
}

TEST(top_lists_keys_by_their_cycles_and_with_a_reports_values)
{
	static const char *const order[] = { "job-4.service", "job-1.service", "job-2.service" };
	static const int turns[] = { 60, 30, 5 };
	struct row_list list = { .view = VIEW_CGROUP };
	struct rows report;

	fake_module.keys[4].turns += turns[0];
	fake_module.keys[1].turns += turns[1];
	fake_module.keys[2].turns += turns[2];
	assert_true(pass_a_second());
	report = tree_rows_of(growth.reading.part, SCOPE_CGROUP);
	row_list_fill(&list, &growth.reading);
	assert_int_equal(list.nr_items, 1 + 3);
	for (int i = 0; i < 3; i++) {
		double sorted_by = list.items[1 + i].summary.utilisation;
		const struct row_item *item = row_list_item(&list, 1 + i);

		assert_string_equal(item->row->label, order[i]);
		assert_float_equal(item->row->share, 100.0 * turns[i] / 95, 1e-4);
		assert_float_equal(item->summary.utilisation, sorted_by, 1e-4);
		assert_float_equal(item->summary.shares[BRANCH_BACKEND], 70, 1);
		for (int node = 0; node < list.parts->model->nr_values; node++)
			assert_memory_equal(&item->row->values[node].value,
					    &report.at[i].values[node].value, sizeof(double));
	}
	rows_free(&report);
	row_list_free(&list);
}

#define with_module(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_module(a_key_that_wakes_has_only_its_new_turns_and_one_second),
		with_module(a_sleeping_key_that_is_evicted_adds_to_other_only_its_last_turn),
		with_module(top_lists_keys_by_their_cycles_and_with_a_reports_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
