// SPDX-License-Identifier: GPL-2.0
/* CPU lists and option values. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/cpuset.h"
#include "util/parse.h"
#include "util/strbuf.h"

TEST(cpu_lists_come_back_in_their_shortest_form)
{
	static const char *const cases[][2] = {
		{ "0-15", "0-15" }, { "3,1,2", "1-3" },
		{ "\n", "" },	    { "31,32, 64\n", "31-32,64" },
		{ "8191", "8191" }, { "0-3,2-5,7", "0-5,7" },
	};
	struct cpuset set;
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text;

		assert_int_equal(cpuset_parse(&set, cases[i][0], &err), 0);
		text = cpuset_format(&set);
		assert_string_equal(text, cases[i][1]);
		free(text);
	}
}

TEST(a_bad_cpu_list_is_a_usage_error_that_quotes_it)
{
	static const char *const cases[] = {
		"a",  "1-",   "-1",  "3-1", "1,,2",
		"1,", "8192", "1 2", "0x3", "99999999999999999999999",
	};
	struct cpuset set;
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(cpuset_parse(&set, cases[i], &err), -1);
		assert_int_equal(err.status, EXIT_USAGE);
		assert_non_null(strstr(err.message, cases[i]));
	}
}

TEST(times_take_units_and_must_be_positive)
{
	static const char *const bad[] = { "", "0", "-1s", "1e3", "5x", "nan", "s", "1.2.3s" };
	struct error err;
	uint64_t ns;

	assert_int_equal(parse_duration("--last", "24ms", &ns, &err), 0);
	assert_int_equal(ns, 24000000);
	assert_int_equal(parse_duration("--last", "1.5", &ns, &err), 0);
	assert_int_equal(ns, 1500000000);
	assert_int_equal(parse_duration("--last", "5m", &ns, &err), 0);
	assert_int_equal(ns, 300000000000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(parse_duration("--last", bad[i], &ns, &err), -1);
}

TEST(a_wrong_choice_lists_the_right_ones)
{
	static const char *const choices[] = { "text", "json", "csv", NULL };
	struct error err;

	assert_int_equal(parse_choice("--format", "csv", choices, &err), 2);
	assert_int_equal(parse_choice("--format", "xml", choices, &err), -1);
	assert_string_equal(err.message, "--format takes text, json or csv, not 'xml'");
}

TEST(a_string_grows_as_far_as_it_must)
{
	STRBUF(buf);

	assert_string_equal(buf.text, "");
	strbuf_join(&buf, ", ", "%05000d", 1);
	strbuf_join(&buf, ", ", "two");
	strbuf_add(&buf, "%c", '.');
	assert_int_equal(buf.length, 5006);
	assert_string_equal(buf.text + 4998, "01, two.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpu_lists_come_back_in_their_shortest_form),
		cmocka_unit_test(a_bad_cpu_list_is_a_usage_error_that_quotes_it),
		cmocka_unit_test(a_string_grows_as_far_as_it_must),
		cmocka_unit_test(times_take_units_and_must_be_positive),
		cmocka_unit_test(a_wrong_choice_lists_the_right_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
