// SPDX-License-Identifier: GPL-2.0
/*
 * The memory controllers' events, from sysfs trees laid out as Linux's drivers do, and their sums.
 * The expected encodings are those of the vendors' event lists, put together by hand.
 */
#include <math.h>
#include <stdio.h>

#include "file_tree.h"
#include "unit.h"

#include "source/common/traffic_sum.h"
#include "util/alloc.h"

#define INTEL(model) ((struct model_cpu_id){ MODEL_VENDOR_INTEL, 6, model, 0, NULL })
#define AMD(family, model) ((struct model_cpu_id){ MODEL_VENDOR_AMD, family, model, 0, NULL })
#define FILES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PLAIN_FORMAT "format/event", "config:0-7", "format/umask", "config:8-15"
#define ALIAS(name, terms)                                                                        \
	"events/" name, terms, "events/" name ".scale", "6.103515625e-5", "events/" name ".unit", \
		"MiB"
#define SPR_ALIASES                                       \
	ALIAS("cas_count_read", "event=0x05,umask=0xcf"), \
		ALIAS("cas_count_write", "event=0x05,umask=0xf0")

#define ROOT "/tmp/tmactl-sysfs-XXXXXX"
#define FIRST_TYPE 20

struct tree {
	char root[sizeof(ROOT)];
	int nr_pmus;
};

/* @nr of them, numbered from @first; or with -1, one without a number. */
static void add_pmus(struct tree *tree, const char *name, int first, int nr, const char *mask,
		     const char *const *files)
{
	if (!tree->nr_pmus) {
		snprintf(tree->root, sizeof(tree->root), ROOT);
		assert_non_null(mkdtemp(tree->root));
	}
	for (int i = 0; i < nr; i++) {
		AUTO_FREE char *own =
			first < 0 ? xstrdup(name) : xasprintf("%s_%d", name, first + i);
		AUTO_FREE char *type = xasprintf("%d", FIRST_TYPE + tree->nr_pmus++);
		AUTO_FREE char *path = xasprintf("bus/event_source/devices/%s/type", own);
		AUTO_FREE char *folder =
			xasprintf("%s/bus/event_source/devices/%s", tree->root, own);

		lay_out(tree->root, FILES(path, type));
		lay_out(folder, FILES("cpumask", mask));
		lay_out(folder, files);
	}
}

/* Removes the tree. */
static struct controllers find_in(struct tree *tree, struct model_cpu_id id)
{
	struct controllers found = controllers_find(&id, tree->root);

	remove_tree(tree->root);
	tree->nr_pmus = 0;
	return found;
}

static void assert_pair(const struct controller_pair *pair, int cpu, uint64_t read, uint64_t write)
{
	assert_int_equal(pair->cpu, cpu);
	assert_int_equal(pair->events[0].config, read);
	assert_int_equal(pair->events[1].config, write);
	assert_int_equal(pair->events[0].flow, FLOW_READ);
	assert_int_equal(pair->events[1].flow, FLOW_WRITE);
	assert_true(pair->events[0].bytes == 64 && pair->events[1].bytes == 64);
}

TEST(ice_lakes_channels_are_found_on_each_socket_without_the_free_running_counters)
{
	const char *const *files =
		FILES(PLAIN_FORMAT, ALIAS("cas_count_read", "event=0x04,umask=0x0f"),
		      ALIAS("cas_count_write", "event=0x04,umask=0x30"));
	struct tree tree = { 0 };
	struct controllers found;

	add_pmus(&tree, "uncore_imc", 0, 12, "0,40", files);
	add_pmus(&tree, "uncore_imc_free_running", 0, 4, "0,40", files);
	add_pmus(&tree, "uncore_cha", 0, 2, "0,40", FILES(PLAIN_FORMAT));
	found = find_in(&tree, INTEL(0x6a));
	assert_int_equal(found.nr_pairs, 24);
	assert_int_equal(found.nr_channels, 24);
	for (int i = 0; i < 24; i++) {
		assert_pair(&found.pairs[i], i % 2 ? 40 : 0, 0x0f04, 0x3004);
		assert_int_equal(found.pairs[i].type, FIRST_TYPE + i / 2);
	}
	free(found.pairs);
}

TEST(sapphire_and_emerald_rapids_are_counted_whether_or_not_the_kernel_names_the_events)
{
	for (int i = 0; i < 4; i++) {
		struct tree tree = { 0 };
		struct controllers found;

		add_pmus(&tree, "uncore_imc", 0, 8, "0",
			 i & 1 ? FILES(PLAIN_FORMAT, SPR_ALIASES) : FILES(PLAIN_FORMAT));
		found = find_in(&tree, INTEL(i & 2 ? 0xcf : 0x8f));
		assert_int_equal(found.nr_pairs, 8);
		assert_pair(&found.pairs[7], 0, 0xcf05, 0xf005);
		free(found.pairs);
	}
}

