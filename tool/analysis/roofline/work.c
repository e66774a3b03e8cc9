// SPDX-License-Identifier: GPL-2.0
/* Turns the models' rates per cycle into totals. */
#include "analysis/roofline/work.h"

#include <errno.h>
#include <math.h>

#include "os/host.h"
#include "source/measure.h"
#include "source/usage/monitor.h"
#include "topdown/tree/breakdown.h"
#include "util/clock.h"

#define FLOPS "flops_per_cycle"
#define SLICE_NS (4 * NS_PER_MS) /* so that a short command sees every set */

static const char *const traffic[NR_LEVELS] = {
	[LEVEL_L2] = "l2_bytes_per_cycle",
	[LEVEL_L3] = "l3_bytes_per_cycle",
	[LEVEL_MEMORY] = "memory_bytes_per_cycle",
};

static void want(struct request *request, const struct model *model, const char *name)
{
	if (name && model_find_node(model, name))
		request->focus[request->nr_focus++] = name;
}

static struct measure *start_counting(const struct target *target, struct error *err)
{
	struct request request = { .extras = true, .slice_ns = SLICE_NS };
	struct model *model = NULL;
	struct host host;

	if (host_read(&host, err))
		return NULL;
	if (!host_require_pmu(&host, err))
		model = host_model(&host, 0, MODEL_EXTRAS, err);
	host_free(&host);
	if (!model)
		return NULL;
	want(&request, model, FLOPS);
	for (int level = 0; level < NR_LEVELS; level++)
		want(&request, model, traffic[level]);
	model_free(model);
	return measure_open(COLLECTOR_PERF, target, &request, err);
}

static void add_amount(struct work_amount *amount, const struct breakdown *breakdown,
		       const char *name, struct error *missing)
{
	const struct model *model = breakdown->model;
	const struct model_node *node = name ? model_find_node(model, name) : NULL;
	double cycles = breakdown->whole->totals[model->cycles];

	if (node) {
		const struct value *value = &breakdown->whole->values[node->index];

		amount->total += value->value * cycles;
		amount->error = hypot(amount->error, value->error * cycles);
	} else {
		amount->total = amount->error = NAN;
	}
	if (!missing || !isnan(amount->total))
		return;
	if (node)
		fail(missing, ENODATA, "the command ended before %s was counted", name);
	else
		fail(missing, ENOTSUP, "%s has no events for %s", model->title, name);
}

static void set_amounts(struct work *work, double value)
{
	work->flops = (struct work_amount){ value, value, false };
	for (int level = 0; level < NR_LEVELS; level++)
		work->bytes[level] = work->flops;
}

void work_from_reading(struct work *work, const struct reading *reading)
{
	bool ran = false;

	set_amounts(work, 0);
	for (int i = 0; i < reading->nr_parts; i++) {
		struct breakdown breakdown;

		breakdown_init(&breakdown, &reading->part[i], SCOPE_ALL);
		if (breakdown.whole->weight > 0) {
			ran = true;
			work->user_only = reading->part[i].privilege == PRIVILEGE_USER;
			for (int level = 0; level < NR_LEVELS; level++)
				add_amount(&work->bytes[level], &breakdown, traffic[level],
					   level == LEVEL_MEMORY ? &work->missing : NULL);
			add_amount(&work->flops, &breakdown, FLOPS, &work->missing);
		}
		breakdown_free(&breakdown);
	}
	if (ran)
		return;
	set_amounts(work, NAN);
	fail(&work->missing, ENODATA, "the command hardly ran");
}

static void read_counts(struct measure *measure, struct work *work)
{
	struct reading reading;

	if (measure_read(measure, SINCE_PLAN, &reading, &work->missing))
		return;
	work_from_reading(work, &reading);
	reading_free(&reading);
}

int work_measure(struct workload *workload, uint64_t ns, struct work *work, struct error *err)
{
	struct measure *measure;
	struct monitor *monitor;
	struct usage usage;
	int result = -1;

	*work = (struct work){ 0 };
	set_amounts(work, NAN);
	measure = start_counting(workload_target(workload), &work->missing);
	monitor = monitor_open(workload, err);
	if (monitor && !workload_release(workload, err)) {
		uint64_t start = clock_now();

		workload_wait(workload, ns ? start + ns : FOREVER);
		work->seconds = (double)(clock_now() - start) / NS_PER_S;
		if (measure)
			read_counts(measure, work);
		monitor_usage(monitor, &usage);
		work->cpus = usage.running * usage.seconds / work->seconds;
		result = 0;
	}
	monitor_close(monitor);
	if (measure)
		measure_close(measure);
	return result;
}
