// SPDX-License-Identifier: GPL-2.0
/* The module's status as JSON. */
#include "render/status.h"

#include "util/json.h"

static json_t *holdings_json(const struct status_view *view, const struct holdings *holds)
{
	if (!status_is_running(view))
		return NULL;
	return json_pack("{s:i, s:i, s:b, s:b, s:i, s:i}", "general_counters", holds->general,
			 "offcore_registers", holds->offcore, "frontend_register", holds->frontend,
			 "slots", holds->slots, "general_counters_left", holds->general_left,
			 "offcore_registers_left", holds->offcore_left);
}

static json_t *plan_json(const struct status_view *view, const struct plan *plan)
{
	json_t *focus = json_array();

	for (int i = 0; i < plan->nr_focus; i++)
		json_array_append_new(focus,
				      json_string(view->cache->model->nodes[plan->focus[i]].name));
	return json_pack("{s:o, s:i, s:o, s:s, s:s?, s:i, s:i, s:i, s:i, s:o?, s:o?, s:o}", "cpus",
			 json_of_cpus(&plan->cpus), "level", plan->level, "focus", focus, "mode",
			 privilege_names[plan->privilege], "by",
			 plan->by ? key_kind_names[plan->by] : NULL, "keys", plan->keys, "lanes",
			 plan->nr_lanes, "sets", plan_turning_sets(plan), "round_slices",
			 plan_round(plan), "slice_seconds",
			 plan->slice_us ? json_real(plan->slice_us / 1e6) : NULL, "holds",
			 holdings_json(view, &plan->holds), "notes", json_of_notes(&plan->notes));
}

static json_t *costs_json(const struct status_view *view)
{
	const struct cpus_status *cpus = &view->cpus;

	return json_pack("{s:o?, s:I, s:o?, s:o?, s:I, s:I, s:I, s:f, s:i, s:I}", "own_seconds",
			 cpus->own_ns ? json_real((double)cpus->own_ns / 1e9) : NULL, "swaps",
			 (json_int_t)cpus->swaps, "swap_mean_ns",
			 cpus->swaps ? json_integer(cpus->swap_ns / cpus->swaps) : NULL,
			 "swap_worst_ns", cpus->swaps ? json_integer(cpus->swap_max_ns) : NULL,
			 "slices", (json_int_t)cpus->slices, "dropped_slices",
			 (json_int_t)cpus->dropped, "repairs", (json_int_t)cpus->repairs,
			 "history_seconds", status_history_seconds(view), "history_room_seconds",
			 (int)view->collection->history_s, "memory_bytes",
			 (json_int_t)view->collection->memory);
}

static json_t *keys_json(const struct collection *collection)
{
	if (!collection->counts_keys)
		return json_null();
	return json_pack("{s:I, s:I, s:b}", "used", (json_int_t)collection->keys_used, "evicted",
			 (json_int_t)collection->keys_evicted, "overflowed",
			 collection->keys_refused > 0);
}

static json_t *collection_json(const struct status_view *view)
{
	const struct model *model = view->cache->model;
	json_t *cache = json_array();

	for (size_t i = 0; i < view->cache->nr_own; i++)
		json_array_append_new(cache, plan_json(view, &view->cache->entries[i].plan));
	return json_pack("{s:s, s:b, s:f, s:f, s:o, s:o, s:o, s:o, s:o*}", "model", model->name,
			 "smt", model->smt, "started",
			 view->module->epoch + (double)view->collection->started / 1e9, "seconds",
			 (double)view->collection->running_ns / 1e9, "cpus",
			 json_of_cpus(&view->cache->cpus), "offline",
			 json_of_cpus(&view->cpus.offline), "waiting",
			 json_of_cpus(&view->cpus.waiting), "plans", cache, "bottlenecks",
			 model_has_bottlenecks(model) ? json_true() : NULL);
}

void render_status_json(const struct status_view *view)
{
	const struct collection *lease = &view->module->lease;
	json_t *root = json_pack("{s:s, s:s, s:o?}", "state", status_state_name(view->collection),
				 "module", view->module->version, "lease",
				 lease->exists ? json_pack("{s:i}", "pid", lease->pid) : NULL);

	if (view->collection->exists) {
		json_object_update_new(root, collection_json(view));
		json_object_update_new(root, costs_json(view));
		json_object_set_new(root, "key_table", keys_json(view->collection));
		json_object_set_new(root, "lease_shares",
				    lease->exists ? json_boolean(lease->shares) : json_null());
	}
	json_print_report(stdout, root, JSON_INDENT(2) | JSON_REAL_PRECISION(13));
}
