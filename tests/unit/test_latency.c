// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of "latency", on calls made up by hand: percentiles, causes and the budget. */
#include <math.h>

#include "analysis/latency/tail.h"
#include "source/waits/timing/duty.h"
#include "unit.h"
#include "util/quantile.h"

#define US 1000ULL
#define PROBES_NS 1000

struct scene {
	struct latency latency;
	struct call_store store;
};

static void begin(struct scene *scene)
{
	scene->latency = (struct latency){ .names = names_new() };
	scene->latency.summary = (struct call_summary){ { PROBES_NS, { 2000, 500 }, 3000, 800 },
							.nr_events = CALL_FIRST_LEVEL_1 };
	call_store_init(&scene->store, 3);
}

/* As the probes see it: with their cost. */
static struct timed_call running(uint64_t ns, uint64_t cycles, uint64_t instructions)
{
	return (struct timed_call){ .ns = ns + PROBES_NS,
				    .on_cpu_ns = ns + PROBES_NS,
				    .counts = { { .count = cycles + 2000 },
						{ .count = instructions + 500 } } };
}

static struct timed_call usual(void)
{
	return running(100 * US, 300000, 600000);
}

static struct timed_call delayed(enum call_part part, uint64_t ns, const char *by)
{
	struct timed_call call = usual();

	call.ns += call.part_ns[part] = ns;
	snprintf(call.preemptor.name, sizeof(call.preemptor.name), "%s", by);
	return call;
}

static void add(struct scene *scene, int times, struct timed_call call)
{
	while (times--)
		call_store_add(&scene->store, &call, NO_CAUSE, &scene->latency.summary);
}

static const struct latency *explain(struct scene *scene)
{
	call_store_rank(&scene->store, &scene->latency.summary);
	tail_explain(&scene->store, 0, &scene->latency);
	return &scene->latency;
}

static void end(struct scene *scene)
{
	call_store_free(&scene->store);
	latency_free(&scene->latency);
}

static enum slowness cause_of(struct timed_call slow, bool virtual_machine)
{
	enum slowness slowness;
	struct scene scene;

	begin(&scene);
	scene.latency.summary.virtual_machine = virtual_machine;
	add(&scene, 95, usual());
	add(&scene, 5, slow);
	slowness = explain(&scene)->nr_causes ? scene.latency.causes->blame.slowness : NOT_SLOW;
	end(&scene);
	return slowness;
}

TEST(a_percentile_is_the_value_at_its_nearest_rank)
{
	double values[100];

	for (int i = 0; i < 100; i++)
		values[i] = 100 - i;
	assert_true(quantile_of(values, 100, 0.5) == 50);
	assert_true(quantile_of_sorted(values, 100, 0.99) == 99);
	assert_true(quantile_of_sorted(values, 100, 0.999) == 100);
	assert_true(quantile_of_sorted(values, 1, 0.01) == 1);
	assert_true(isnan(quantile_of(values, 0, 0.5)));
}

TEST(every_whole_number_lies_in_its_bucket)
{
	for (uint64_t whole = 0; whole < 1ULL << 44; whole += whole / 100 + 1) {
		double value = (double)whole;

		assert_true(bucket_start(bucket_of(value)) <= value);
		assert_true(value < bucket_start(bucket_of(value) + 1));
	}
}

TEST(a_tail_begins_at_twice_the_median)
{
	assert_int_equal(cause_of(delayed(PART_PREEMPTED, 100 * US - 1, "a"), false), NOT_SLOW);
	assert_int_equal(cause_of(delayed(PART_PREEMPTED, 100 * US, "a"), false), SLOW_PREEMPTED);
}

TEST(the_largest_of_the_three_ratios_is_the_cause)
{
	/* 3 times the instructions, 2 times the cycles for each, and the other ways round. */
	assert_int_equal(cause_of(running(600 * US, 1800000, 1800000), false), SLOW_WORK);
	assert_int_equal(cause_of(running(600 * US, 1800000, 1200000), false), SLOW_STALLS);
	assert_int_equal(cause_of(running(600 * US, 600000, 1200000), false), SLOW_CLOCK);
}

TEST(a_guest_does_not_call_missing_cycles_a_lower_frequency)
{
	assert_string_equal(slowness_name(cause_of(running(600 * US, 300000, 600000), true)),
			    "unknown");
}

TEST(counts_that_missed_most_of_the_call_are_not_used)
{
	struct timed_call slow = running(600 * US, 180000, 180000);

	slow.counts[CALL_INSTRUCTIONS].missed_ns = 540 * US;
	assert_int_equal(cause_of(slow, false), SLOW_ON_CPU);
}

TEST(a_sibling_that_is_always_busy_explains_nothing)
{
	struct timed_call median = usual(), slow = running(300 * US, 900000, 600000);
	struct scene scene;

	median.sibling_ns = median.on_cpu_ns;
	slow.sibling_ns = slow.on_cpu_ns;
	assert_int_equal(cause_of(slow, false), SLOW_SIBLING);
	begin(&scene);
	add(&scene, 95, median);
	add(&scene, 5, slow);
	assert_int_equal(explain(&scene)->causes->blame.slowness, SLOW_STALLS);
	end(&scene);
}

TEST(a_wait_that_every_call_has_is_not_the_cause)
{
	struct timed_call slow = delayed(PART_BLOCKED, 1000 * US, "");
	struct scene scene;

	slow.ns +=
		(slow.part_ns[PART_PREEMPTED] = 700 * US) + (slow.part_ns[PART_FAULTS] = 500 * US);
	begin(&scene);
	add(&scene, 95, delayed(PART_BLOCKED, 1000 * US, ""));
	add(&scene, 5, slow);
	assert_int_equal(explain(&scene)->causes->blame.slowness, SLOW_PREEMPTED);
	end(&scene);
}

