// SPDX-License-Identifier: GPL-2.0
/* Checks the counters themselves, through perf and with no formula in between. */
#include <errno.h>
#include <math.h>

#include "analysis/doctor/loads.h"
#include "analysis/doctor/trials.h"
#include "source/perf/probe.h"
#include "source/source.h"
#include "topdown/plan/lanes.h"
#include "util/clock.h"

#define LOOP_NS (300 * NS_PER_MS)
#define COUNT_TOLERANCE 0.02
#define MIN_GHZ 0.1
#define MAX_GHZ 10
#define MAX_KERNEL_SHARE 0.5 /* interrupts take some, and a filter that is ignored takes all */

struct trial {
	struct load *load;
	struct perf_target where;
	double steps;
	double count[2];
};

static struct tma_event event_in(const struct model *model, int event, enum privilege privilege)
{
	struct tma_event raw = encode_event(&model->events[event], 0, 0);

	raw.flags = privilege_flags(privilege);
	return raw;
}

/* Counts two events over the loop, pinned, so that nothing is scaled. */
static int count(struct trial *trial, struct tma_event first, struct tma_event second,
		 struct error *err)
{
	struct group group = { .pinned = true };
	struct group_reading reading = { 0 };
	int code = group_add(&group, &trial->where, &first, MODEL_NONE);

	if (!code)
		code = group_add(&group, &trial->where, &second, MODEL_NONE);
	if (!code) {
		group_enable(&group);
		trial->steps = (double)load_run(trial->load, LOOP_NS);
		code = group_read(&group, &reading) == GROUP_READ ? 0 : EBUSY;
	}
	group_close(&group);
	trial->count[0] = (double)reading.value[0];
	trial->count[1] = (double)reading.value[1];
	if (code != EBUSY)
		return code ? perf_explain(code, &trial->where, err) : 0;
	fail(err, EBUSY, "the counters are taken by someone else");
	return remedy(err, "End the perf session or agent that has pinned them, or pause tmactl.");
}

static void judge_count(struct findings *findings, const char *topic, double counted, double truth)
{
	found(findings, topic,
	      fabs(counted / truth - 1) <= COUNT_TOLERANCE ? GRADE_OK : GRADE_FAILED,
	      "counted %.2f%% of a loop's %.0f", 100 * counted / truth, truth);
}

static int try_known_counts(const struct bench *bench, struct trial *trial, struct error *err)
{
	const struct model *model = bench->setup->model;
	struct classes classes = model_classes(model, 0);
	struct tma_event branches = class_event(model, &classes, false);

	branches.flags = TMA_EVENT_F_USER_ONLY;
	if (count(trial, event_in(model, model->instructions, PRIVILEGE_USER), branches, err))
		return -1;
	judge_count(bench->findings, "instructions", trial->count[0],
		    trial->steps * LOAD_INSTRUCTIONS_PER_STEP);
	judge_count(bench->findings, "branches", trial->count[1], trial->steps);
	return 0;
}

static int try_modes(const struct bench *bench, struct trial *trial, struct error *err)
{
	const struct model *model = bench->setup->model;
	bool kernel = perf_counts_self(bench->setup, PRIVILEGE_KERNEL);
	double ghz, share;

	if (count(trial, event_in(model, model->cycles, kernel ? PRIVILEGE_ALL : PRIVILEGE_USER),
		  event_in(model, model->instructions, kernel ? PRIVILEGE_KERNEL : PRIVILEGE_USER),
		  err))
		return -1;
	ghz = trial->count[0] / LOOP_NS;
	found(bench->findings, "cycles", ghz >= MIN_GHZ && ghz <= MAX_GHZ ? GRADE_OK : GRADE_FAILED,
	      "%.2f GHz while busy", ghz);
	share = trial->count[1] / (trial->steps * LOAD_INSTRUCTIONS_PER_STEP);
	if (kernel)
		found(bench->findings, "modes", share < MAX_KERNEL_SHARE ? GRADE_OK : GRADE_FAILED,
		      "the kernel ran %.2f%% as many instructions as a loop in user mode",
		      100 * share);
	else
		found(bench->findings, "modes", GRADE_SKIPPED,
		      "this user may not count the kernel");
	return 0;
}

/* A thread has all of its core's slots, or beside a busy sibling half of them. */
static int try_slots(const struct bench *bench, struct trial *trial, struct error *err)
{
	const struct model *model = bench->setup->model;
	double share;

	if (!model->perf_metrics)
		return 0;
	if (!bench->setup->pmu->has_slots) {
		found(bench->findings, "slots", GRADE_SKIPPED,
		      "the %s offers no SLOTS counter, so level 1 is from general ones",
		      bench->setup->host->virtual_machine ? "hypervisor" : "kernel");
		return 0;
	}
	if (count(trial, event_in(model, model->slots, PRIVILEGE_USER),
		  event_in(model, model->cycles, PRIVILEGE_USER), err))
		return -1;
	share = trial->count[1] ? trial->count[0] / trial->count[1] / model->width : 0;
	found(bench->findings, "slots", share > 0.45 && share < 1.1 ? GRADE_OK : GRADE_FAILED,
	      "%.2f a cycle, on a core that is %d wide", share * model->width, model->width);
	return 0;
}

int try_counters(const struct bench *bench, struct error *err)
{
	struct trial trial = { .where = { bench->setup->pmu->type, .cpu = -1 } };
	struct source_spec nothing = { SOURCE_MEASURE, .collector = COLLECTOR_PERF };
	struct source *aside;
	int result = -1;

	cpuset_add(&nothing.target.cpus, bench->cpu);
	aside = source_open(&nothing, err);
	trial.load = aside ? load_prepare(LOAD_RETIRING, -1, err) : NULL;
	if (trial.load) {
		if (!try_known_counts(bench, &trial, err) && !try_modes(bench, &trial, err))
			result = try_slots(bench, &trial, err);
		load_free(trial.load);
	}
	source_close(aside);
	return result;
}
