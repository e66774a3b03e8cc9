// SPDX-License-Identifier: GPL-2.0
/* Sums, differences and look-ups of counts. */
#include <stdio.h>

#include "topdown/counts/arithmetic.h"
#include "topdown/counts/sum.h"
#include "topdown/model/model.h"
#include "unit.h"

#define MOST_KEYS 65536 /* that "start --keys" allows */

static struct error err;

static struct scope_counts *process(struct counts *counts, const char *command, int pid)
{
	char name[64];

	snprintf(name, sizeof(name), "%s/%d", command, pid);
	return counts_scope(counts, (struct scope){ SCOPE_PROCESS, pid, .name = name });
}

static void add_cycles(struct scope_counts *scope, double cycles)
{
	scope->weight += cycles;
	scope_add_slice(scope, 1, (int[]){ 0 }, &cycles, cycles);
}

TEST(a_difference_of_counts_has_only_the_later_slices)
{
	struct counts earlier = { 0 }, later = { 0 };
	const struct scope_counts *scope;

	scope_add_slice(counts_scope(&earlier, CPU_SCOPE(2)), 1, (int[]){ 4 }, (double[]){ 10 },
			100);
	scope_add_slice(counts_scope(&earlier, CPU_SCOPE(2)), 1, (int[]){ 6 }, (double[]){ 20 },
			100);
	counts_add_scopes(&later, &earlier);
	scope_add_slice(counts_scope(&later, CPU_SCOPE(2)), 1, (int[]){ 6 }, (double[]){ 7 }, 50);
	counts_subtract(&later, &earlier);
	scope = later.scopes;
	assert_int_equal(scope->nr_tallies, 1);
	assert_true(scope->tallies[0].event[0] == 6 && scope->tallies[0].sum[0] == 7);
	assert_true(scope->tallies[0].products[TALLY_PRODUCT(0, 1)] == 350);
	counts_free(&earlier);
	counts_free(&later);
}

TEST(a_process_that_changes_its_name_between_readings_gets_only_its_new_cycles)
{
	struct counts before = { 0 }, now = { .model = model_load("SPR", 0, &err) };
	struct counts first = { .model = model_get(now.model) };

	add_cycles(process(&first, "sh", 7), 100);
	add_cycles(process(&first, "cron", 17), 50);
	counts_advance(&first, &before);
	add_cycles(process(&now, "cron", 17), 50);
	add_cycles(process(&now, "kworker/0:1", 7), 100);
	add_cycles(process(&now, "kworker/0:1", 7), 30);
	add_cycles(process(&now, "new", 8), 5);
	counts_advance(&now, &before);
	counts_filter(&now, scope_was_active, NULL);
	assert_int_equal(now.nr_scopes, 2);
	assert_int_equal(process(&now, "kworker/0:1", 7)->weight, 30);
	assert_int_equal(process(&now, "kworker/0:1", 7)->tallies->sum[0], 30);
	assert_int_equal(process(&now, "new", 8)->weight, 5);
	counts_free(&first);
	counts_free(&before);
	counts_free(&now);
}

/* A look-up compares no more keys than follow one another in the index. */
TEST(finding_a_key_in_a_full_table_takes_few_comparisons)
{
	for (enum scope_kind kind = SCOPE_CGROUP; kind <= SCOPE_PROCESS; kind++) {
		struct counts counts = { 0 };
		size_t run = 0, longest = 0;
		char name[64];

		for (int i = 0; i < 2 * MOST_KEYS; i++) {
			int key = i % MOST_KEYS + 1;

			snprintf(name, sizeof(name), "/kubepods.slice/pod%d", key);
			counts_scope(&counts, (struct scope){ kind, kind == SCOPE_PROCESS ? key : 0,
							      .name = name });
		}
		assert_int_equal(counts.nr_scopes, MOST_KEYS);
		assert_int_equal(counts.nr_indexed, MOST_KEYS);
		for (size_t slot = 0; slot < counts.index_size; slot++) {
			run = counts.index[slot] ? run + 1 : 0;
			longest = run > longest ? run : longest;
		}
		assert_in_range(longest, 1, 200);
		counts_free(&counts);
	}
}

TEST(endless_names_end_up_in_other_and_still_add_up)
{
	struct model *model = model_load("SPR", 0, &err);
	struct sum sum = { 0 };
	double total = 0;

	for (int round = 0; round < 20; round++) {
		struct reading reading = { 1, { { .model = model_get(model) } } };

		for (int i = 0; i < 1000; i++)
			add_cycles(process(reading.part, "job", round * 1000 + i + 1),
				   round || i ? 1 : 1000);
		assert_int_equal(sum_add(&sum, &reading, &err), 0);
		assert_true(sum.reading.part[0].nr_scopes <= 2 * SUM_NAMES + 1);
		reading_free(&reading);
	}
	model_put(model);
	for (size_t i = 0; i < sum.reading.part[0].nr_scopes; i++)
		total += sum.reading.part[0].scopes[i].tallies->sum[0];
	assert_int_equal(total, 20999);
	assert_int_equal(process(sum.reading.part, "job", 1)->weight, 1000);
	assert_string_equal(sum.reading.part[0].model->name, "SPR");
	sum_clear(&sum);
}