TEST(one_very_long_call_does_not_outvote_the_tail)
{
	struct scene scene;

	begin(&scene);
	add(&scene, 975, usual());
	add(&scene, 18, delayed(PART_PREEMPTED, 1000 * US, "backup"));
	add(&scene, 6, delayed(PART_PREEMPTED, 1000 * US, "cron"));
	add(&scene, 1, delayed(PART_BLOCKED, 5000000 * US, ""));
	assert_int_equal(explain(&scene)->nr_causes, 2);
	assert_string_equal(scene.latency.causes->blame.by, "backup");
	assert_float_equal(scene.latency.causes->share, 0.96, 1e-6);
	assert_float_equal(scene.latency.causes->blamed, 0.75, 1e-6);
	assert_int_equal(scene.latency.worst->blame.slowness, SLOW_BLOCKED);
	end(&scene);
}

TEST(a_tail_within_the_probes_cost_has_no_known_cause)
{
	struct scene scene;

	begin(&scene);
	add(&scene, 90, running(10, 30, 60));
	add(&scene, 10, running(500, 1500, 60));
	assert_int_equal(explain(&scene)->nr_causes, 0);
	assert_true(scene.latency.below_noise);
	assert_string_equal(slowness_name(scene.latency.blame.slowness), "unknown");
	end(&scene);
}

TEST(beyond_the_calls_kept_late_ones_count_as_much_as_early_ones)
{
	const struct distribution *time;
	struct scene scene;

	begin(&scene);
	add(&scene, 4 * CALLS_KEPT, usual());
	add(&scene, CALLS_KEPT, delayed(PART_PREEMPTED, 900 * US, "late"));
	add(&scene, 1, delayed(PART_BLOCKED, 4900 * US, ""));
	time = &explain(&scene)->distributions[MEASURE_NS];
	assert_int_equal(time->count, 5 * CALLS_KEPT + 1);
	assert_true(time->p50 == 100 * US && time->p90 == 1000 * US && time->max == 5000 * US);
	assert_in_range(scene.latency.nr_slow, 0.95 * CALLS_KEPT, 1.05 * CALLS_KEPT);
	end(&scene);
}

#define TURN (10 * NS_PER_MS)

struct spending {
	double share, measured; /* of the time */
	int turns;		/* in which the probes were in place */
};

/* The probes take @load of the time while they are set, and 40 ms to remove. */
static struct spending spend(double load, double budget, uint64_t ns)
{
	struct duty duty = duty_new(budget, ns, 0);
	struct spending spending = { .turns = 1 };

	for (uint64_t now = TURN; now <= ns; now += TURN) {
		enum duty_state before = duty.state;
		enum duty_state state =
			duty_turn(&duty, now, before == DUTY_RESTING ? 0 : load * TURN, 0);

		if (state == DUTY_RESTING && before != state)
			duty_spend(&duty, load / 2 * 40 * NS_PER_MS);
		spending.turns += state == DUTY_MEASURING && before != state;
	}
	spending.share = duty.spent_ns / (double)ns;
	spending.measured = (double)duty.measuring_ns / (double)ns;
	return spending;
}

TEST(probes_within_the_budget_stay_in_place)
{
	assert_true(spend(0.049, 0.05, 60 * NS_PER_S).measured == 1);
	assert_true(spend(0.9, 1, 5 * NS_PER_S).measured == 1);
}

TEST(dearer_probes_take_the_budget_and_little_more)
{
	for (int percent = 10; percent < 100; percent += 20) {
		double load = percent / 100.0;

		assert_in_range(1000 * spend(load, 0.05, 5 * NS_PER_S).share, 40, 55);
		assert_float_equal(spend(load, 0.05, 60 * NS_PER_S).share, 0.05, 0.001);
	}
}

TEST(a_hot_function_is_measured_throughout_the_run)
{
	assert_true(spend(0.8, 0.05, 5 * NS_PER_S).turns >= 5);
}

TEST(the_probes_wait_up_to_a_second_for_open_calls)
{
	struct duty duty = duty_new(0.01, NS_PER_S, 0);

	assert_int_equal(duty_turn(&duty, 2 * TURN, 2 * TURN, 1), DUTY_CLOSING);
	assert_int_equal(duty_turn(&duty, 90 * TURN, 0, 1), DUTY_CLOSING);
	assert_int_equal(duty_turn(&duty, 110 * TURN, 0, 1), DUTY_RESTING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_percentile_is_the_value_at_its_nearest_rank),
		cmocka_unit_test(every_whole_number_lies_in_its_bucket),
		cmocka_unit_test(a_tail_begins_at_twice_the_median),
		cmocka_unit_test(the_largest_of_the_three_ratios_is_the_cause),
		cmocka_unit_test(a_guest_does_not_call_missing_cycles_a_lower_frequency),
		cmocka_unit_test(counts_that_missed_most_of_the_call_are_not_used),
		cmocka_unit_test(a_sibling_that_is_always_busy_explains_nothing),
		cmocka_unit_test(a_wait_that_every_call_has_is_not_the_cause),
		cmocka_unit_test(one_very_long_call_does_not_outvote_the_tail),
		cmocka_unit_test(a_tail_within_the_probes_cost_has_no_known_cause),
		cmocka_unit_test(beyond_the_calls_kept_late_ones_count_as_much_as_early_ones),
		cmocka_unit_test(probes_within_the_budget_stay_in_place),
		cmocka_unit_test(dearer_probes_take_the_budget_and_little_more),
		cmocka_unit_test(a_hot_function_is_measured_throughout_the_run),
		cmocka_unit_test(the_probes_wait_up_to_a_second_for_open_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
