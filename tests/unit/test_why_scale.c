// SPDX-License-Identifier: GPL-2.0
/* What why and report say of simulated servers with 96 and 192 CPUs. */
#include "render/text/sections.h"
#include "server.h"
#include "unit.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

static const struct server_case *find_case(const char *name)
{
	for (const struct server_case *one = server_cases; one->name; one++)
		if (!strcmp(one->name, name))
			return one;
	abort();
}

/* Checks the case's truth, and that the verdict has @words. */
static struct why *investigate(const char *model, int nr_cpus, const char *name, const char *words)
{
	const struct server_case *expected = find_case(name);
	struct server server = { model, nr_cpus, expected->load(nr_cpus), { 1, 2, 3 } };
	struct why *why = server_why(&server);
	STRBUF(verdict);

	why_verdict(&verdict, why);
	if (!server_case_met(expected, why) || !strstr(verdict.text, words))
		fail_msg("%s on %d CPUs of %s: %s\n", name, nr_cpus, model, verdict.text);
	return why;
}

/* Also checks whether the counts alone, as report, triggers and alerts have them, call it real. */
static void expect(const char *model, int nr_cpus, const char *name, const char *words,
		   bool counted)
{
	struct why *why = investigate(model, nr_cpus, name, words);
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	assert_int_equal(verdict_contention_is_real(breakdown->model, breakdown->whole), counted);
	why_free(why);
}

TEST(one_atomic_counter_costs_the_same_share_however_many_cpus_queue_for_it)
{
	for (int nr_cpus = 12; nr_cpus <= 192; nr_cpus *= 4) {
		struct why *why = investigate("GNR", nr_cpus, "one atomic counter", "true sharing");
		const struct breakdown *breakdown = topdown_main(&why->topdown);

		assert_float_equal(why->answer.contention.percent, 92, 8);
		assert_float_equal(
			verdict_contention_cost(breakdown->model, breakdown->whole)->value, 92, 20);
		why_free(why);
	}
}

TEST(a_report_puts_a_saturated_line_in_its_headline)
{
	struct why *why = investigate("SPR", 96, "one atomic counter", "counter");
	struct screen screen = { 0 };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	section_verdict(&screen, topdown_main(&why->topdown));
	section_contention(&screen, topdown_main(&why->topdown));
	screen_flush(&screen, out, false);
	fclose(out);
	assert_non_null(strstr(text, "Contention for cache lines is behind it"));
	assert_non_null(strstr(text, "many CPUs queue for a few lines"));
	free(text);
	why_free(why);
}

TEST(a_seqlock_is_found_without_a_pause_event)
{
	expect("SKX", 96, "a seqlock", "read by sim_spin", false);
}

TEST(a_lock_that_seldom_moves_outranks_a_line_that_often_does)
{
	struct why *why = investigate("CLX", 96, "a lock that seldom moves", "big_lock");

	assert_int_equal(why->lines.nr, 2);
	assert_true(why->lines.at[1].moves > 100 * why->lines.at[0].moves);
	assert_float_equal(why->lines.at->lost.spinning, 0.95, 0.03);
	why_free(why);
}

TEST(an_array_of_falsely_shared_lines_is_one_cause)
{
	struct why *why = investigate(
		"SPR", 192, "neighbouring stores",
		"CPUs 0-191, on 2 sockets, are fighting over the cache lines of tallies");

	assert_float_equal(why->answer.contention.percent, 80, 15);
	why_free(why);
}

TEST(one_contended_cpu_or_a_small_line_is_an_aside)
{
	struct why *why =
		investigate("SPR", 192, "a line with few of the moves", "tma_fetch_latency");
	STRBUF(aside);

	why_aside(&aside, why);
	assert_string_equal(
		aside.text,
		"About 2% of the time is lost to contention that is spread over many lines.");
	why_free(why);
	expect("CLX", 192, "one contended CPU of many", "tma_fetch_latency", false);
}

TEST(clean_data_and_snoop_misses_are_not_contention)
{
	expect("SPR", 96, "clean data across sockets", "bottleneck", false);
	expect("GNR", 96, "one clean table", "bottleneck", false);
	expect("SKX", 96, "snoop misses", "this is not contention", false);
}

TEST(uncontended_atomics_beside_a_small_line_are_not_contention)
{
	expect("GNR", 96, "uncontended atomics", "bottleneck", false);
}

