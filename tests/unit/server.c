// SPDX-License-Identifier: GPL-2.0
/* The simulated server's counts, and the steps of "why" over them. */
#include "server.h"

#include <string.h>

#include "analysis/why/polling.h"
#include "scene.h"
#include "topdown/tree/drill.h"
#include "util/alloc.h"

#define COUNTING_SECONDS 2.5
#define SAMPLING_NS (3 * NS_PER_S / 2)
#define PAUSE_CYCLES 40	     /* what Cascade Lake's formula assumes */
#define L2_HITS_A_CYCLE 0.02 /* of ordinary work */
#define MAX_RATES 64

/* By kind of act, on one CPU. */
struct totals {
	double time[ACT_WORK + 1], rate[ACT_WORK + 1]; /* of the cycles; for each cycle */
	double updates;
};

static struct totals totals_of(const struct server_load *load, int cpu)
{
	struct totals totals = { 0 };
	double left = 1;

	for (const struct act *act = load->acts; act < load->acts + SERVER_MAX_ACTS; act++) {
		if (!act_runs_on(act, cpu))
			continue;
		totals.time[act->kind] += act->time;
		totals.rate[act->kind] += act->per_second / SCENE_HZ;
		if (act->kind == ACT_MODIFIED && act->code == CODE_UPDATE)
			totals.updates += act->per_second / SCENE_HZ;
		left -= act->time;
	}
	totals.time[ACT_WORK] += left;
	return totals;
}

