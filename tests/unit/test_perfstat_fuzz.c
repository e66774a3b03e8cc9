// SPDX-License-Identifier: GPL-2.0
/* Feeds seeded mutations of perf's output to the reader. FUZZ_ROUNDS=N multiplies their number. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "render/render.h"
#include "source/perfstat/perfstat.h"
#include "source/perfstat/scan/scan.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/plain.h"

#define INPUT_LIMIT 8192

static const char *const seeds[] = {
	" Performance counter stats for 'CPU(s) 1-4' (5 runs):\n"
	" 1,222.38 msec task-clock:u # 0.9 CPUs utilized\n"
	" 8,431,908 cpu_core/slots/ # 1.0 % tma_x\n # 2.0 % tma_y ( +- 0.6% ) (69.20%)\n"
	" 1,554,116 cpu_core/topdown-retiring/\n 1,289,585 cpu_core/topdown-bad-spec/\n"
	" 2,810,636 cpu_core/topdown-fe-bound/\n 2,810,636 topdown-be-bound [cpu_core]\n"
	" 900 cpu_atom/cycles/\n 700 cpu_atom/TOPDOWN_RETIRING.ALL/\n 3 cpu_core/X.Y/R\n"
	" 3,388,031,520 TSC\n 1.002 +- 0.1 seconds time elapsed\n",
	"1.000103288,CPU0,4677067630,,cycles,16029302700,100.00,31.1,% x\n"
	"1.000103288,CPU1,<not counted>,,cycles,0,0.00,,\n"
	"1.000103288,CPU0,26472844,,cpu/ICACHE_DATA.STALLS,cmask=0/,0,66%,160290,49,61,,\n"
	"2.000103288,CPU0,2647,,r01a4,/a/b,160290,100.00,,\n",
	"{\"interval\" : 1.0001, \"core\" : \"S0-D0-C1\", \"counter-value\" : \"1000,000000\", "
	"\"unit\" : \"\", \"event\" : \"cycles\", \"pcnt-running\" : 50,00, \"metric-value\" : nan\n"
	"{\"interval\" : 1.0001, \"core\" : \"S0-D0-C1\", \"counter-value\" : \"10.000000\", "
	"\"event\" : \"ICACHE_DATA.STALLS\", \"event-runtime\" : 20, \"pcnt-running\" : 100.00}\n",
	"  3.003641903 a b-12 4 895 089 444 cycles (19,97%)\n"
	"  3.003641903 a b-12 21\xe2\x80\xaf"
	"958 ICACHE_DATA.STALLS # 5,5 % x\r\n",
	"12:00:01 1,000 cpu_core/cycles/  a b\n12:00:01 TopdownL1 (cpu_core) # 62.1 %\n"
	"12:00:01 tma_backend_bound\n # nan %  tma_retiring (50.00%)\n"
	",20,100.00,,,,TopdownL1 (cpu_atom)\n,,,,,13.5,%  tma_retiring,bad\n",
	"#  time core cpus   retiring   bad speculation   frontend bound\nbackend bound\n"
	" 1.000303722 S0-C0  2   34.2%  7.6%  34.2%\n24.0%\n 2.000303722 S0-C0  2  0.0 0.0 0.0 0.0\n",
	" time,%  tma_retiring,%  tma_backend_bound,%  tma_retiring,\n1.000303722,CPU1,1.5,,70,\n"
	"{\"interval\" : 2.1, \"%  tma_retiring\" : \"9.0\"}\n",
	"Timestamp,CPUs,Area,Value,Unit\n1.0,C0,Retiring,27.3,% Slots <,\"a, b\",,0.0,3.9,,Y\n"
	"2.0 S0-C1-T0 BE/Mem Backend_Bound.Memory_Bound  % Slots  77.1 < [ 3.3%]<==\n",
	"SKT,metric,mean,min\n0,TMA_Retiring(%),9.2,1\nmetric,cpu0,a/b\nTMA_..Core_Bound(%),1,2\n"
	"TS,SKT,CPU,CID,TMA_Retiring(%)\n17,0,,,5\n",
};

static const char *const tokens[] = {
	"\n",	",",	     " ",   "/",     "\"",    "{",	  "}", "#",
	"(",	"%)",	     ":u",  "<not ", "\033[", "\xff\xfe", "0", "99999999999999999999",
	"E+99", "CPU99999 ", "S0 ", "-1",    ".",     "\t",	  "=", " [",
	"'",	";",	     ":",
};

static unsigned short random_state[3] = { 4, 5, 6 };

static size_t below(size_t limit)
{
	return limit ? nrand48(random_state) % limit : 0;
}

static size_t insert(char *input, size_t size, const char *piece, size_t length)
{
	size_t at = below(size + 1);
	char copy[INPUT_LIMIT];

	if (size + length > INPUT_LIMIT)
		return size;
	memcpy(copy, piece, length);
	memmove(input + at + length, input + at, size - at);
	memcpy(input + at, copy, length);
	return size + length;
}

static size_t mutate(char *input, size_t size)
{
	const char *token = tokens[below(ARRAY_SIZE(tokens))];
	size_t at = below(size), length = below(below(4) ? 4 : size - at);

	switch (below(4)) {
	case 0:
		input[at] = (char)below(256);
		return size;
	case 1:
		length = at + length > size ? size - at : length;
		memmove(input + at, input + at + length, size - at - length);
		return size - length;
	case 2:
		return insert(input, size, input + at, below(size - at));
	default:
		return insert(input, size, token, strlen(token));
	}
}

/* The copy is of the exact size, for ASan to guard its end. */
static char *mutant(size_t *size)
{
	const char *seed = seeds[below(ARRAY_SIZE(seeds))];
	char input[INPUT_LIMIT];

	*size = stpcpy(input, seed) - input;
	for (size_t nr = 1 + below(1 + below(12)); nr; nr--)
		*size = mutate(input, *size);
	return memcpy(xcalloc(*size, 1), input, *size);
}