TEST(granite_rapids_has_both_schedulers_counted_whatever_the_kernel_names)
{
	const char *const *kernels[] = {
		FILES(PLAIN_FORMAT, ALIAS("cas_count_read_sch0", "event=0x05,umask=0xcf"),
		      ALIAS("cas_count_read_sch1", "event=0x06,umask=0xcf"),
		      ALIAS("cas_count_write_sch0", "event=0x05,umask=0xf0"),
		      ALIAS("cas_count_write_sch1", "event=0x06,umask=0xf0")),
		FILES(PLAIN_FORMAT, SPR_ALIASES),
		FILES(PLAIN_FORMAT),
	};

	/* The last is a CPU that only the kernel knows. */
	for (int i = 0; i < 4; i++) {
		struct tree tree = { 0 };
		struct controllers found;

		add_pmus(&tree, "uncore_imc", 0, 12, "0,128", kernels[i % 3]);
		found = find_in(&tree, INTEL(i < 3 ? 0xad : 0xfa));
		assert_int_equal(found.nr_pairs, 48);
		assert_int_equal(found.nr_channels, 24);
		assert_pair(&found.pairs[2], 128, 0xcf05, 0xf005);
		assert_pair(&found.pairs[3], 128, 0xcf06, 0xf006);
		assert_int_equal(found.pairs[2].events[0].channel,
				 found.pairs[3].events[1].channel);
		free(found.pairs);
	}
}

#define ZEN4_FABRIC FILES("format/event", "config:0-7,32-37", "format/umask", "config:8-15,24-27")

TEST(amds_controllers_serve_in_place_of_its_fabric_and_each_is_on_one_socket)
{
	const char *const *files =
		FILES("format/event", "config:0-7", "format/rdwrmask", "config:8-9");
	struct tree tree = { 0 };
	struct controllers found;

	add_pmus(&tree, "amd_df", -1, 1, "0,96", ZEN4_FABRIC);
	add_pmus(&tree, "amd_umc", 0, 12, "0", files);
	add_pmus(&tree, "amd_umc", 12, 12, "96", files);
	found = find_in(&tree, AMD(0x1a, 0x02));
	assert_int_equal(found.nr_pairs, 24);
	assert_pair(&found.pairs[11], 0, 0x10a, 0x20a);
	assert_pair(&found.pairs[12], 96, 0x10a, 0x20a);
	free(found.pairs);
}

TEST(zen_4s_fabric_counts_for_remote_cpus_only_where_there_are_some)
{
	struct tree tree = { 0 };
	struct controllers found;

	add_pmus(&tree, "amd_df", -1, 1, "0", ZEN4_FABRIC);
	found = find_in(&tree, AMD(0x19, 0x11));
	assert_int_equal(found.nr_pairs, 12);
	free(found.pairs);
	add_pmus(&tree, "amd_df", -1, 1, "0,96", ZEN4_FABRIC);
	found = find_in(&tree, AMD(0x19, 0xa0));
	assert_int_equal(found.nr_pairs, 48);
	assert_int_equal(found.nr_channels, 24);
	/* Event 0x2df, of channel 11. */
	assert_pair(&found.pairs[46], 96, 0x20700fedf, 0x20700ffdf);
	assert_pair(&found.pairs[47], 96, 0x20b00fedf, 0x20b00ffdf);
	free(found.pairs);
}

#define ZEN3_FABRIC FILES("format/event", "config:0-7,32-35,59-60", "format/umask", "config:8-15")

TEST(zen_2_and_3_count_reads_and_writes_together_on_eight_channels)
{
	for (int i = 0; i < 2; i++) {
		struct tree tree = { 0 };
		struct controllers found;

		add_pmus(&tree, "amd_df", -1, 1, "0", ZEN3_FABRIC);
		found = find_in(&tree, i ? AMD(0x17, 0x31) : AMD(0x19, 0x01));
		assert_int_equal(found.nr_pairs, 4);
		assert_int_equal(found.nr_channels, 8);
		assert_int_equal(found.pairs[0].events[1].config, 0x3847);
		assert_int_equal(found.pairs[3].events[1].config, 0x1000038c7);
		assert_int_equal(found.pairs[3].events[1].flow, FLOW_BOTH);
		free(found.pairs);
	}
}

