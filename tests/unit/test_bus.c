// SPDX-License-Identifier: GPL-2.0
/* When "why" takes the memory bus to be full, and whom it blames. */
#include <math.h>

#include "unit.h"

#include "analysis/why/bus.h"

#define GB 1e9
#define ANYWHERE (-1)

/* Two sockets of eight channels. */
static const struct bus_ceilings ceilings = {
	2, { { 0, 200 * GB, 25 * GB }, { 1, 200 * GB, 25 * GB } }
};

/* In GB/s for one second, a fifth of them written, and spread evenly. */
static struct channel_traffic traffic_of(double first, double second)
{
	return (struct channel_traffic){ { .nr = 2,
					   { { 0, 1, 1, first * GB, first * GB / 5 },
					     { 1, 1, 1, second * GB, second * GB / 5 } } },
					 { first * GB / 8, second * GB / 8 } };
}

static struct bus judge(struct channel_traffic traffic, int near, double suspect)
{
	struct bus_evidence evidence = { &traffic, &ceilings, .suspect = suspect * GB };

	cpuset_add(&evidence.near, near);
	return bus_judge(&evidence);
}

TEST(one_socket_can_be_full_while_the_machine_has_room)
{
	struct bus bus = judge(traffic_of(10, 170), 1, NAN);

	assert_int_equal(bus.state, BUS_FULL);
	assert_true(bus.socket == 1 && bus.load == 0.85 && !bus.elsewhere && !bus.by_channel);
	assert_int_equal(judge(traffic_of(10, 120), 1, NAN).state, BUS_BUSY);
	bus = judge(traffic_of(10, 60), 0, NAN);
	assert_true(bus.state == BUS_ROOM && bus.load == 0.3 && !bus.partial && !bus.elsewhere);
}

TEST(a_full_socket_is_the_cause_only_of_threads_that_are_known_to_use_it)
{
	assert_true(judge(traffic_of(10, 170), 0, NAN).elsewhere);
	assert_true(judge(traffic_of(10, 170), ANYWHERE, NAN).elsewhere);
	assert_false(judge(traffic_of(160, 170), ANYWHERE, NAN).elsewhere);
	assert_int_equal(judge(traffic_of(160, 170), 0, NAN).socket, 0);
}

TEST(one_numa_node_of_a_socket_can_be_full_while_the_socket_has_room)
{
	struct channel_traffic traffic = traffic_of(45, 0);
	struct bus bus;

	traffic.busiest[0] = 45 * GB / 2;
	bus = judge(traffic, 0, NAN);
	assert_true(bus.state == BUS_FULL && bus.by_channel && bus.load == 0.9);
}

TEST(a_program_fills_the_bus_only_if_its_traffic_cannot_be_on_the_other_socket)
{
	assert_int_equal(judge(traffic_of(170, 10), 0, 100).filler, FILLER_SUSPECT);
	assert_int_equal(judge(traffic_of(170, 125), 0, 100).filler, FILLER_UNKNOWN);
	assert_int_equal(judge(traffic_of(170, 10), 0, 2).filler, FILLER_OTHERS);
	assert_int_equal(judge(traffic_of(170, 10), 0, NAN).filler, FILLER_UNKNOWN);
	assert_int_equal(judge(traffic_of(120, 10), 0, 100).filler, FILLER_UNKNOWN);
}

TEST(a_program_is_not_cleared_of_writes_which_its_cores_do_not_count)
{
	struct channel_traffic traffic = traffic_of(170, 0);

	traffic.sockets.at[0].written = 160 * GB;
	assert_int_equal(judge(traffic, 0, 0.1).filler, FILLER_UNKNOWN);
}

TEST(without_a_ceiling_or_a_socket_the_bus_is_not_said_to_have_room)
{
	struct channel_traffic traffic = traffic_of(10, 170), none = { 0 };
	struct bus_ceilings some = { 0 };
	struct bus_evidence evidence = { &traffic, &some, .suspect = NAN };

	assert_int_equal(bus_judge(&evidence).state, BUS_NO_CEILING);
	assert_true(isnan(bus_judge(&evidence).load));
	some.at[some.nr++] = ceilings.at[0];
	assert_true(bus_judge(&evidence).state == BUS_ROOM && bus_judge(&evidence).partial);
	traffic.sockets.nr = 1;
	traffic.sockets.lack = TRAFFIC_ISOLATED;
	assert_true(judge(traffic, 0, NAN).partial);
	assert_int_equal(judge(none, 0, 100).state, BUS_UNCOUNTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_socket_can_be_full_while_the_machine_has_room),
		cmocka_unit_test(
			a_full_socket_is_the_cause_only_of_threads_that_are_known_to_use_it),
		cmocka_unit_test(one_numa_node_of_a_socket_can_be_full_while_the_socket_has_room),
		cmocka_unit_test(
			a_program_fills_the_bus_only_if_its_traffic_cannot_be_on_the_other_socket),
		cmocka_unit_test(a_program_is_not_cleared_of_writes_which_its_cores_do_not_count),
		cmocka_unit_test(without_a_ceiling_or_a_socket_the_bus_is_not_said_to_have_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
