// SPDX-License-Identifier: GPL-2.0
/* The sampler's pure parts, on records laid out by hand from perf_event_open(2). */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "source/common/perf_record.h"
#include "source/common/family.h"
#include "source/sample/period_ctl.h"
#include "source/common/ring.h"
#include "util/hashmap.h"

#define KERNEL 0xffffffff81000000ULL
#define HEADER(type, misc, words) ((type) | (uint64_t)(misc) << 32 | (uint64_t)(8 * (words)) << 48)
#define PAIR(low, high) ((low) | (uint64_t)(high) << 32)
#define FIELDS \
	(RECORD_COMMON_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static bool is_odd(void *entry, void *context)
{
	(void)context;
	return *(uint64_t *)entry % 2;
}

TEST(a_table_stays_within_its_memory_and_finds_what_a_filter_kept)
{
	struct hashmap table;
	uint64_t key = 0;

	hashmap_init(&table, sizeof(key), 16, 2400);
	while (hashmap_get(&table, &key))
		key++;
	assert_int_equal(key, 100);
	hashmap_filter(&table, is_odd, NULL);
	for (key = 0; key < 100; key++)
		assert_int_equal(hashmap_find(&table, &key) != NULL, key % 2);
	assert_non_null(hashmap_get(&table, &key));
	hashmap_free(&table);
}

static bool parse_with_chain(uint64_t ip, uint64_t nr, struct record *record)
{
	uint64_t words[] = { HEADER(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_EXACT_IP, 15),
			     99,
			     ip,
			     PAIR(10, 11),
			     5000,
			     0x7f40,
			     3,
			     1009,
			     nr,
			     PERF_CONTEXT_KERNEL,
			     KERNEL + 0x104,
			     KERNEL + 0x200,
			     PERF_CONTEXT_USER,
			     0x1004,
			     0x2000 };

	return record_parse((const void *)words, &(struct perf_event_attr){ .sample_type = FIELDS },
			    record);
}

TEST(a_sample_has_its_callers_inside_the_calling_instructions)
{
	struct record record;

	assert_true(parse_with_chain(KERNEL + 0x100, 6, &record));
	assert_true(record.pid == 10 && record.tid == 11 && record.time == 5000);
	assert_true(record.sample.exact && record.sample.address == 0x7f40);
	assert_true(record.sample.cpu == 3 && record.sample.period == 1009);
	assert_int_equal(record.sample.nr_callers, 3);
	assert_memory_equal(record.sample.callers, ((uint64_t[]){ KERNEL + 0x1ff, 0x1004, 0x1fff }),
			    24);
}

TEST(a_user_sample_whose_interrupt_came_in_the_kernel_has_no_kernel_callers)
{
	struct record record;

	assert_true(parse_with_chain(0x1000, 6, &record));
	assert_int_equal(record.sample.nr_callers, 1);
	assert_int_equal(record.sample.callers[0], 0x1fff);
}

TEST(a_record_that_claims_more_than_it_holds_is_refused)
{
	struct record record;

	assert_false(parse_with_chain(0x1000, 7, &record));
	assert_false(parse_with_chain(0x1000, 1ULL << 61, &record));
}

struct fake_ring {
	struct perf_event_mmap_page control;
	uint64_t data[16];
};

static void put_sample(struct fake_ring *ring, uint64_t time)
{
	uint64_t words[] = { HEADER(PERF_RECORD_SAMPLE, 0, 6), 1, 0, 0, time, 0 };

	ring->control.data_offset = offsetof(struct fake_ring, data);
	ring->control.data_size = sizeof(ring->data);
	for (int i = 0; i < 6; i++, ring->control.data_head += 8)
		ring->data[ring->control.data_head / 8 % 16] = words[i];
}

static void append_digit(const struct perf_event_header *header, void *number)
{
	*(uint64_t *)number = 10 * *(uint64_t *)number + record_time(header);
}

TEST(rings_are_merged_by_time_across_a_wrap_and_up_to_the_horizon)
{
	struct fake_ring a = { .control = { .data_head = 112, .data_tail = 112 } }, b = { 0 };
	struct ring rings[] = { { .control = &a.control }, { .control = &b.control } };
	uint64_t order = 0;

	put_sample(&a, 2);
	put_sample(&a, 3);
	put_sample(&b, 1);
	put_sample(&b, 7);
	rings_drain(rings, 2, 5, append_digit, &order);
	assert_int_equal(order, 123);
	put_sample(&a, 6);
	rings_drain(rings, 2, 9, append_digit, &order);
	assert_int_equal(order, 12367);
	assert_int_equal(a.control.data_tail, a.control.data_head);
}

TEST(the_period_is_a_prime_near_the_rate_over_the_wanted_frequency)
{
	struct period_ctl ctl = { .hz = 1000, .min_period = 3 };

	assert_int_equal(period_ctl_update(&ctl, 11, 1000000, 0.1, false), 10007);
	assert_int_equal(period_ctl_update(&ctl, 10007, 1500000, 0.1, false), 10007);
}

TEST(a_lull_keeps_the_period_and_a_lasting_trickle_lowers_it_in_steps_to_the_floor)
{
	struct period_ctl ctl = { .hz = 1000, .min_period = 3, .peak = 1e7 };

	assert_int_equal(period_ctl_update(&ctl, 10007, 9, 0.3, false), 10007);
	assert_int_equal(period_ctl_update(&ctl, 10007, 0, 60, false), 10007);
	ctl.peak = 0;
	assert_int_equal(period_ctl_update(&ctl, 10007, 9, 60, false), 41);
	assert_int_equal(period_ctl_update(&ctl, 41, 9, 60, false), 3);
}

TEST(a_period_for_ibs_is_16_times_a_prime)
{
	struct period_ctl ctl = { .hz = 1000, .min_period = 16, .step = 16 };

	assert_int_equal(period_ctl_update(&ctl, 16, 1600000, 0.1, false), 16 * 1009);
}

TEST(a_slow_machine_is_sampled_less_often)
{
	struct period_ctl ctl = { .hz = 1000, .affordable_hz = 100, .min_period = 3 };

	assert_int_equal(period_ctl_update(&ctl, 11, 1000000, 0.1, false), 100003);
}

TEST(throttling_lengthens_a_period_that_seemed_right)
{
	struct period_ctl ctl = { .hz = 1000, .min_period = 3 };

	assert_in_range(period_ctl_update(&ctl, 10007, 10000000, 1, true), 20000, 20100);
}

TEST(an_orphan_stays_in_the_family_and_a_reused_pid_does_not)
{
	struct family family;

	family_init(&family, 100);
	family_update(&family,
		      &(struct record){ RECORD_FORK, .pid = 101, .tid = 101, .parent = 100 });
	family_update(&family,
		      &(struct record){ RECORD_FORK, .pid = 102, .tid = 102, .parent = 101 });
	family_update(&family, &(struct record){ RECORD_EXIT, .pid = 101, .tid = 101 });
	family_update(&family,
		      &(struct record){ RECORD_FORK, .pid = 101, .tid = 101, .parent = 1 });
	assert_true(family_has(&family, 102));
	assert_false(family_has(&family, 101));
	family_free(&family);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_stays_within_its_memory_and_finds_what_a_filter_kept),
		cmocka_unit_test(a_sample_has_its_callers_inside_the_calling_instructions),
		cmocka_unit_test(
			a_user_sample_whose_interrupt_came_in_the_kernel_has_no_kernel_callers),
		cmocka_unit_test(a_record_that_claims_more_than_it_holds_is_refused),
		cmocka_unit_test(rings_are_merged_by_time_across_a_wrap_and_up_to_the_horizon),
		cmocka_unit_test(the_period_is_a_prime_near_the_rate_over_the_wanted_frequency),
		cmocka_unit_test(
			a_lull_keeps_the_period_and_a_lasting_trickle_lowers_it_in_steps_to_the_floor),
		cmocka_unit_test(a_period_for_ibs_is_16_times_a_prime),
		cmocka_unit_test(a_slow_machine_is_sampled_less_often),
		cmocka_unit_test(throttling_lengthens_a_period_that_seemed_right),
		cmocka_unit_test(an_orphan_stays_in_the_family_and_a_reused_pid_does_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