TEST(a_layout_that_is_not_known_or_not_whole_gives_no_events)
{
	const char *const *faults[] = {
		FILES("events/cas_count_write", "event=0x05,umask=0x1f0"),
		FILES("events/cas_count_write", "event=?"),
		FILES("events/cas_count_write", "filter=1"),
		FILES("format/umask", "config1:0-7"),
		FILES("format/umask", "config:60-67"),
	};
	struct tree tree = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		add_pmus(&tree, "uncore_imc", 0, 3, "0", FILES(PLAIN_FORMAT, SPR_ALIASES));
		add_pmus(&tree, "uncore_imc", 0, 1, "0", faults[i]);
		assert_int_equal(find_in(&tree, INTEL(0x8f)).nr_pairs, 0);
	}
	add_pmus(&tree, "uncore_imc", 0, 2, "0", FILES(PLAIN_FORMAT));
	add_pmus(&tree, "uncore_imc", 2, 1, "all", FILES(PLAIN_FORMAT));
	assert_int_equal(find_in(&tree, INTEL(0x8f)).nr_pairs, 0);
	/* A laptop's, a Ryzen's, and a later EPYC's on a kernel without its controllers. */
	add_pmus(&tree, "uncore_imc", -1, 1, "0",
		 FILES("format/event", "config:0-7", ALIAS("data_reads", "event=0x01")));
	assert_int_equal(find_in(&tree, INTEL(0x8e)).nr_pairs, 0);
	add_pmus(&tree, "amd_df", -1, 1, "0", ZEN3_FABRIC);
	assert_int_equal(find_in(&tree, AMD(0x19, 0x21)).nr_pairs, 0);
	add_pmus(&tree, "amd_df", -1, 1, "0", ZEN4_FABRIC);
	assert_int_equal(find_in(&tree, AMD(0x1a, 0x02)).nr_pairs, 0);
	assert_int_equal(controllers_find(&INTEL(0x8f), "/no/sysfs").nr_pairs, 0);
}

#define CHANNEL(n)                                   \
	{                                            \
		0, 0,                                \
		{                                    \
			{ 0, FLOW_READ, 64, n },     \
			{                            \
				0, FLOW_WRITE, 64, n \
			}                            \
		}                                    \
	}

/* Two channels on each of two sockets. */
static struct channel_traffic sum_with(struct pair_counts last)
{
	struct controller_pair pairs[] = { CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3) };
	const struct pair_counts counts[] = {
		{ 1, 2000000000, 2000000000, { 1000, 0 } },
		{ 0, 2000000000, 2000000000, { 1000, 500 } },
		{ 0, 2000000000, 500000000, { 1000, 0 } },
		last,
	};

	return traffic_sum(&(struct controllers){ pairs, 4, 4 }, counts);
}

TEST(an_event_that_had_to_share_its_counter_is_scaled_and_lowers_the_coverage)
{
	struct channel_traffic traffic = sum_with((struct pair_counts){ 1, 2e9, 2e9, { 0, 0 } });
	const struct socket_traffic *first = traffic.sockets.at;

	assert_int_equal(traffic.sockets.nr, 2);
	assert_int_equal(first->socket, 0);
	assert_true(traffic_rate(first, FLOW_READ) == 64 * (1000 + 4000) / 2.0);
	assert_true(traffic_rate(first, FLOW_WRITE) == 64 * 500 / 2.0);
	assert_true(first->seconds == 2 && first->covered == (2 + 0.5) / 2);
	assert_true(traffic.busiest[0] == 64 * 4000 && traffic.busiest[1] == 64 * 1000);
	assert_true(traffic_whole_rate(&traffic.sockets) == 64 * 6500 / 2.0);
}

TEST(a_socket_with_a_channel_that_did_not_count_is_missing_and_not_smaller)
{
	static const struct {
		struct pair_counts counts;
		enum traffic_lack lack;
	} cases[] = {
		{ { 1, 2e9, 0, { 0, 0 } }, TRAFFIC_TAKEN },
		{ { 1, 2e7, 0, { 0, 0 } }, TRAFFIC_TOO_SHORT },
		{ { 1, 0, 0, { 0, 0 } }, TRAFFIC_WENT_OFFLINE },
		{ { 1, 2e9, 2e9, { 0, (1ULL << 48) - 1000 } }, TRAFFIC_IMPLAUSIBLE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct traffic traffic = sum_with(cases[i].counts).sockets;

		assert_int_equal(traffic.lack, cases[i].lack);
		assert_non_null(traffic_find(&traffic, 0));
		assert_null(traffic_find(&traffic, 1));
		assert_true(isnan(traffic_whole_rate(&traffic)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			ice_lakes_channels_are_found_on_each_socket_without_the_free_running_counters),
		cmocka_unit_test(
			sapphire_and_emerald_rapids_are_counted_whether_or_not_the_kernel_names_the_events),
		cmocka_unit_test(
			granite_rapids_has_both_schedulers_counted_whatever_the_kernel_names),
		cmocka_unit_test(
			amds_controllers_serve_in_place_of_its_fabric_and_each_is_on_one_socket),
		cmocka_unit_test(zen_4s_fabric_counts_for_remote_cpus_only_where_there_are_some),
		cmocka_unit_test(zen_2_and_3_count_reads_and_writes_together_on_eight_channels),
		cmocka_unit_test(a_layout_that_is_not_known_or_not_whole_gives_no_events),
		cmocka_unit_test(
			an_event_that_had_to_share_its_counter_is_scaled_and_lowers_the_coverage),
		cmocka_unit_test(
			a_socket_with_a_channel_that_did_not_count_is_missing_and_not_smaller),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