TEST(a_filter_selects_by_pid_or_by_whole_components_of_a_path)
{
	const struct scope db = { SCOPE_CGROUP, .name = "/shop/db" },
			   task = { SCOPE_PROCESS, 7, .name = "a/8/7" };
	const char *const above[] = { "/shop", "shop/", "/sys/fs/cgroup/shop", "//shop//db", "/" };

	for (size_t i = 0; i < sizeof(above) / sizeof(above[0]); i++)
		assert_true(key_filter_selects(&(struct key_filter){ 0, above[i] }, &db));
	assert_false(key_filter_selects(&(struct key_filter){ 0, "/sho" }, &db));
	assert_false(key_filter_selects(&(struct key_filter){ 0, "/shop" }, &OTHER_SCOPE));
	assert_true(key_filter_selects(&(struct key_filter){ 0, "/" }, &OTHER_SCOPE));
	assert_true(key_filter_selects(&(struct key_filter){ 7, NULL }, &task));
	assert_false(key_filter_selects(&(struct key_filter){ 8, NULL }, &task));
	assert_false(key_filter_selects(&(struct key_filter){ 7, NULL }, &CPU_SCOPE(7)));
}

static struct scope_counts *key(struct counts *counts, const char *name, int pid, uint64_t born)
{
	return counts_scope(counts, (struct scope){ pid ? SCOPE_PROCESS : SCOPE_CGROUP, pid,
						    (char *)name, born });
}

static struct counts keyed(enum key_kind keys)
{
	return (struct counts){ .model = model_load("SPR", 0, &err), .keys = keys };
}

TEST(a_process_with_a_reused_pid_and_name_has_its_own_cycles)
{
	struct counts before = keyed(KEYS_PROCESS), now = keyed(KEYS_PROCESS);

	add_cycles(key(&before, "sh/7", 7, 1000), 100);
	add_cycles(key(&now, "make/7", 7, 1000), 120);
	add_cycles(key(&now, "sh/7", 7, 2000), 30);
	counts_subtract(&now, &before);
	assert_int_equal(now.nr_scopes, 2);
	assert_int_equal(key(&now, "make/7", 7, 1000)->weight, 20);
	assert_int_equal(key(&now, "sh/7", 7, 2000)->weight, 30);
	counts_free(&before);
	counts_free(&now);
}

TEST(an_evicted_key_adds_to_other_only_what_had_not_been_read)
{
	struct counts before = keyed(KEYS_CGROUP), now = keyed(KEYS_CGROUP);

	add_cycles(key(&before, "/job", 0, 41), 100);
	/* It ran for 8 more cycles and left the table, and then two more came under its path. */
	add_cycles(counts_scope(&now, OTHER_SCOPE), 100);
	add_cycles(counts_scope(&now, OTHER_SCOPE), 8);
	add_cycles(key(&now, "/job", 0, 42), 30);
	add_cycles(key(&now, "/job", 0, 43), 4);
	counts_subtract(&now, &before);
	assert_int_equal(now.nr_scopes, 2);
	assert_int_equal(counts_scope(&now, OTHER_SCOPE)->weight, 8);
	assert_int_equal(key(&now, "/job", 0, 0)->weight, 34);
	counts_free(&before);
	counts_free(&now);
}

TEST(totals_that_were_kept_without_births_are_still_subtracted)
{
	struct counts before = keyed(KEYS_CGROUP), now = keyed(KEYS_CGROUP);

	add_cycles(key(&before, "/db", 0, 0), 100);
	add_cycles(key(&now, "/db", 0, 41), 100);
	add_cycles(key(&now, "/db", 0, 42), 30);
	counts_subtract(&now, &before);
	assert_int_equal(now.nr_scopes, 1);
	assert_int_equal(now.scopes->weight, 30);
	counts_free(&before);
	counts_free(&now);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_difference_of_counts_has_only_the_later_slices),
		cmocka_unit_test(
			a_process_that_changes_its_name_between_readings_gets_only_its_new_cycles),
		cmocka_unit_test(finding_a_key_in_a_full_table_takes_few_comparisons),
		cmocka_unit_test(endless_names_end_up_in_other_and_still_add_up),
		cmocka_unit_test(a_filter_selects_by_pid_or_by_whole_components_of_a_path),
		cmocka_unit_test(a_process_with_a_reused_pid_and_name_has_its_own_cycles),
		cmocka_unit_test(an_evicted_key_adds_to_other_only_what_had_not_been_read),
		cmocka_unit_test(totals_that_were_kept_without_births_are_still_subtracted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
