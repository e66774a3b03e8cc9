// SPDX-License-Identifier: GPL-2.0
/* Which call's trace stands for the median, from a source that only counts its copies. */
#include "analysis/latency/trace/snapshots.h"
#include "unit.h"

#include "util/clock.h"

#define CALL_NS 300000

static int copies;

static void copy(struct source *source __attribute__((unused)),
		 const struct timed_call *call __attribute__((unused)),
		 struct branch_trace *trace __attribute__((unused)))
{
	copies++;
}

static void hurry(struct source *source __attribute__((unused)),
		  uint64_t ns __attribute__((unused)))
{
}

/* Returns the start of the median call, after a drain that had only this one. */
static uint64_t drain(struct snapshots *snapshots, struct distribution *times, uint64_t start,
		      uint64_t ns)
{
	distribution_add(times, (double)ns);
	snapshots_offer(snapshots, &(struct timed_call){ .start = start, .ns = ns }, (double)ns,
			times);
	snapshots_take(snapshots);
	return snapshots->median.call.start;
}

TEST(a_median_call_that_a_copy_cut_into_gives_way_to_the_first_whole_one)
{
	static const struct source_ops ops = { .snapshot = copy, .hurry_calls = hurry };
	struct source source = { .ops = &ops };
	struct distribution times = { 0 };
	struct names *names = names_new();
	uint64_t early = clock_now(), whole;
	struct snapshots snapshots;

	snapshots_init(&snapshots, &source, names);
	drain(&snapshots, &times, early - 3, 10 * CALL_NS);
	assert_int_equal(drain(&snapshots, &times, early - 2, CALL_NS), early - 2);
	assert_int_equal(drain(&snapshots, &times, early - 1, CALL_NS), early - 2);
	whole = clock_now();
	copies = 0;
	assert_int_equal(drain(&snapshots, &times, whole, CALL_NS), whole);
	assert_int_equal(drain(&snapshots, &times, clock_now(), CALL_NS), whole);
	assert_int_equal(copies, 1);
	snapshots_free(&snapshots);
	names_free(names);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_median_call_that_a_copy_cut_into_gives_way_to_the_first_whole_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
