// SPDX-License-Identifier: GPL-2.0
/* The 95% intervals, against the known truth of seeded, simulated loads. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"
#include "topdown/tree/tree.h"
#include "unit.h"

#define WINDOWS 400
#define NR_NODES 3

/* A plain ratio, a difference of two events, and a product. */
static const char *const nodes[NR_NODES] = { "store_bound", "l3_bound", "contested_accesses" };

/* A load that switches between load_contended and load_icache. */
struct bursts {
	double mean_length; /* in seconds */
	double seconds;
	int nr_cpus;
	bool dozing; /* slices have from none to all of their cycles */
};

struct phase {
	bool on;
	double left;
};

/* The share of the next slice that falls into bursts. */
static double advance(struct phase *phase, double mean_length, unsigned short *seed)
{
	double wanted = SCENE_SLICE, on = 0;

	while (wanted > 0) {
		double step = fmin(wanted, phase->left);

		on += phase->on ? step : 0;
		wanted -= step;
		phase->left -= step;
		if (phase->left <= 0)
			*phase = (struct phase){ !phase->on, mean_length * (0.5 + erand48(seed)) };
	}
	return on / SCENE_SLICE;
}

/* Returns the share of all cycles that fell into bursts. */
static double simulate(struct scene *scene, const struct bursts *bursts)
{
	double on[MODEL_MAX_EVENTS], off[MODEL_MAX_EVENTS], rates[MODEL_MAX_EVENTS];
	double cycles_on = 0, cycles_all = 0;

	scene_rates(scene, load_contended, on);
	scene_rates(scene, load_icache, off);
	for (int cpu = 0; cpu < bursts->nr_cpus; cpu++) {
		struct phase phase = { false, bursts->mean_length * erand48(scene->seed) };

		for (int slice = 0; slice < bursts->seconds / SCENE_SLICE; slice++) {
			double share = advance(&phase, bursts->mean_length, scene->seed);
			double cycles = SCENE_SLICE * SCENE_HZ *
					(bursts->dozing ? erand48(scene->seed) : 1);

			for (int e = 0; e < scene->counts.model->nr_events; e++)
				rates[e] = share * on[e] + (1 - share) * off[e];
			scene_slice(scene, cpu, rates, cycles);
			cycles_on += share * cycles;
			cycles_all += cycles;
		}
	}
	return cycles_on / cycles_all;
}

static struct value whole_value(const struct scene *scene, const char *node)
{
	struct tree *tree = tree_new(&scene->counts);
	struct rows rows = tree_rows(tree, SCOPE_ALL);
	struct value value = rows.at->values[scene_node(scene, node)];

	rows_free(&rows);
	tree_free(tree);
	return value;
}

static void expect_honest_intervals(struct bursts bursts, int most)
{
	/* Within a burst; outside, all three are 0. 76.6 ns is Intel's cost of a modified line. */
	const double peaks[NR_NODES] = { 8, 53 - 3, 100 * 76.6 * 2 * 0.008 };
	int held[NR_NODES] = { 0 };
	struct scene scene;

	scene_init(&scene, "SPR", 0, 3, bursts.seconds);
	for (int window = 0; window < WINDOWS; window++) {
		double share = simulate(&scene, &bursts);

		for (int i = 0; i < NR_NODES; i++) {
			struct value value = whole_value(&scene, nodes[i]);

			held[i] += fabs(value.value - share * peaks[i]) <= value.error;
		}
		scene_forget(&scene);
	}
	scene_free(&scene);
	for (int i = 0; i < NR_NODES; i++) {
		printf("%s: %.1f%%\n", nodes[i], 100.0 * held[i] / WINDOWS);
		assert_in_range(held[i], WINDOWS * 90 / 100, WINDOWS * most / 100);
	}
}

TEST(intervals_hold_the_truth_under_5_ms_bursts)
{
	expect_honest_intervals((struct bursts){ 0.005, 3, 1, false }, 99);
}

TEST(intervals_hold_the_truth_under_50_ms_bursts)
{
	expect_honest_intervals((struct bursts){ 0.05, 3, 1, false }, 99);
}

/* Each round samples every set, which beats chance when bursts outlast it: they err on the wide
 * side. */
TEST(intervals_hold_the_truth_under_500_ms_bursts)
{
	expect_honest_intervals((struct bursts){ 0.5, 5, 1, false }, 100);
}

TEST(intervals_hold_the_truth_across_cpus_that_doze)
{
	expect_honest_intervals((struct bursts){ 0.05, 2, 4, true }, 99);
}

/* Worked by hand: rates 0.1 to 0.5 in 5 of 20 slices; s = 0.1581, t = 2.776. */
TEST(an_interval_is_the_textbooks)
{
	struct scene scene;
	struct scope_counts *scope;
	struct value value;
	int events[2];

	scene_init(&scene, "SPR", 0, 3, 1);
	events[0] = scene.counts.model->cycles;
	events[1] = model_find_event(scene.counts.model, "ICACHE_DATA.STALLS")->index;
	scope = counts_scope(&scene.counts, CPU_SCOPE(0));
	scope->weight = 20e8;
	scope_add_slice(scope, 1, events, &scope->weight, scope->weight);
	for (int i = 1; i <= 5; i++) {
		assert_int_equal(!isnan(whole_value(&scene, "icache_misses").error), i > 4);
		scope_add_slice(scope, 1, &events[1], (double[]){ i * 1e7 }, 1e8);
	}
	value = whole_value(&scene, "icache_misses");
	assert_float_equal(value.value, 30, 1e-6);
	assert_float_equal(value.coverage, 0.25, 1e-6);
	assert_float_equal(value.error, 2.776 * 15.81 / sqrt(5) * sqrt(1 - 0.25), 0.02);
	scene_free(&scene);
}

TEST(perf_metrics_are_never_finer_than_their_step)
{
	struct scene scene;

	scene_init(&scene, "SPR", 0, 3, 60);
	scene_run(&scene, 0, 0, load_dram, 1, 0);
	assert_float_equal(whole_value(&scene, "retiring").error, 100.0 / 255, 1e-4);
	assert_float_equal(whole_value(&scene, "memory_bound").error, 100.0 / 255, 1e-4);
	assert_true(whole_value(&scene, "l3_bound").error < 1e-3);
	scene_free(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_hold_the_truth_under_5_ms_bursts),
		cmocka_unit_test(intervals_hold_the_truth_under_50_ms_bursts),
		cmocka_unit_test(intervals_hold_the_truth_under_500_ms_bursts),
		cmocka_unit_test(intervals_hold_the_truth_across_cpus_that_doze),
		cmocka_unit_test(an_interval_is_the_textbooks),
		cmocka_unit_test(perf_metrics_are_never_finer_than_their_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
