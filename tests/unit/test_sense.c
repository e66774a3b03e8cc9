// SPDX-License-Identifier: GPL-2.0
/* Live counts that cannot be true: in rows, the exporter, triggers, top and why. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/why/answer.h"
#include "cmd/record/trigger.h"
#include "render/prometheus.h"
#include "scene.h"
#include "topdown/tree/row_summary.h"
#include "unit.h"

#define SECONDS 5
/* What a counter reads as once another tool has zeroed it. */
#define ZEROED 0x1p47

/* 90% frontend bound and 60% retiring leave -50% to the back end. */
static const struct rate too_many_slots[] = {
	{ "INST_RETIRED.ANY", 2 },
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", 3.6 },
	{ "UOPS_RETIRED.RETIRE_SLOTS", 2.4 },
	{ "UOPS_ISSUED.ANY", 2.4 },
	{ 0 },
};

static struct scene scene;
static struct breakdown breakdown;

static int clean_up(void **state __attribute__((unused)))
{
	breakdown_free(&breakdown);
	breakdown = (struct breakdown){ 0 };
	scene_free(&scene);
	return 0;
}

static void run_too_many_slots(void)
{
	scene_init(&scene, "SKX", 0, 1, SECONDS);
	scene_run(&scene, 0, 0, too_many_slots, 1, 0);
	breakdown_init(&breakdown, &scene.counts, SCOPE_ALL);
}

/* Four CPUs wait for DRAM, and then the first @nr of them get one absurd slice of other work. */
static void zero_counters_of(int nr)
{
	double rates[MODEL_MAX_EVENTS];

	scene_init(&scene, "SPR", 0, 1, SECONDS);
	scene_topology(&scene, 4, 2, 1);
	scene_run(&scene, 0, 3, load_dram, 1, 0);
	scene_rates(&scene, load_icache, rates);
	for (int cpu = 0; cpu < nr; cpu++)
		scene_slice(&scene, cpu, rates, ZEROED);
	breakdown_init(&breakdown, &scene.counts, SCOPE_SOCKET);
}

static double value_of(const struct row *row, const char *node)
{
	return row->values[scene_node(&scene, node)].value;
}

/* The caller frees it. */
static char *exported(void)
{
	json_t *series = json_object();
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	series_add(series, &(struct reading){ 1, { scene.counts } }, SCOPE_SOCKET);
	series_print(out, series, true);
	fclose(out);
	json_decref(series);
	return text;
}

TEST(zeroed_counters_on_one_cpu_leave_the_others_their_verdict)
{
	zero_counters_of(1);
	assert_true(fabs(value_of(breakdown.whole, "backend_bound") - 70) < 0.01);
	assert_true(fabs(value_of(breakdown.whole, "utilisation") - 100) < 1);
	assert_true(fabs(breakdown.whole->cycles / (3 * SECONDS * SCENE_HZ) - 1) < 0.01);
	assert_true(fabs(value_of(&breakdown.rows.at[0], "backend_bound") - 70) < 0.01);
	assert_non_null(strstr(breakdown.notes.at[0], "CPU 0 is left out"));
}

TEST(where_threads_share_slots_the_whole_core_is_left_out)
{
	static const struct rate half[] = { { "CPU_CLK_UNHALTED.THREAD_ANY", 1 },
					    { "UOPS_RETIRED.RETIRE_SLOTS", 0.6 },
					    { "UOPS_ISSUED.ANY", 0.6 },
					    { 0 } };
	double rates[MODEL_MAX_EVENTS];

	scene_init(&scene, "SKX", MODEL_SMT, 1, SECONDS);
	scene_topology(&scene, 6, 1, 2);
	scene_run(&scene, 0, 5, half, 1, 0);
	scene_rates(&scene, too_many_slots, rates);
	for (int set = 0; set < scene.nr_sets; set++)
		scene_slice(&scene, 1, rates, ZEROED);
	breakdown_init(&breakdown, &scene.counts, SCOPE_ALL);
	assert_true(fabs(value_of(breakdown.whole, "retiring") - 30) < 0.01);
	assert_non_null(strstr(breakdown.notes.at[0], "CPUs 0-1 are left out"));
}

