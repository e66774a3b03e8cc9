// SPDX-License-Identifier: GPL-2.0
/* Gains and their intervals, from coz's output for programs whose answer is known. */
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/whatif/experiments.h"

/* A request takes 10 ms, of which the line is @critical; the times are off by up to @noise. */
static struct gain simulate(int nr, double critical, double noise, unsigned short seed[3])
{
	struct experiments experiments = { 0 };
	struct gain gain;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fputs("startup\ttime=1\n", out);
	for (int i = 0; i < nr; i++) {
		double speedup = i % 4 ? floor(21 * erand48(seed)) / 20 : 0;
		double ns = 1e7 * (1 - critical * speedup + noise * (2 * erand48(seed) - 1));

		fprintf(out,
			"experiment\tselected=a.c:3\tspeedup=%.2f\tduration=%.0f\tselected-samples=9\n"
			"throughput-point\tname=batches\tdelta=2\n"
			"throughput-point\tname=requests\tdelta=50\n",
			speedup, 50 * ns);
	}
	fputs("experiment\tselected=a.c:3\tspeedup=1.00\tduration=18446744073709550000\n"
	      "throughput-point\tname=requests\tdelta=50\n"
	      "experiment\tselected=a.c:3\tspeedup=0.50\tduration=500000000\n"
	      "throughput-point\tname=requests\tdelta=1\nruntime\ttime=9\n",
	      out);
	fclose(out);
	experiments_parse(&experiments, text);
	assert_string_equal(experiments_main_point(&experiments), "requests");
	gain = experiments_gain(&experiments, "requests");
	experiments_free(&experiments);
	free(text);
	return gain;
}

TEST(halving_four_of_ten_milliseconds_gains_a_quarter_whatever_the_broken_experiments_say)
{
	struct gain gain = simulate(12, 0.4, 0, (unsigned short[]){ 1, 2, 3 });

	assert_int_equal(gain.experiments, 12);
	assert_true(fabs(gain.value - 0.25) < 1e-6 && gain.high - gain.low < 1e-5);
}

TEST(the_interval_holds_the_truth_nineteen_times_in_twenty)
{
	unsigned short seed[] = { 4, 5, 6 };
	int on_path = 0, off_path = 0;

	for (int i = 0; i < 1000; i++) {
		struct gain gain = simulate(15, 0.4, 0.1, seed);

		on_path += gain.low < 0.25 && 0.25 < gain.high;
		gain = simulate(15, 0, 0.1, seed);
		off_path += gain.low < 0 && 0 < gain.high;
	}
	assert_in_range(on_path, 925, 975);
	assert_in_range(off_path, 925, 975);
}

TEST(a_few_experiments_give_no_gain)
{
	assert_true(isnan(simulate(4, 0.4, 0, (unsigned short[]){ 1, 2, 3 }).value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			halving_four_of_ten_milliseconds_gains_a_quarter_whatever_the_broken_experiments_say),
		cmocka_unit_test(the_interval_holds_the_truth_nineteen_times_in_twenty),
		cmocka_unit_test(a_few_experiments_give_no_gain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
