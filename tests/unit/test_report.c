// SPDX-License-Identifier: GPL-2.0
/* Verdicts, and what the renderers make of them. SHOW=1 in the environment prints each report. */
#include <stdlib.h>
#include <string.h>

#include "render/decimal.h"
#include "render/render.h"
#include "render/words.h"
#include "scene.h"
#include "unit.h"

enum form {
	TEXT,
	TEXT_ALL,
	TEXT_COLOUR,
	JSON,
	CSV
};

static struct scene scene;
static char *output;
static json_t *json;

static int clean_up(void **state __attribute__((unused)))
{
	free(output);
	json_decref(json);
	output = NULL;
	json = NULL;
	scene_free(&scene);
	return 0;
}

static int count_lines(int max_width)
{
	int nr = 0;

	for (const char *line = output; *line; line = strchr(line, '\n') + 1, nr++)
		assert_in_range(strcspn(line, "\n"), 0, max_width);
	return nr;
}

static void render(enum form form, enum scope_kind per)
{
	struct text_style style = { .all = form == TEXT_ALL,
				    .standing = true,
				    .colour = form == TEXT_COLOUR };
	struct breakdown breakdown;
	struct report report = { &breakdown, 1 };
	size_t size;
	FILE *out;

	free(output);
	out = open_memstream(&output, &size);
	breakdown_init(&breakdown, &scene.counts, per);
	if (form == JSON)
		render_json(out, &report, NULL);
	else if (form == CSV)
		render_csv(out, &report);
	else
		render_text(out, &report, &style);
	breakdown_free(&breakdown);
	fclose(out);
	if (getenv("SHOW") && form < JSON)
		fputs(output, stdout);
	assert_int_equal(output[size - 1], '\n');
	if (form == JSON) {
		json_decref(json);
		json = json_loads(output, JSON_REJECT_DUPLICATES, NULL);
		assert_non_null(json);
	} else if (form == TEXT || form == TEXT_ALL) {
		int lines = count_lines(80);

		assert_true(lines <= 24 || form == TEXT_ALL || per != SCOPE_ALL);
	}
}

/* Whether the output has @words, however its lines were wrapped. */
static bool says(const char *words)
{
	char *flat = strdup(output), *end = flat;
	bool found;

	for (const char *c = output; *c; c++)
		if ((*c != ' ' && *c != '\n') || (end > flat && end[-1] != ' '))
			*end++ = *c == '\n' ? ' ' : *c;
	*end = '\0';
	found = strstr(flat, words);
	free(flat);
	return found;
}

#define assert_says(words)                                                 \
	do {                                                               \
		if (!says(words)) {                                        \
			fputs(output, stderr);                             \
			fail_msg("the report does not say '%s'\n", words); \
		}                                                          \
	} while (0)

static json_t *member(size_t row, const char *name)
{
	json_t *found = json_object_get(json_array_get(json_object_get(json, "rows"), row), name);

	assert_non_null(found);
	return found;
}

static void machine(int nr_cpus, int nr_sockets, int level, double seconds)
{
	scene_init(&scene, "SPR", 0, level, seconds);
	scene_topology(&scene, nr_cpus, nr_sockets, 1);
}