static long rounds(long base)
{
	const char *times = getenv("FUZZ_ROUNDS");

	return times ? base * strtol(times, NULL, 10) : base;
}

TEST(any_text_scans_to_sane_samples)
{
	size_t samples = 0;

	for (long round = 0; round < rounds(20000); round++) {
		size_t size;
		char *input = mutant(&size), *text = plain_text(input, size);
		struct stat_table table;
		struct error err;

		stat_table_init(&table, "mutant");
		/* A mutated prefix can make a log that mixes two sources. */
		if (scan(text, &table, &err))
			assert_int_equal(err.code, EINVAL);
		for (size_t i = 0; i < table.nr_samples; i++, samples++) {
			if (table.names[table.samples[i].name].is_figure)
				continue;
			assert_false(table.samples[i].count < 0 || table.samples[i].count > 1e26);
			assert_true(table.samples[i].running > 0 && table.samples[i].running <= 1);
		}
		stat_table_free(&table);
		free(text);
		free(input);
	}
	assert_true(samples > 20000);
}

static void expect_valid_json(const struct counts *counts, enum scope_kind per)
{
	struct breakdown breakdown;
	struct report report = { &breakdown, 1 };
	char *output;
	json_t *json;
	size_t size;
	FILE *out = open_memstream(&output, &size);

	breakdown_init(&breakdown, counts, per);
	render_json(out, &report, NULL);
	fflush(out);
	json = json_loads(output, 0, NULL);
	assert_non_null(json);
	render_text(out, &report, &(struct text_style){ 0 });
	fclose(out);
	assert_null(strchr(output, '\033'));
	json_decref(json);
	breakdown_free(&breakdown);
	free(output);
}

TEST(any_text_gives_a_report_or_a_message)
{
	int read = 0, refused = 0;

	for (long round = 0; round < rounds(50); round++) {
		struct file_hints options = { .model = round % 3 ? "ADL" : NULL };
		struct error err = { 0 };
		struct reading reading;
		size_t size;
		char *input = mutant(&size);

		if (perfstat_read(input, size, "mutant", &options, &reading, &err)) {
			assert_non_null(strstr(err.message, "mutant"));
			refused++;
		} else {
			for (int i = 0; i < reading.nr_parts; i++)
				expect_valid_json(&reading.part[i], round % (SCOPE_CGROUP + 1));
			reading_free(&reading);
			read++;
		}
		free(input);
	}
	assert_true(read > 10 && refused > 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_text_scans_to_sane_samples),
		cmocka_unit_test(any_text_gives_a_report_or_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
