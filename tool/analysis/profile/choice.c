// SPDX-License-Identifier: GPL-2.0
/* The model says which events locate a node; this adds how often to sample them. */
#include "analysis/profile/choice.h"

#include <string.h>

#include "source/sample/period_ctl.h"

#define HZ 2000
/* Time passes at a known rate, so these seldom change. The first is in nanoseconds. */
#define CLOCK_PERIOD 500009
#define CYCLES_PERIOD 1000003
#define MIN_PERIOD 101

static struct choice single(enum profile_basis basis, struct sample_event event, uint64_t period)
{
	event.first_period = event.min_period = period;
	event.hz = HZ;
	return (struct choice){ .basis = basis, .events = { event }, .nr_events = 1 };
}

struct choice choose_clock(void)
{
	struct sample_event event = { .name = "cpu-clock",
				      .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_CPU_CLOCK };

	return single(BASIS_CLOCK, event, CLOCK_PERIOD);
}

struct choice choose_cycles(const struct host_pmu *pmu, const struct model *model)
{
	struct sample_event event = { .type = PERF_TYPE_HARDWARE,
				      .config = PERF_COUNT_HW_CPU_CYCLES };

	if (model)
		event = sample_event_of(pmu, &model->events[model->cycles]);
	event.name = PROFILE_CYCLES;
	event.precise = model && model->vendor == MODEL_VENDOR_INTEL;
	return single(BASIS_CYCLES, event, CYCLES_PERIOD);
}

struct choice choose_for_node(const struct host_pmu *pmu, const struct model *model,
			      const struct model_node *node)
{
	struct choice choice = { .basis = BASIS_NODE };

	while (!node->nr_locate && node->parent != MODEL_NONE)
		node = &model->nodes[node->parent];
	if (!node->nr_locate)
		return choose_cycles(pmu, model);
	choice.located = node;
	for (int i = 0; i < node->nr_locate && choice.nr_events < CHOICE_MAX_EVENTS; i++) {
		struct sample_event *event = &choice.events[choice.nr_events];

		/* One register selects the front end's event, and the first is the telling one. */
		if (i && node->locate[i].extra_reg == MODEL_EXTRA_FRONTEND)
			continue;
		/* An event that cannot be pinned to its instruction would only blur one that can.
		 */
		if (i && node->locate->precise && !node->locate[i].precise)
			continue;
		*event = sample_event_of(pmu, &node->locate[i]);
		event->first_period = SAFE_PERIOD;
		event->min_period = MIN_PERIOD;
		event->hz = HZ;
		choice.nr_events++;
	}
	return choice;
}

bool wants_branches(const struct model *model, const struct model_node *node)
{
	if (!strcmp(node->name, "tma_bad_speculation") ||
	    !strcmp(node->name, "tma_branch_resteers"))
		return true;
	while (!strstr(node->name, "mispredicts") && node->parent != MODEL_NONE)
		node = &model->nodes[node->parent];
	return strstr(node->name, "mispredicts");
}
