// SPDX-License-Identifier: GPL-2.0
/* Writes and reads a plan's label. */
#include "topdown/plan/label.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define LABEL_VERSION 1
#define LABEL_FORMAT "{s:i, s:s, s:b, s:s, s:i, s:o, s:o, s:o, s:o, s:o}"
#define HOLDS_FORMAT "{s:i, s:i, s:i, s:i, s:b, s:b}"

static json_t *event_names(const struct model *model, const int *events, int nr)
{
	json_t *names = json_array();

	for (int i = 0; i < nr; i++)
		json_array_append_new(names, json_string(model->events[events[i]].name));
	return names;
}

static json_t *write_sets(const struct plan *plan, const struct model *model)
{
	json_t *sets = json_array();

	for (int s = 0; s < plan->nr_sets; s++) {
		int events[TMA_MAX_LANES];
		json_t *set = event_names(model, events, plan_set_events(plan, s, events));

		json_array_insert_new(set, 0, json_integer(plan->sets[s].weight));
		json_array_append_new(sets, set);
	}
	return sets;
}

char *label_write(const struct plan *plan, const struct model *model)
{
	const struct holdings *holds = &plan->holds;
	json_t *focus = json_array(), *notes = json_array(), *root;
	char *text;

	for (int i = 0; i < plan->nr_focus; i++)
		json_array_append_new(focus, json_string(model->nodes[plan->focus[i]].name));
	for (size_t i = 0; i < plan->notes.nr; i++)
		json_array_append_new(notes, json_string(plan->notes.at[i]));
	root = json_pack(
		LABEL_FORMAT, "label", LABEL_VERSION, "model", model->name, "smt", model->smt,
		"mode", privilege_names[plan->privilege], "level", plan->level, "focus", focus,
		"always", event_names(model, plan->always, plan->nr_always), "sets",
		write_sets(plan, model), "notes", notes, "holds",
		json_pack(HOLDS_FORMAT, "general", holds->general, "general_left",
			  holds->general_left, "offcore", holds->offcore, "offcore_left",
			  holds->offcore_left, "frontend", holds->frontend, "slots", holds->slots));
	if (plan->by)
		json_object_update_new(root, json_pack("{s:s, s:i}", "by", key_kind_names[plan->by],
						       "keys", plan->keys));
	json_object_update_new(root, json_pack("{s:i, s:i}", "counters", plan->asked_counters,
					       "slice_us", plan->asked_slice_us));
	json_object_set_new(root, "per_task", json_boolean(model->flags & MODEL_PER_TASK));
	if (model_has_bottlenecks(model))
		json_object_set_new(root, "bottlenecks", json_true());
	if (model->flags & MODEL_WITHOUT) {
		text = model_without_format(model->flags);
		json_object_set_new(root, "without", json_string(text));
		free(text);
	}
	text = json_dumps(root, JSON_COMPACT);
	json_decref(root);
	return text ? text : xstrdup("");
}

struct label {
	int version, smt, level;
	int per_task, keys; /* these, @by and @without may be absent */
	const char *model, *mode, *by, *without;
	json_t *focus, *always, *sets, *notes, *holds;
};

static const char *text_at(const json_t *array, size_t index)
{
	const char *text = json_string_value(json_array_get(array, index));

	return text ? text : "";
}

static int event_at(const struct model *model, const json_t *array, size_t index)
{
	const struct model_event *event = model_find_event(model, text_at(array, index));

	return event ? event->index : MODEL_NONE;
}

/* A set is its weight, and then the events of the lanes that it uses. */
static bool read_set(struct plan *plan, struct plan_set *set, const struct model *model,
		     const json_t *names)
{
	size_t size = json_array_size(names);

	if (size < 1 || size > 1 + TMA_MAX_LANES)
		return false;
	set->weight = (uint8_t)json_integer_value(json_array_get(names, 0));
	for (int lane = 0; lane < (int)size - 1; lane++) {
		set->used[lane] = true;
		set->event[lane] = event_at(model, names, lane + 1);
		if (lane >= plan->nr_lanes)
			plan->nr_lanes = lane + 1;
	}
	return true;
}