TEST(cpus_that_the_kernel_calls_idle_are_idle)
{
	expect("SPR", 64, "idle=poll", "CPUs 0-7 are waiting for instructions", false);
}

TEST(polling_is_not_contention)
{
	expect("SPR", 96, "a poll-mode driver", "it may be polling", false);
	expect("CLX", 96, "an idle pool", "it may be polling", false);
}

TEST(an_estimate_beyond_the_stalls_does_not_outrank_the_bottleneck)
{
	struct why *why = investigate("SPR", 96, "netperf", "tma_fetch_latency");

	assert_float_equal(why->answer.contention.percent, 16.8, 2);
	why_free(why);
}

static enum sharing rare_writer(double worth_watching)
{
	struct server server = { "SPR", 192, server_rare_writer(192), { 4, 5, 6 } };
	struct lines_request request = { .ns = NS_PER_S, .worth_watching = worth_watching };
	enum sharing sharing;
	struct lines lines;

	server_lines(&server, &request, &lines);
	assert_string_equal(lines.at->symbol, "settings");
	sharing = lines.at->sharing;
	lines_free(&lines);
	return sharing;
}

TEST(watchpoints_find_the_writer_that_store_samples_miss)
{
	assert_int_equal(rare_writer(LINES_NEVER_WATCH), SHARING_UNKNOWN);
	assert_int_equal(rare_writer(0), SHARING_FALSE);
}

TEST(a_line_is_watched_again_for_a_writer_that_was_off_its_cpu)
{
	static alignas(128) uint64_t counters[16];
	struct server server = { "SPR",
				 32,
				 { { { ACT_MODIFIED, CODE_READ, 0.5, 2e6, counters, 0, 0, 0 },
				     { ACT_MODIFIED, CODE_READ, 0.2, 1e6, counters + 1, 0, 1, 1 },
				     { ACT_STORE, CODE_WRITE, 0, 1e6, counters, 8, 0, 1 },
				     { ACT_STORE, CODE_WRITE, 0, 5e8, .last = -1 } },
				   .away = 1 },
				 { 4, 5, 6 } };
	struct lines lines;

	server_lines(&server, &(struct lines_request){ .ns = NS_PER_S }, &lines);
	assert_int_equal(lines.at->sharing, SHARING_FALSE);
	lines_free(&lines);
}

TEST(writers_of_the_two_lines_of_a_pair_share_falsely)
{
	static alignas(128) char pair[128];
	struct server server = {
		"SPR", 2, .load.acts = { { ACT_STEAL, CODE_WRITE, 0.5, 4e6, pair, 64, 0, 1 } }
	};
	struct why *why = server_why(&server);
	STRBUF(advice);

	why_advice(&advice, why);
	assert_int_equal(why->answer.kind, ANSWER_CONTENTION);
	assert_true(why->answer.line->paired && why->answer.line->sharing == SHARING_FALSE);
	assert_non_null(strstr(advice.text, "alignas(128)"));
	why_free(why);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			one_atomic_counter_costs_the_same_share_however_many_cpus_queue_for_it),
		cmocka_unit_test(a_report_puts_a_saturated_line_in_its_headline),
		cmocka_unit_test(a_seqlock_is_found_without_a_pause_event),
		cmocka_unit_test(a_lock_that_seldom_moves_outranks_a_line_that_often_does),
		cmocka_unit_test(an_array_of_falsely_shared_lines_is_one_cause),
		cmocka_unit_test(one_contended_cpu_or_a_small_line_is_an_aside),
		cmocka_unit_test(clean_data_and_snoop_misses_are_not_contention),
		cmocka_unit_test(uncontended_atomics_beside_a_small_line_are_not_contention),
		cmocka_unit_test(cpus_that_the_kernel_calls_idle_are_idle),
		cmocka_unit_test(polling_is_not_contention),
		cmocka_unit_test(an_estimate_beyond_the_stalls_does_not_outrank_the_bottleneck),
		cmocka_unit_test(watchpoints_find_the_writer_that_store_samples_miss),
		cmocka_unit_test(a_line_is_watched_again_for_a_writer_that_was_off_its_cpu),
		cmocka_unit_test(writers_of_the_two_lines_of_a_pair_share_falsely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