TEST(the_verdict_names_the_bottleneck_and_its_cpus)
{
	machine(16, 1, 3, 5);
	scene_run(&scene, 0, 3, load_contended, 1, 0.3);
	scene_run(&scene, 4, 15, load_icache, 0.002, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("4 of 16 CPUs busy CPUs 0-3 are");
	assert_says("the bottleneck is tma_contested_accesses, at an estimated 12");
	assert_says("~> <- bottleneck");
	assert_says("Contention CPUs 0-3: tma_contested_accesses ~12");
	assert_says("IPC 0.50, 2.00 GHz, utilisation 25.1%");
	assert_false(says("Stand out") || says("\033") || says("tma_icache_misses"));
	render(TEXT_COLOUR, SCOPE_ALL);
	assert_says("<- bottleneck\033[0m");
	render(TEXT, SCOPE_CPU);
	assert_says("cpu3 100 0.50 10.0 5.0 75.0 10.0 !tma_contested_accesses");
	assert_says("Idle CPUs 4-15");
}

TEST(a_socket_that_differs_stands_out)
{
	machine(16, 2, 3, 5);
	scene_run(&scene, 0, 7, load_mispredicts, 0.3, 0.1);
	scene_run(&scene, 8, 15, load_dram, 1, 0.1);
	render(TEXT, SCOPE_ALL);
	assert_says("Socket 1 (CPUs 8-15) is");
	assert_says("Stand out socket 0 (CPUs 0-7): tma_branch_mispredicts 48%");
	assert_says("tmactl start --replace --focus tma_l3_miss_bound");
	render(TEXT, SCOPE_SOCKET);
	assert_says("socket0 30 1.25 10.0 50.0 15.0 25.0 tma_branch_mispredicts 48%");
}

TEST(contention_is_flagged_though_its_parents_are_quiet_and_others_dilute_it)
{
	machine(100, 1, 3, 2);
	scene_run(&scene, 0, 97, load_icache, 1, 0);
	scene_run(&scene, 98, 99, load_spinning, 1, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("the bottleneck is tma_icache_misses");
	assert_says("Contention CPUs 98-99: tma_slow_pause 65%; minor overall");
}

TEST(four_hundred_unlike_cpus_fit_one_screen)
{
	const struct rate *loads[] = { load_contended, load_icache,	 load_dram,
				       load_spinning,  load_mispredicts, load_balanced,
				       load_contended };

	machine(400, 2, 6, 5);
	for (int cpu = 0; cpu < 400; cpu++)
		scene_run(&scene, cpu, cpu, loads[cpu % 7], 1, 0.3);
	for (int i = 0; i < 5; i++)
		notes_add(&scene.counts.notes, "Note %d goes on and on, %080d.", i, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("115 CPUs (0,6-7,13-14,20-21,...)");
	assert_says("<- bottleneck");
	assert_says("Contention");
	assert_says("Stand out");
	assert_says("add --all");
}

/* Random rates make nonsense: negative shares, huge estimates, and much over threshold. */
TEST(any_counts_on_any_model_fit_one_screen)
{
	for (int i = 0; model_name_at(i / 4); i++) {
		struct rate load[MODEL_MAX_EVENTS + 1] = { { 0 } };

		scene_free(&scene);
		scene_init(&scene, model_name_at(i / 4), i % 2 ? MODEL_SMT : 0, 6, 3);
		scene_topology(&scene, 8, 2, 2);
		scene.seed[2] = i;
		for (int cpu = 0; cpu < 7; cpu++) {
			for (int e = 0; e < scene.counts.model->nr_events; e++)
				load[e] = (struct rate){ scene.counts.model->events[e].name,
							 erand48(scene.seed) / (1 << e % 8) };
			scene_run(&scene, cpu, cpu, load, 1, 0.5);
		}
		render(TEXT, SCOPE_ALL);
		render(TEXT_ALL, SCOPE_CPU);
		render(JSON, SCOPE_CORE);
	}
}

TEST(an_idle_machine_gets_no_verdict)
{
	machine(2, 1, 3, 5);
	scene_run(&scene, 0, 1, load_dram, 0.001, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("No verdict: every CPU was idle");
	assert_false(says("tma_"));
	render(JSON, SCOPE_ALL);
	assert_true(json_is_null(member(0, "bottleneck")));
	assert_string_equal(json_string_value(member(0, "verdict")), "idle");
}

TEST(a_load_under_every_threshold_has_no_bottleneck)
{
	const struct rate load[] = { { "slots", 6 },
				     { "topdown-fe-bound", 0.8 },
				     { "topdown-bad-spec", 0.8 },
				     { "topdown-be-bound", 1.1 },
				     { "topdown-retiring", 3.3 },
				     { 0 } };

	machine(2, 1, 3, 5);
	scene_run(&scene, 1, 1, load, 1, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("No bottleneck");
}

TEST(too_little_data_is_said_as_such)
{
	const struct rate load[] = { { "instructions", 1 }, { 0 } };

	scene_init(&scene, "CLX", 0, 6, 0.02);
	scene_run(&scene, 0, 0, load, 1, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("Too little data for a verdict");
	assert_says("no turn on the counters yet");
}

TEST(a_bottleneck_from_few_slices_is_tentative)
{
	machine(2, 1, 3, 0.6);
	scene_run(&scene, 0, 0, load_icache, 1, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("CPU 0 is");
	assert_says("probably tma_icache_misses");
}

TEST(the_descent_stops_where_children_were_not_collected)
{
	machine(2, 1, 2, 5);
	scene_run(&scene, 0, 1, load_icache, 1, 0);
	render(TEXT, SCOPE_ALL);
	assert_says("the bottleneck is tma_fetch_latency, at 40% of pipeline slots.");
	assert_says("--focus tma_fetch_latency");
}

TEST(all_hides_no_node)
{
	machine(2, 1, 3, 5);
	scene_run(&scene, 0, 1, load_contended, 1, 0.2);
	render(TEXT_ALL, SCOPE_ALL);
	for (int i = 0; i < scene.counts.model->nr_nodes; i++)
		assert_says(scene.counts.model->nodes[i].name);
	assert_says("tma_mem_bandwidth not in the plan: start with --level 4");
}

TEST(json_keeps_the_contract)
{
	const char *model, *unit, *name;
	double seconds, value, error, coverage;
	json_t *metric;
	int schema;

	machine(2, 1, 3, 5);
	scene_run(&scene, 0, 0, load_contended, 1, 0);
	scene_run(&scene, 1, 1, load_dram, 0.001, 0);
	render(JSON, SCOPE_CPU);
	assert_int_equal(json_unpack(json, "{s:i, s:s, s:f}", "schema", &schema, "model", &model,
				     "seconds", &seconds),
			 0);
	assert_true(schema == 1 && seconds == 5 && !strcmp(model, "SPR"));
	assert_string_equal(json_string_value(member(0, "scope")), "all");
	assert_string_equal(json_string_value(member(0, "bottleneck")), "tma_contested_accesses");
	assert_string_equal(json_string_value(member(0, "bottleneck_cpus")), "0");
	assert_string_equal(json_string_value(member(2, "scope")), "cpu1");
	assert_true(json_is_null(member(2, "bottleneck")));
	assert_int_equal(json_unpack(member(1, "metrics"), "{s:{s:f, s:f, s:f, s:s}}",
				     "tma_retiring", "value", &value, "error", &error, "coverage",
				     &coverage, "unit", &unit),
			 0);
	assert_true(value == 10 && error >= 100.0 / 255 && error < 0.4 && coverage == 1);
	assert_string_equal(unit, "slots");
	assert_int_equal(json_object_size(member(0, "metrics")), scene.counts.model->nr_nodes);
	json_object_foreach(member(0, "metrics"), name, metric)
		assert_true(json_is_null(json_object_get(metric, "value")) ==
			    json_is_string(json_object_get(metric, "reason")));
}

TEST(csv_leaves_a_missing_value_empty)
{
	machine(2, 1, 3, 5);
	scene_run(&scene, 0, 0, load_dram, 1, 0);
	render(CSV, SCOPE_ALL);
	assert_says("scope,node,level,value,error,coverage,unit,flags,reason all,");
	assert_says("all,tma_backend_bound,1,70.0,0.3922,1.0,slots,over_threshold, ");
	assert_says("all,tma_mem_bandwidth,4,,,,cycles,,not in the plan");
}

TEST(names_stay_text_in_every_format)
{
	machine(2, 1, 3, 5);
	scene_run(&scene, 0, 1, load_dram, 1, 0);
	scene_name(&scene, 1, "=a,\"b\"\n\033[2J\a\xc3\xa9\xff\xc2\x9b%n");
	render(TEXT_ALL, SCOPE_CGROUP);
	assert_says("=a,\"b\"\\x0a\\x1b[2J\\x07\\xc3\\xa9\\xff\\xc2\\x9b%n");
	assert_false(says("\033"));
	render(CSV, SCOPE_CGROUP);
	assert_says("\"'=a,\"\"b\"\"\\x0a\\x1b[2J\\x07\xc3\xa9\\xff\\xc2\\x9b%n\",tma_retiring");
	render(JSON, SCOPE_CGROUP);
	assert_string_equal(json_string_value(member(1, "scope")),
			    "=a,\"b\"\\x0a\\x1b[2J\\x07\xc3\xa9\\xff\\xc2\\x9b%n");
}

TEST(a_long_list_of_every_other_cpu_is_short)
{
	struct cpuset cpus = { 0 };

	for (int cpu = 1; cpu < 96; cpu += 2)
		cpuset_add(&cpus, cpu);
	assert_string_equal(cell_cpus(&cpus).text, "odd CPUs 1-95");
}

TEST(decimals_are_rounded_and_never_minus_zero)
{
	const double values[] = { 0, -1e-7, 0.05, -12.34567, 99.99999, 1200, 3e15 };
	size_t size;
	FILE *out = open_memstream(&output, &size);

	for (size_t i = 0; i < sizeof(values) / sizeof(values[0]); i++) {
		decimal_put(out, values[i]);
		fputc(' ', out);
	}
	decimal_put_up(out, 0.00001);
	fclose(out);
	assert_string_equal(output,
			    "0.0 0.0 0.05 -12.3457 100.0 1200.0 3.000000000000000e+15 0.0001");
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_verdict_names_the_bottleneck_and_its_cpus),
		CASE(a_socket_that_differs_stands_out),
		CASE(contention_is_flagged_though_its_parents_are_quiet_and_others_dilute_it),
		CASE(four_hundred_unlike_cpus_fit_one_screen),
		CASE(an_idle_machine_gets_no_verdict),
		CASE(a_load_under_every_threshold_has_no_bottleneck),
		CASE(too_little_data_is_said_as_such),
		CASE(a_bottleneck_from_few_slices_is_tentative),
		CASE(the_descent_stops_where_children_were_not_collected),
		CASE(all_hides_no_node),
		CASE(json_keeps_the_contract),
		CASE(csv_leaves_a_missing_value_empty),
		CASE(names_stay_text_in_every_format),
		CASE(a_long_list_of_every_other_cpu_is_short),
		CASE(decimals_are_rounded_and_never_minus_zero),
		CASE(any_counts_on_any_model_fit_one_screen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
