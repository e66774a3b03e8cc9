// SPDX-License-Identifier: GPL-2.0
/* Checks the whole way from counters to nodes, by measuring loads as any command would. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/doctor/loads.h"
#include "analysis/doctor/trials.h"
#include "source/source.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"
#include "util/clock.h"

#define LOAD_NS NS_PER_S
#define MAX_NODES 5
#define AGREEMENT_POINTS 5 /* beyond the intervals: the two runs are not of the same moment */
#define MIN_COUNTED 0.97
#define MAX_COUNTED 1.25 /* a CPU also runs other people's instructions */

struct bucket {
	const char *topic;
	enum load_kind load;
	const char *nodes[MAX_NODES]; /* it is enough for one of them to reach the floor */
	double floor;
};

static const struct bucket buckets[] = {
	{ "retiring", LOAD_RETIRING, { "tma_retiring" }, 40 },
	{ "mispredict", LOAD_MISPREDICT, { "tma_bad_speculation" }, 15 },
	{ "memory", LOAD_MEMORY, { "tma_memory_bound" }, 40 },
	{ "frontend", LOAD_FRONT_END, { "tma_frontend_bound" }, 40 },
	{ "sharing",
	  LOAD_SHARING,
	  { "tma_contested_accesses", "tma_false_sharing", "tma_remote_cache" },
	  5 },
};

struct outcome {
	const struct request *request;
	double steps;			/* that the load took */
	struct value values[MAX_NODES]; /* of the nodes that were asked for */
	char reason[REASON_SIZE];	/* why the counts are implausible, if they are */
	double counted; /* instructions, over those that LOAD_RETIRING would have run */
};

/* On a hybrid CPU the thread is on a big core, whose counts come first. */
static int evaluate(const struct interval *interval, void *context,
		    struct error *err __attribute__((unused)))
{
	const struct counts *counts = interval->reading.part;
	struct outcome *outcome = context;
	const struct request *request = outcome->request;
	struct rows rows = tree_rows_of(counts, SCOPE_ALL);

	for (int i = 0; i < request->nr_focus; i++)
		outcome->values[i] =
			rows.at->values[model_find_node(counts->model, request->focus[i])->index];
	outcome->reason[0] = '\0';
	if (rows.at->flaw.kind)
		flaw_text(counts->model, &rows.at->flaw, outcome->reason);
	outcome->counted = rows.at->totals[counts->model->instructions] /
			   (outcome->steps * LOAD_INSTRUCTIONS_PER_STEP);
	rows_free(&rows);
	return 0;
}

static int run_measured(struct load *load, enum collector collector, const struct target *target,
			const struct request *request, struct outcome *outcome, struct error *err)
{
	struct source_spec spec = { SOURCE_MEASURE, .target = *target, .collector = collector,
				    .counts = request };
	struct source *source = source_open(&spec, err);
	int result;

	if (!source)
		return -1;
	outcome->request = request;
	outcome->steps = (double)load_run(load, LOAD_NS);
	result = source_drain(source, true, &(struct sink){ evaluate, .context = outcome }, err);
	source_close(source);
	return result;
}

static void judge_bucket(struct findings *findings, const struct bucket *bucket,
			 const struct request *request, const struct outcome *outcome)
{
	const struct value *values = outcome->values;
	int best = 0;

	for (int i = 1; i < request->nr_focus; i++)
		if (isnan(values[best].value) || values[i].value > values[best].value)
			best = i;
	if (isnan(values[best].value))
		found(findings, bucket->topic, GRADE_FAILED, "%s has no value%s%s",
		      request->focus[best], outcome->reason[0] ? ": " : "", outcome->reason);
	else
		found(findings, bucket->topic,
		      values[best].value >= bucket->floor ? GRADE_OK : GRADE_FAILED,
		      "%s is %.1f%%, and should be over %.0f%%", request->focus[best],
		      values[best].value, bucket->floor);
}

static void try_bucket(const struct bench *bench, const struct bucket *bucket)
{
	struct request request = { .privilege = PRIVILEGE_USER };
	struct target self = { .pid = getpid() };
	struct outcome outcome;
	struct error err;
	struct load *load;

	for (int i = 0; i < MAX_NODES && bucket->nodes[i]; i++)
		if (model_find_node(bench->setup->model, bucket->nodes[i]))
			request.focus[request.nr_focus++] = bucket->nodes[i];
	if (!request.nr_focus || (bucket->load == LOAD_SHARING && bench->partner < 0)) {
		found(bench->findings, bucket->topic, GRADE_SKIPPED, "%s",
		      request.nr_focus ? "it takes two cores" : "this CPU has no such node");
		return;
	}
	load = load_prepare(bucket->load, bench->partner, &err);
	if (!load) {
		found_error(bench->findings, bucket->topic, GRADE_SKIPPED, &err);
		return;
	}
	if (run_measured(load, COLLECTOR_PERF, &self, &request, &outcome, &err))
		found_error(bench->findings, bucket->topic, GRADE_FAILED, &err);
	else
		judge_bucket(bench->findings, bucket, &request, &outcome);
	load_free(load);
}

void try_buckets(const struct bench *bench)
{
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		try_bucket(bench, &buckets[i]);
}

static void judge_agreement(struct findings *findings, const struct request *request,
			    const struct outcome *module, const struct outcome *perf)
{
	bool agree = module->counted >= MIN_COUNTED && module->counted <= MAX_COUNTED;
	double widest = 0;

	for (int i = 0; i < request->nr_focus; i++) {
		const struct value *ours = &module->values[i], *theirs = &perf->values[i];
		double gap = fabs(ours->value - theirs->value);

		if (isnan(gap)) {
			found(findings, "module", GRADE_FAILED, "%s has no value through %s",
			      request->focus[i], isnan(ours->value) ? "the module" : "perf");
			return;
		}
		agree &= gap <= AGREEMENT_POINTS + fmax(ours->error, 0) + fmax(theirs->error, 0);
		widest = fmax(widest, gap);
	}
	found(findings, "module", agree ? GRADE_OK : GRADE_FAILED,
	      request->nr_focus ?
		      "counted %.1f%% of a loop's instructions; level 1 is within %.1f points of perf's" :
		      "counted %.1f%% of a loop's instructions",
	      100 * module->counted, widest);
	if (!agree)
		advise(findings,
		       "Other work on the same core can cause this: try when it is quiet.");
}

void try_module(const struct bench *bench)
{
	const struct model *model = bench->setup->model;
	struct request request = { .privilege = PRIVILEGE_USER };
	struct outcome module, perf;
	struct target target = { 0 };
	struct error err;
	struct load *load = load_prepare(LOAD_RETIRING, -1, &err);

	for (; request.nr_focus < model->roots.nr && request.nr_focus < MAX_NODES;
	     request.nr_focus++)
		request.focus[request.nr_focus] =
			model->nodes[model->roots.at[request.nr_focus]].name;
	cpuset_add(&target.cpus, bench->cpu);
	if (model->core_slots)
		target.cpus = host_whole_cores(bench->setup->host, &target.cpus);
	if (load && !run_measured(load, COLLECTOR_MODULE, &target, &request, &module, &err) &&
	    !run_measured(load, COLLECTOR_PERF, &target, &request, &perf, &err))
		judge_agreement(bench->findings, &request, &module, &perf);
	else if (err.code == ENOPKG || err.code == EPERM)
		found(bench->findings, "module", GRADE_SKIPPED, "%s", err.message);
	else
		found_error(bench->findings, "module", GRADE_FAILED, &err);
	if (load)
		load_free(load);
}