/* Each event under all its names; a model takes those that it has. */
static void fill_rates(const struct model *model, const struct totals *totals, struct rate *rates)
{
	const double *time = totals->time, *rate = totals->rate, width = model->width;
	double snoops = time[ACT_MODIFIED] + time[ACT_CLEAN];
	double beyond_l3 = snoops / 2 + time[ACT_DRAM];
	double beyond_l2 = snoops + time[ACT_SNOOP_MISS] + time[ACT_DRAM];
	double loads = beyond_l2 + time[ACT_ATOMIC], memory = loads + time[ACT_STEAL];
	double stolen = (rate[ACT_STEAL] + totals->updates) / 2, work = time[ACT_WORK];
	double misses = rate[ACT_MODIFIED] + rate[ACT_CLEAN] + rate[ACT_SNOOP_MISS] +
			rate[ACT_DRAM] + L2_HITS_A_CYCLE * (work + time[ACT_FETCH]);
	bool forwards = model_find_event(model, "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD");
	const struct rate all[] = {
		{ "ref-cycles", 1 },
		{ "instructions", width * work },
		{ "slots", width },
		{ "topdown-retiring", width * work },
		{ "UOPS_RETIRED.SLOTS", width * work },
		{ "UOPS_RETIRED.RETIRE_SLOTS", width * work },
		{ "UOPS_EXECUTED.THREAD", width * work },
		{ "UOPS_ISSUED.ANY", width * (work + time[ACT_MISPREDICT]) },
		{ "topdown-bad-spec", width * time[ACT_MISPREDICT] },
		{ "topdown-br-mispredict", width * time[ACT_MISPREDICT] },
		{ "BR_MISP_RETIRED.ALL_BRANCHES", time[ACT_MISPREDICT] / 15 },
		{ "topdown-fe-bound", width * time[ACT_FETCH] },
		{ "topdown-fetch-lat", width * time[ACT_FETCH] },
		{ "IDQ_UOPS_NOT_DELIVERED.CORE", width * time[ACT_FETCH] },
		{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", time[ACT_FETCH] },
		{ "topdown-be-bound", width * (memory + time[ACT_SPIN]) },
		{ "topdown-mem-bound", width * memory },
		{ "CYCLE_ACTIVITY.STALLS_TOTAL", loads + time[ACT_SPIN] },
		{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", loads },
		{ "EXE_ACTIVITY.BOUND_ON_LOADS", loads },
		{ "EXE_ACTIVITY.BOUND_ON_STORES", time[ACT_STEAL] },
		{ "CYCLE_ACTIVITY.STALLS_L1D_MISS", beyond_l2 },
		{ "MEMORY_ACTIVITY.STALLS_L1D_MISS", beyond_l2 },
		{ "CYCLE_ACTIVITY.STALLS_L2_MISS", beyond_l2 },
		{ "MEMORY_ACTIVITY.STALLS_L2_MISS", beyond_l2 },
		{ "CYCLE_ACTIVITY.STALLS_L3_MISS", beyond_l3 },
		{ "MEMORY_ACTIVITY.STALLS_L3_MISS", beyond_l3 },
		{ "PARTIAL_RAT_STALLS.SCOREBOARD", time[ACT_SPIN] },
		{ "RESOURCE_STALLS.SCOREBOARD", time[ACT_SPIN] },
		{ "CPU_CLK_UNHALTED.PAUSE", time[ACT_SPIN] },
		{ "ROB_MISC_EVENTS.PAUSE_INST", time[ACT_SPIN] / PAUSE_CYCLES },
		{ "MEM_LOAD_RETIRED.L1_MISS", misses },
		{ "MEM_LOAD_RETIRED.L3_MISS",
		  (rate[ACT_MODIFIED] + rate[ACT_CLEAN]) / 2 + rate[ACT_DRAM] },
		{ "MEM_LOAD_RETIRED.FB_HIT", misses / 2 },
		{ "MEM_INST_RETIRED.ALL_STORES", 0.01 + rate[ACT_STORE] },
		{ "MEM_INST_RETIRED.LOCK_LOADS", rate[ACT_ATOMIC] + totals->updates },
		{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM", rate[ACT_MODIFIED] / 2 },
		{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_HIT", forwards ? 0 : rate[ACT_CLEAN] / 2 },
		{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD", (rate[ACT_MODIFIED] + rate[ACT_CLEAN]) / 2 },
		{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS", rate[ACT_SNOOP_MISS] },
		{ "MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM", rate[ACT_MODIFIED] / 2 },
		{ "MEM_LOAD_L3_MISS_RETIRED.REMOTE_FWD", rate[ACT_CLEAN] / 2 },
		{ "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", rate[ACT_DRAM] },
		{ "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM", rate[ACT_MODIFIED] / 2 },
		{ "OCR.DEMAND_DATA_RD.L3_HIT.HITM_OTHER_CORE", rate[ACT_MODIFIED] / 2 },
		{ "OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_HIT.HITM_OTHER_CORE",
		  rate[ACT_MODIFIED] / 2 },
		{ "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD",
		  forwards ? rate[ACT_CLEAN] / 2 : 0 },
		{ "OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM", stolen },
		{ "OCR.DEMAND_RFO.L3_HIT.HITM_OTHER_CORE", stolen },
		{ "OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.HITM_OTHER_CORE", stolen },
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (model_find_event(model, all[i].event))
			*rates++ = all[i];
	rates->event = NULL;
}

static bool are_alike(const struct server_load *load, int cpu, int other)
{
	for (const struct act *act = load->acts; act->kind; act++)
		if (act_runs_on(act, cpu) != act_runs_on(act, other))
			return false;
	return true;
}

static void count(struct server *server, struct why *why)
{
	struct rate rates[MAX_RATES];
	struct scene scene;

	scene_init(&scene, server->model, 0, MODEL_MAX_LEVEL, COUNTING_SECONDS);
	memcpy(scene.seed, server->seed, sizeof(scene.seed));
	scene_topology(&scene, server->nr_cpus, 2, 1);
	for (int first = 0, end; first < server->nr_cpus; first = end) {
		struct totals totals = totals_of(&server->load, first);

		for (end = first + 1;
		     end < server->nr_cpus && are_alike(&server->load, first, end);)
			end++;
		fill_rates(scene.counts.model, &totals, rates);
		scene_run(&scene, first, end - 1, rates, 1, 0.1);
	}
	topdown_add(&why->topdown, &(struct reading){ 1, { scene.counts } });
	scene_free(&scene);
}

struct why *server_why(struct server *server)
{
	struct lines_request request = { .ns = SAMPLING_NS, .worth_watching = WHY_WORTH_WATCHING };
	int nr_busy = server->load.first_idle ?: server->nr_cpus;
	struct why *why = xcalloc(1, sizeof(*why));
	bool sampled;

	why->usage = (struct usage){ .seconds = COUNTING_SECONDS,
				     .nr_cpus = server->nr_cpus,
				     .running = nr_busy,
				     .busiest = 1 };
	memset(why->usage.idle_percent + nr_busy, 100, server->nr_cpus - nr_busy);
	why->troubles = troubles_of(&why->usage);
	count(server, why);
	why->steps[STEP_TOP_DOWN].state = STEP_DONE;
	why->polled = polling_leave_out(&why->topdown, &why->usage);
	sampled = drill_suspects_contention(topdown_main(&why->topdown));
	if (sampled) {
		server_lines(server, &request, &why->lines);
		why->steps[STEP_LINES].state = STEP_DONE;
	}
	why->answer = answer_of(&why->usage, &why->troubles, topdown_main(&why->topdown),
				sampled ? &why->lines : NULL, NULL);
	return why;
}
