// SPDX-License-Identifier: GPL-2.0
/* The simulated collector, and its loads. */
#include "scene.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"

/* clang-format off */
#define LEVEL_1(front, bad, back, retiring) \
	{ "slots", 6 }, { "ref-cycles", 1 }, { "instructions", 0.05 * (retiring) }, \
	{ "topdown-fe-bound", 0.06 * (front) }, { "topdown-bad-spec", 0.06 * (bad) }, \
	{ "topdown-be-bound", 0.06 * (back) }, { "topdown-retiring", 0.06 * (retiring) }, \
	{ "UOPS_ISSUED.ANY", 0.06 * ((retiring) + (bad)) }, \
	{ "UOPS_RETIRED.SLOTS", 0.06 * (retiring) }, { "UOPS_EXECUTED.THREAD", 0.06 * (retiring) }, \
	{ "MEM_LOAD_RETIRED.L1_MISS", 0.02 }, { "MEM_INST_RETIRED.ALL_STORES", 0.05 }, \
	{ "MEM_LOAD_RETIRED.L3_HIT", 0.0009 }, { "MEM_LOAD_RETIRED.L3_MISS", 0.0001 }

const struct rate load_contended[] = {
	LEVEL_1(10, 5, 75, 10), { "topdown-mem-bound", 3.6 }, { "CPU_CLK_UNHALTED.THREAD:SUP", 0.8 },
	{ "EXE_ACTIVITY.BOUND_ON_LOADS", 0.62 }, { "MEMORY_ACTIVITY.STALLS_L1D_MISS", 0.55 },
	{ "MEMORY_ACTIVITY.STALLS_L2_MISS", 0.53 }, { "MEMORY_ACTIVITY.STALLS_L3_MISS", 0.03 },
	{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD", 0.008 },
	{ "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM", 0.008 },
	{ "OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM", 0.003 }, { "EXE_ACTIVITY.BOUND_ON_STORES", 0.08 }, { 0 }
};
const struct rate load_icache[] = {
	LEVEL_1(50, 5, 15, 30), { "topdown-fetch-lat", 2.4 }, { "ICACHE_DATA.STALLS", 0.3 },
	{ "ICACHE_TAG.STALLS", 0.08 }, { "ITLB_MISSES.WALK_COMPLETED", 0.003 }, { 0 }
};
const struct rate load_dram[] = {
	LEVEL_1(5, 5, 70, 20), { "topdown-mem-bound", 3.9 }, { "EXE_ACTIVITY.BOUND_ON_LOADS", 0.6 },
	{ "MEMORY_ACTIVITY.STALLS_L1D_MISS", 0.58 }, { "MEMORY_ACTIVITY.STALLS_L2_MISS", 0.56 },
	{ "MEMORY_ACTIVITY.STALLS_L3_MISS", 0.54 }, { 0 }
};
const struct rate load_spinning[] = {
	LEVEL_1(5, 0, 85, 10), { "RESOURCE_STALLS.SCOREBOARD", 0.7 },
	{ "CPU_CLK_UNHALTED.PAUSE", 0.65 }, { 0 }
};
const struct rate load_mispredicts[] = {
	LEVEL_1(10, 50, 15, 25), { "topdown-br-mispredict", 2.88 },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", 0.03 }, { "INT_MISC.CLEARS_COUNT", 0.03 }, { 0 }
};
const struct rate load_balanced[] = { LEVEL_1(12, 10, 18, 60), { 0 } };
/* clang-format on */

static void plan(struct scene *scene, int level)
{
	const struct model *model = scene->counts.model;
	bool *planned = xcalloc(model->nr_events, sizeof(*planned));

	planned[model->cycles] = true;
	for (int i = 0; i < model->nr_values; i++) {
		const struct model_node *node = &model->nodes[i];

		if (level < 2 && i == model->info[MODEL_INFO_CONTENTION])
			continue;
		if (i == model->info[MODEL_INFO_TRAFFIC])
			continue;
		for (int k = 0; (node->level <= level || node->contention) && k < node->events.nr;
		     k++)
			planned[node->events.at[k]] = true;
	}
	for (int e = 0; e < model->nr_events; e++) {
		if (planned[e] && model->events[e].kind == MODEL_EVENT_GENERAL)
			scene->rotating[scene->nr_rotating++] = e;
		else if (planned[e])
			scene->always[scene->nr_always++] = e;
	}
	scene->counts.planned = planned;
	scene->nr_sets = (scene->nr_rotating + SCENE_LANES - 1) / SCENE_LANES;
	for (int set = 0; set < scene->nr_sets; set++)
		scene->order[set] = set;
}

void scene_init(struct scene *scene, const char *model, unsigned int flags, int level,
		double seconds)
{
	struct error err;

	*scene = (struct scene){ .counts = { .seconds = seconds, .tsc_hz = SCENE_HZ },
				 .seed = { 1, 2, 3 } };
	scene->counts.model = model_load(model, flags, &err);
	if (!scene->counts.model)
		exit(error_print(&err));
	plan(scene, level);
}

void scene_free(struct scene *scene)
{
	counts_free(&scene->counts);
}

static bool never(const struct scope_counts *scope __attribute__((unused)),
		  const void *context __attribute__((unused)))
{
	return false;
}

void scene_forget(struct scene *scene)
{
	counts_filter(&scene->counts, never, NULL);
}

void scene_name(struct scene *scene, size_t index, const char *path)
{
	scene->counts.keys = KEYS_CGROUP;
	scene->counts.scopes[index].of = (struct scope){ SCOPE_CGROUP, .name = xstrdup(path) };
}

void scene_topology(struct scene *scene, int nr_cpus, int nr_sockets, int threads)
{
	scene->counts.nr_places = nr_cpus;
	scene->counts.places = xcalloc(nr_cpus, sizeof(struct cpu_place));
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		scene->counts.places[cpu] =
			(struct cpu_place){ cpu * nr_sockets / nr_cpus, cpu / threads };
}

void scene_rates(const struct scene *scene, const struct rate *load, double *rates)
{
	const struct model *model = scene->counts.model;

	memset(rates, 0, model->nr_events * sizeof(*rates));
	for (; load->event; load++) {
		const struct model_event *event = model_find_event(model, load->event);

		if (!event) {
			notice("%s has no event %s", model->name, load->event);
			abort();
		}
		rates[event->index] = load->rate;
	}
	rates[model->cycles] = 1;
}

/* One step of Fisher and Yates' shuffle. */
static int next_set(struct scene *scene)
{
	int at = scene->turn++ % scene->nr_sets;
	int pick = at + (int)(nrand48(scene->seed) % (scene->nr_sets - at));
	int set = scene->order[pick];

	scene->order[pick] = scene->order[at];
	scene->order[at] = set;
	return set;
}

void scene_slice(struct scene *scene, int cpu, const double *rates, double cycles)
{
	struct tally always = { .nr_events = scene->nr_always, .weight = cycles, .slices = 1 };
	struct scope_counts *scope = counts_scope(&scene->counts, CPU_SCOPE(cpu));
	int first = next_set(scene) * SCENE_LANES, nr;
	double values[SCENE_LANES];

	scope->seconds = scene->counts.seconds;
	scope->weight += cycles;
	for (int i = 0; i < scene->nr_always; i++) {
		always.event[i] = scene->always[i];
		always.sum[i] = rates[scene->always[i]] * cycles;
	}
	scope_add_tally(scope, &always);
	for (nr = 0; nr < SCENE_LANES && first + nr < scene->nr_rotating; nr++)
		values[nr] = rates[scene->rotating[first + nr]] * cycles;
	scope_add_slice(scope, nr, &scene->rotating[first], values, cycles);
}

void scene_run(struct scene *scene, int first, int last, const struct rate *load, double busy,
	       double noise)
{
	int slices = (int)(scene->counts.seconds * busy / SCENE_SLICE) + 1;
	double steady[MODEL_MAX_EVENTS], rates[MODEL_MAX_EVENTS];

	scene_rates(scene, load, steady);
	memcpy(rates, steady, sizeof(rates));
	for (int cpu = first; cpu <= last; cpu++) {
		scene->turn = 0;
		for (int slice = 0; slice < slices; slice++) {
			double factor = 1 + noise * (2 * erand48(scene->seed) - 1);

			for (int i = 0; i < scene->nr_rotating; i++)
				rates[scene->rotating[i]] = steady[scene->rotating[i]] * factor;
			scene_slice(scene, cpu, rates,
				    scene->counts.seconds * busy * SCENE_HZ / slices);
		}
	}
}

int scene_node(const struct scene *scene, const char *name)
{
	struct error err;
	const struct model_node *node = model_require_node(scene->counts.model, name, &err);

	if (!node)
		exit(error_print(&err));
	return node->index;
}
