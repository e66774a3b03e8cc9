// SPDX-License-Identifier: GPL-2.0
/* tmactl status: what the module is doing, what it holds, and what that costs. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cmd/list.h"
#include "source/module/standing.h"

#define ROW "%-9s"

struct view {
	const struct module_status *module;
	const struct collection *collection;
	const struct plan_cache *cache;
	struct cpus_status cpus;
};

static const char *state_name(const struct collection *collection)
{
	if (!collection->exists)
		return "none";
	if (collection->state == TMA_STATE_RUNNING)
		return "running";
	return collection->state == TMA_STATE_PAUSED ? "paused" : "stopped";
}

static bool is_running(const struct view *view)
{
	return view->collection->state == TMA_STATE_RUNNING;
}

static double history_seconds(const struct view *view)
{
	uint64_t end = protocol_end(view->module);
	uint64_t from = view->cpus.history_from;

	return from && from < end ? (double)(end - from) / 1e9 : 0;
}

static const char *plural(long count)
{
	return count == 1 ? "" : "s";
}

static void print_span(double seconds)
{
	long whole = (long)seconds;

	if (whole < 120)
		printf("%.*f s", whole < 10, seconds);
	else if (whole < 7200)
		printf("%ld min", whole / 60);
	else
		printf("%ld h %ld min", whole / 3600, whole / 60 % 60);
}

static void print_cpus(const char *heading, const struct cpuset *cpus, const char *remark)
{
	char *list = cpuset_format(cpus);

	if (*list)
		printf(ROW "%s%s\n", heading, list, remark);
	free(list);
}

static void print_state(const struct view *view)
{
	time_t started = (time_t)(view->module->epoch + (double)view->collection->started / 1e9);
	char date[64];

	strftime(date, sizeof(date), "%F %T %Z", localtime(&started));
	printf(ROW "%s; ", "State", state_name(view->collection));
	print_span((double)view->collection->running_ns / 1e9);
	printf(" collected since %s\n", date);
	printf(ROW "%s (%s), SMT %s\n", "Model", view->cache->model->name,
	       view->cache->model->title, view->cache->model->smt ? "on" : "off");
}

static void print_holdings(const struct holdings *holds)
{
	printf(ROW "%d general counter%s", "Holds", holds->general, plural(holds->general));
	if (holds->offcore)
		printf(", %d offcore register%s", holds->offcore, plural(holds->offcore));
	printf("%s%s\n", holds->frontend ? ", FRONTEND" : "", holds->slots ? ", SLOTS" : "");
	printf(ROW "%d general counter%s and %d offcore register%s for others\n", "Leaves",
	       holds->general_left, plural(holds->general_left), holds->offcore_left,
	       plural(holds->offcore_left));
	if (holds->slots)
		printf(ROW "perf's own top-down is not counted until 'tmactl pause'\n", "");
}

static void print_plan(const struct view *view, const struct plan *plan)
{
	static const char *const modes[] = { "user and kernel mode", "user mode only",
					     "kernel mode only" };

	print_cpus("CPUs", &plan->cpus, "");
	printf(ROW "to level %d, %s\n", "Plan", plan->level, modes[plan->privilege]);
	for (int i = 0; i < plan->nr_focus; i++)
		printf(ROW "%s\n", i ? "" : "Focus",
		       view->cache->model->nodes[plan->focus[i]].name);
	if (plan->by)
		printf(ROW "%s, for up to %d of them\n", "By", key_kind_names[plan->by],
		       plan->keys);
	printf(ROW "%d on %d lane%s", "Sets", plan->nr_sets, plan->nr_lanes,
	       plural(plan->nr_lanes));
	if (plan->slice_us)
		printf("; a slice is %g ms", plan->slice_us / 1e3);
	if (plan->nr_sets > 1)
		printf(", a round %g ms", plan_round(plan) * (plan->slice_us / 1e3));
	puts(plan->slice_us ? "" : "; no timer");
	if (is_running(view))
		print_holdings(&plan->holds);
	for (size_t i = 0; i < plan->notes.nr; i++)
		printf(ROW "%s\n", "Note", plan->notes.at[i]);
}

static void print_costs(const struct view *view)
{
	const struct cpus_status *cpus = &view->cpus;

	printf(ROW "%llu", "Swaps", (unsigned long long)cpus->swaps);
	if (cpus->swaps)
		printf("; mean %.1f us, worst %.1f us", (double)cpus->swap_ns / cpus->swaps / 1e3,
		       (double)cpus->swap_max_ns / 1e3);
	printf("\n" ROW "%llu, of which %llu dropped", "Slices", (unsigned long long)cpus->slices,
	       (unsigned long long)cpus->dropped);
	if (cpus->repairs)
		printf("; counters claimed anew %llu time%s", (unsigned long long)cpus->repairs,
		       plural((long)cpus->repairs));
	printf("\n" ROW, "History");
	if (cpus->history_from) {
		print_span(history_seconds(view));
		fputs(", with room for ", stdout);
		print_span(view->collection->history_s);
	}
	printf("%s\n" ROW "%.1f MiB\n", cpus->history_from ? "" : "none", "Memory",
	       (double)view->collection->memory / (1 << 20));
}

static void print_text(const struct view *view)
{
	if (view->collection->exists) {
		print_state(view);
		for (size_t i = 0; i < view->cache->nr_own; i++)
			print_plan(view, &view->cache->entries[i].plan);
		if (!is_running(view))
			printf(ROW "nothing\n", "Holds");
		print_cpus("Offline", &view->cpus.offline, "; they join when they come online");
		print_cpus("Waiting", &view->cpus.waiting, "; someone else has their counters");
		print_costs(view);
	} else {
		printf(ROW "no collection; 'tmactl start' starts one\n", "State");
	}
	if (view->module->lease.exists)
		printf(ROW "process %u has borrowed the counters\n", "Lease",
		       view->module->lease.pid);
	printf(ROW "tma %s\n", "Module", view->module->version);
}

static json_t *cpus_json(const struct cpuset *cpus)
{
	char *list = cpuset_format(cpus);
	json_t *text = json_string(list);

	free(list);
	return text;
}

static json_t *holdings_json(const struct view *view, const struct holdings *holds)
{
	if (!is_running(view))
		return NULL;
	return json_pack("{s:i, s:i, s:b, s:b, s:i, s:i}", "general_counters", holds->general,
			 "offcore_registers", holds->offcore, "frontend_register", holds->frontend,
			 "slots", holds->slots, "general_counters_left", holds->general_left,
			 "offcore_registers_left", holds->offcore_left);
}

static json_t *plan_json(const struct view *view, const struct plan *plan)
{
	json_t *focus = json_array(), *notes = json_array();

	for (int i = 0; i < plan->nr_focus; i++)
		json_array_append_new(focus,
				      json_string(view->cache->model->nodes[plan->focus[i]].name));
	for (size_t i = 0; i < plan->notes.nr; i++)
		json_array_append_new(notes, json_string(plan->notes.at[i]));
	return json_pack("{s:o, s:i, s:o, s:s, s:s?, s:i, s:i, s:i, s:i, s:o?, s:o?, s:o}", "cpus",
			 cpus_json(&plan->cpus), "level", plan->level, "focus", focus, "mode",
			 privilege_names[plan->privilege], "by",
			 plan->by ? key_kind_names[plan->by] : NULL, "keys", plan->keys, "lanes",
			 plan->nr_lanes, "sets", plan->nr_sets, "round_slices", plan_round(plan),
			 "slice_seconds", plan->slice_us ? json_real(plan->slice_us / 1e6) : NULL,
			 "holds", holdings_json(view, &plan->holds), "notes", notes);
}

static json_t *costs_json(const struct view *view)
{
	const struct cpus_status *cpus = &view->cpus;

	return json_pack(
		"{s:I, s:o?, s:o?, s:I, s:I, s:I, s:f, s:i, s:I}", "swaps", (json_int_t)cpus->swaps,
		"swap_mean_ns", cpus->swaps ? json_integer(cpus->swap_ns / cpus->swaps) : NULL,
		"swap_worst_ns", cpus->swaps ? json_integer(cpus->swap_max_ns) : NULL, "slices",
		(json_int_t)cpus->slices, "dropped_slices", (json_int_t)cpus->dropped, "repairs",
		(json_int_t)cpus->repairs, "history_seconds", history_seconds(view),
		"history_room_seconds", (int)view->collection->history_s, "memory_bytes",
		(json_int_t)view->collection->memory);
}

static json_t *collection_json(const struct view *view)
{
	const struct model *model = view->cache->model;
	json_t *cache = json_array();

	for (size_t i = 0; i < view->cache->nr_own; i++)
		json_array_append_new(cache, plan_json(view, &view->cache->entries[i].plan));
	return json_pack("{s:s, s:b, s:f, s:f, s:o, s:o, s:o, s:o}", "model", model->name, "smt",
			 model->smt, "started",
			 view->module->epoch + (double)view->collection->started / 1e9, "seconds",
			 (double)view->collection->running_ns / 1e9, "cpus",
			 cpus_json(&view->cache->cpus), "offline", cpus_json(&view->cpus.offline),
			 "waiting", cpus_json(&view->cpus.waiting), "plans", cache);
}

static void print_json(const struct view *view)
{
	const struct collection *lease = &view->module->lease;
	json_t *root =
		json_pack("{s:i, s:s, s:s, s:o?}", "schema", 1, "state",
			  state_name(view->collection), "module", view->module->version, "lease",
			  lease->exists ? json_pack("{s:i}", "pid", lease->pid) : NULL);

	if (view->collection->exists) {
		json_object_update_new(root, collection_json(view));
		json_object_update_new(root, costs_json(view));
	}
	json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(13));
	putchar('\n');
	json_decref(root);
}

static int show(bool json, struct error *err)
{
	struct standing standing;
	struct view view = { .module = &standing.status,
			     .collection = &standing.status.standing,
			     .cache = &standing.cache };
	int result = standing_open(&standing, err);

	if (!result)
		result = protocol_cpus(standing.conn, view.module, &standing.cache.cpus, &view.cpus,
				       err);
	if (!result)
		(json ? print_json : print_text)(&view);
	standing_close(&standing);
	return result;
}

static int run(const struct options *options, struct error *err)
{
	return show(options->format == FORMAT_JSON, err);
}

const struct command cmd_status = {
	.name = "status",
	.summary = "Show what is being collected, what that holds, and what it costs",
	.usage = "status [--format text|json]\n"
		 "Shows the collection's state, CPUs and plan, the counters that it holds and\n"
		 "leaves for others, and its cost in time and memory.\n",
	.options = OPTIONS(FORMATS(0)),
	.run = run,
};