static bool read_events(struct plan *plan, const struct model *model, const struct label *label)
{
	size_t nr_always = json_array_size(label->always), nr_sets = json_array_size(label->sets);

	if (!nr_always || nr_always > PLAN_MAX_ALWAYS || nr_sets > TMA_MAX_SETS)
		return false;
	for (; plan->nr_always < (int)nr_always; plan->nr_always++)
		plan->always[plan->nr_always] = event_at(model, label->always, plan->nr_always);
	plan->sets = xcalloc(nr_sets, sizeof(*plan->sets));
	for (; plan->nr_sets < (int)nr_sets; plan->nr_sets++)
		if (!read_set(plan, &plan->sets[plan->nr_sets], model,
			      json_array_get(label->sets, plan->nr_sets)))
			return false;
	return true;
}

static bool read_request(struct plan *plan, const struct model *model, const struct label *label)
{
	plan->level = label->level;
	plan->keys = label->keys;
	for (int i = 0; key_kind_names[i]; i++)
		if (!strcmp(label->by, key_kind_names[i]))
			plan->by = i;
	for (size_t i = 0; i < json_array_size(label->focus) && i < REQUEST_MAX_FOCUS; i++) {
		const struct model_node *node = model_find_node(model, text_at(label->focus, i));

		if (node)
			plan->focus[plan->nr_focus++] = node->index;
	}
	for (size_t i = 0; i < json_array_size(label->notes); i++)
		notes_add(&plan->notes, "%s", text_at(label->notes, i));
	for (int i = 0; privilege_names[i]; i++) {
		plan->privilege = i;
		if (!strcmp(label->mode, privilege_names[i]))
			return true;
	}
	return false;
}

static bool read_holdings(struct holdings *holds, json_t *object)
{
	int frontend, slots;

	if (json_unpack(object, HOLDS_FORMAT, "general", &holds->general, "general_left",
			&holds->general_left, "offcore", &holds->offcore, "offcore_left",
			&holds->offcore_left, "frontend", &frontend, "slots", &slots))
		return false;
	holds->frontend = frontend;
	holds->slots = slots;
	return true;
}

static int unreadable(struct error *err)
{
	fail(err, EBADMSG, "the collection was started by another program, or by a newer tmactl");
	return remedy(err, "Read it with that one. 'tmactl start --replace' would start afresh.");
}

static int read_root(struct plan *plan, struct model **model, json_t *root, struct error *err)
{
	struct label label = { .by = "", .without = "" };
	unsigned int flags = 0;

	if (json_unpack(root, LABEL_FORMAT, "label", &label.version, "model", &label.model, "smt",
			&label.smt, "mode", &label.mode, "level", &label.level, "focus",
			&label.focus, "always", &label.always, "sets", &label.sets, "notes",
			&label.notes, "holds", &label.holds) ||
	    json_unpack(root, "{s?b, s?s, s?i, s?s}", "per_task", &label.per_task, "by", &label.by,
			"keys", &label.keys, "without", &label.without) ||
	    json_unpack(root, "{s?i, s?i}", "counters", &plan->asked_counters, "slice_us",
			&plan->asked_slice_us) ||
	    label.version != LABEL_VERSION || !model_without_parse(label.without, &flags))
		return unreadable(err);
	flags |= (label.smt ? MODEL_SMT : 0) | (label.per_task ? MODEL_PER_TASK : 0);
	if (json_is_true(json_object_get(root, "bottlenecks")))
		flags |= MODEL_BOTTLENECKS;
	if (!*model)
		*model = model_load(label.model, flags, err);
	if (!*model)
		return unreadable(err);
	if (strcmp((*model)->name, label.model) != 0 || (*model)->smt != label.smt)
		return fail(err, EXDEV, "the collection's plans are for different CPU models");
	if (!read_events(plan, *model, &label) || !read_request(plan, *model, &label) ||
	    !read_holdings(&plan->holds, label.holds))
		return unreadable(err);
	return 0;
}

int label_read(struct plan *plan, struct model **model, const void *label, size_t size,
	       struct error *err)
{
	json_t *root = json_loadb(label, size, 0, NULL);
	int result;

	memset(plan, 0, sizeof(*plan));
	result = root ? read_root(plan, model, root, err) : unreadable(err);
	if (result)
		plan_free(plan);
	json_decref(root);
	return result;
}
