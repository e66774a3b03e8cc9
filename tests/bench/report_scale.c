// SPDX-License-Identifier: GPL-2.0
/* Times the report's own work, from counts to output, on simulated machines of growing size. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "render/render.h"
#include "tests/unit/scene.h"

#define RUNS 5

enum output {
	TEXT,
	PER_CPU_TEXT,
	PER_CPU_JSON,
	PER_CPU_CSV,
	NR_OUTPUTS
};

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static double time_report(FILE *out, const struct counts *counts, enum output output)
{
	struct breakdown breakdown;
	struct report report = { &breakdown, 1 };
	double start = cpu_ms();

	breakdown_init(&breakdown, counts, output == TEXT ? SCOPE_ALL : SCOPE_CPU);
	if (output == PER_CPU_JSON)
		render_json(out, &report, NULL);
	else if (output == PER_CPU_CSV)
		render_csv(out, &report);
	else
		render_text(out, &report, &(struct text_style){ 0 });
	breakdown_free(&breakdown);
	return cpu_ms() - start;
}

static void time_machine(FILE *out, const char *model, int nr_cpus)
{
	struct rate load[MODEL_MAX_EVENTS + 1] = { { 0 } };
	struct scene scene;

	scene_init(&scene, model, MODEL_SMT, MODEL_MAX_LEVEL, 5);
	/* Every event counts, so that every node has a value and an interval to work out. */
	for (int e = 0; e < scene.counts.model->nr_events; e++)
		load[e] = (struct rate){ scene.counts.model->events[e].name,
					 0.01 + erand48(scene.seed) };
	scene_topology(&scene, nr_cpus, 2, 2);
	scene_run(&scene, 0, nr_cpus - 1, load, 1, 0.2);
	printf("%-5s %5d", model, nr_cpus);
	for (int output = 0; output < NR_OUTPUTS; output++) {
		double best = INFINITY;

		for (int run = 0; run < RUNS; run++)
			best = fmin(best, time_report(out, &scene.counts, output));
		printf(" %13.1f", best);
	}
	putchar('\n');
	scene_free(&scene);
}

int main(void)
{
	FILE *out = fopen("/dev/null", "w");

	if (!out) {
		perror("/dev/null");
		return EXIT_FAILURE;
	}
	printf("CPU time in ms, the best of %d runs; all six levels, SMT on\n", RUNS);
	printf("model  CPUs %13s %13s %13s %13s\n", "text", "per-CPU text", "per-CPU JSON",
	       "per-CPU CSV");
	for (int nr_cpus = 128; nr_cpus <= 1024; nr_cpus *= 2)
		time_machine(out, "SPR", nr_cpus);
	time_machine(out, "CLX", 512);
	return fclose(out) ? EXIT_FAILURE : EXIT_SUCCESS;
}