TEST(the_exporter_gives_no_values_and_says_so)
{
	char *text;

	zero_counters_of(3);
	text = exported();
	assert_non_null(strstr(text, "tma_implausible{socket=\"0\",extent=\"all\"} 1\n"));
	assert_non_null(strstr(text, "tma_implausible{socket=\"1\",extent=\"part\"} 1\n"));
	assert_null(strstr(strstr(text, "socket=\"0\"") + 1, "socket=\"0\""));
	assert_non_null(strstr(text, "tma_bottleneck{socket=\"1\",node=\"tma_backend_bound\"} 1"));
	free(text);
}

TEST(a_trigger_does_not_fire)
{
	static const char *const conditions[] = { "tma_frontend_bound>50", "tma_backend_bound<10" };
	struct interval second = { .span = { 0, 1000000000 } };
	struct trigger trigger;
	struct error err;

	run_too_many_slots();
	second.reading = (struct reading){ 1, { scene.counts } };
	for (int i = 0; i < 2; i++) {
		assert_int_equal(trigger_parse(&trigger, conditions[i], &err), 0);
		assert_false(trigger_step(&trigger, &second, &breakdown.all));
	}
}

TEST(top_and_why_have_no_verdict_either)
{
	struct usage usage = { .seconds = SECONDS, .nr_cpus = 1, .running = 1, .busiest = 1 };
	struct troubles troubles = troubles_of(&usage);
	struct row_summary summary;
	struct answer answer;
	char *finding;

	run_too_many_slots();
	answer = answer_of(&usage, &troubles, &breakdown, NULL, NULL);
	assert_string_equal(answer_name(&answer), "implausible");
	summary = row_summary_of(breakdown.model, breakdown.whole);
	finding = row_summary_finding(breakdown.model, breakdown.whole, &summary);
	assert_string_equal(finding, "implausible: tma_backend_bound comes to an impossible -50%");
	free(finding);
}

/* Each slice is possible, but the sets of a short window see very different ones. */
TEST(a_load_that_changes_with_every_slice_is_never_implausible)
{
	static const struct rate stalled[] = { { "IDQ_UOPS_NOT_DELIVERED.CORE", 3.9 },
					       { "UOPS_RETIRED.RETIRE_SLOTS", 0.05 },
					       { "UOPS_ISSUED.ANY", 0.05 },
					       { 0 } };
	static const struct rate flowing[] = { { "UOPS_RETIRED.RETIRE_SLOTS", 3.9 },
					       { "UOPS_ISSUED.ANY", 3.9 },
					       { 0 } };
	double rates[2][MODEL_MAX_EVENTS];
	int judged = 0;

	scene_init(&scene, "SKX", 0, 3, SECONDS);
	scene_rates(&scene, stalled, rates[0]);
	scene_rates(&scene, flowing, rates[1]);
	for (int slices = 1; slices <= 200; slices++) {
		scene_forget(&scene);
		for (int i = 0; i < slices; i++)
			scene_slice(&scene, 0, rates[erand48(scene.seed) < 0.5],
				    SCENE_SLICE * SCENE_HZ);
		breakdown_free(&breakdown);
		breakdown_init(&breakdown, &scene.counts, SCOPE_ALL);
		assert_int_not_equal(breakdown.verdict.kind, VERDICT_IMPLAUSIBLE);
		judged += breakdown.verdict.kind == VERDICT_BOTTLENECK;
	}
	assert_true(judged > 150);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(zeroed_counters_on_one_cpu_leave_the_others_their_verdict,
					  clean_up),
		cmocka_unit_test_teardown(where_threads_share_slots_the_whole_core_is_left_out,
					  clean_up),
		cmocka_unit_test_teardown(the_exporter_gives_no_values_and_says_so, clean_up),
		cmocka_unit_test_teardown(a_trigger_does_not_fire, clean_up),
		cmocka_unit_test_teardown(top_and_why_have_no_verdict_either, clean_up),
		cmocka_unit_test_teardown(a_load_that_changes_with_every_slice_is_never_implausible,
					  clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
