// SPDX-License-Identifier: GPL-2.0
/* Turns the models' rates per cycle into totals. */
#include "analysis/roofline/work.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "os/host.h"
#include "source/common/traffic_meter.h"
#include "source/source.h"
#include "topdown/tree/breakdown.h"
#include "util/clock.h"

#define FLOPS "flops_per_cycle"
#define SLICE_NS (4 * NS_PER_MS) /* so that a short command sees every set */
#define BACKGROUND_US 200000
#define MOST_BACKGROUND 0.25 /* of the traffic while the command runs */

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

static struct source *start_counting(const struct target *target, struct error *err)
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
	model_put(model);
	return source_open(&(struct source_spec){ SOURCE_MEASURE, .target = *target,
						  .collector = COLLECTOR_PERF, .counts = &request },
			   err);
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

void work_from_traffic(struct work *work, const struct traffic *during, double before, double after)
{
	double rate = traffic_whole_rate(during), least = fmin(before, after);
	double most = fmax(before, after), seconds = during->at->seconds;

	work->lack = during->lack;
	work->drowned = most > MOST_BACKGROUND * rate;
	work->at_controllers = most < MOST_BACKGROUND * rate;
	if (work->at_controllers)
		work->bytes[LEVEL_MEMORY] =
			(struct work_amount){ (rate - (least + most) / 2) * seconds, NAN, false };
}

/* Of the whole machine, in bytes a second; NaN if it cannot be counted. */
static double background(struct traffic_meter *meter)
{
	struct traffic idle;

	if (!traffic_meter_counts(meter))
		return NAN;
	traffic_meter_advance(meter);
	usleep(BACKGROUND_US);
	idle = traffic_meter_advance(meter);
	return traffic_whole_rate(&idle);
}

static int take_counts(const struct interval *interval, void *work,
		       struct error *err __attribute__((unused)))
{
	work_from_reading(work, &interval->reading);
	return 0;
}

/* In CPU seconds, until the time is known. */
static void take_usage(const struct usage *usage, void *work)
{
	((struct work *)work)->cpus = usage->running * usage->seconds;
}

int work_measure(struct workload *workload, uint64_t ns, struct work *work, struct error *err)
{
	const struct target *target = workload_target(workload);
	struct sink sink = { take_counts, .usage = take_usage, .context = work };
	struct traffic_meter *meter = traffic_meter_open(&target->cpus, NULL);
	double before = background(meter);
	struct source *counts, *usage;
	int result = -1;

	*work = (struct work){ 0 };
	set_amounts(work, NAN);
	counts = start_counting(target, &work->missing);
	usage = source_open(&(struct source_spec){ SOURCE_USAGE, .target = *target }, err);
	traffic_meter_advance(meter);
	if (usage && !workload_release(workload, err)) {
		uint64_t start = clock_now();
		struct traffic during;
		bool ended;

		/* Nothing else runs meanwhile, so that the command has the CPUs to itself. */
		ended = workload_wait(workload, ns ? start + ns : FOREVER) == WAKE_ENDED;
		work->seconds = (double)(clock_now() - start) / NS_PER_S;
		during = traffic_meter_advance(meter);
		if (counts)
			source_drain(counts, true, &sink, &work->missing);
		result = source_drain(usage, true, &sink, err);
		work->cpus /= work->seconds;
		work_from_traffic(work, &during, before, ended ? background(meter) : NAN);
	}
	traffic_meter_close(meter);
	source_close(usage);
	source_close(counts);
	return result;
}
