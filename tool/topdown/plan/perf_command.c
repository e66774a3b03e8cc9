// SPDX-License-Identifier: GPL-2.0
/* Writes a plan as a perf command: raw encodings, which any perf takes, under the model's names. */
#include "topdown/plan/perf_command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/plan/plan.h"

struct command_group {
	FILE *out;
	const struct model *model;
	int nr_events;
};

static void add_event(struct command_group *group, int event, const struct tma_event *raw)
{
	const char *mode = raw->flags & TMA_EVENT_F_USER_ONLY ? "u" : "";

	if (raw->flags & TMA_EVENT_F_KERNEL_ONLY)
		mode = "k";
	fprintf(group->out, "%s%s/config=%#llx", group->nr_events++ ? "," : "  -e '{",
		group->model->pmu, (unsigned long long)raw->config);
	if (raw->config1)
		fprintf(group->out, ",config1=%#llx", (unsigned long long)raw->config1);
	/* perf refuses a name with "=" in it; without one, it prints the terms. */
	if (!strchr(group->model->events[event].name, '='))
		fprintf(group->out, ",name=%s", group->model->events[event].name);
	fprintf(group->out, "/%s", mode);
}

static void end_group(struct command_group *group)
{
	if (group->nr_events)
		fputs("}' \\\n", group->out);
	group->nr_events = 0;
}

/* SLOTS has to lead the metric events, and is the last of the always-on events. */
static void add_always(struct command_group *group, const struct plan *plan)
{
	const struct model *model = group->model;
	int last = plan->nr_always - 1;

	if (plan->holds.slots) {
		struct tma_event raw = plan->always_raw[last];

		add_event(group, plan->always[last--], &raw);
		for (int i = 0; i < model->nr_events; i++) {
			raw.config = model->events[i].config;
			if (model->events[i].kind == MODEL_EVENT_METRIC)
				add_event(group, i, &raw);
		}
		end_group(group);
	}
	for (int i = 0; i <= last; i++)
		add_event(group, plan->always[i], &plan->always_raw[i]);
	end_group(group);
}

static void write_command(FILE *out, const struct model *model, const struct plan *plan)
{
	struct command_group group = { .out = out, .model = model };

	fputs("perf stat -a -A -x, -o perf-stat.csv \\\n", out);
	fprintf(out, "  -e duration_time%s \\\n",
		model->vendor == MODEL_VENDOR_ARM ? "" : " -e msr/tsc/");
	add_always(&group, plan);
	for (int s = 0; s < plan->nr_sets; s++) {
		for (int lane = 0; lane < plan->nr_lanes; lane++)
			if (plan->sets[s].used[lane])
				add_event(&group, plan->sets[s].event[lane],
					  &plan->sets[s].raw[lane]);
		end_group(&group);
	}
	fputs("  -- sleep 10\n", out);
}

char *plan_perf_command(const struct model *model, const struct request *request, struct error *err)
{
	struct planning planning = { model, request, model_classes(model, 0), .groups = true };
	struct grant grant = grant_typical(model);
	struct plan plan;
	char *text = NULL;
	size_t size;
	FILE *out;

	if (request_check(request, model, err))
		return NULL;
	out = open_memstream(&text, &size);
	if (!out) {
		fail(err, ENOMEM, "out of memory");
		return NULL;
	}
	plan_make(&plan, &planning, &grant, false);
	write_command(out, model, &plan);
	plan_free(&plan);
	fclose(out);
	return text;
}
