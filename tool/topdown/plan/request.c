// SPDX-License-Identifier: GPL-2.0
/* Works out which nodes a request asks for. */
#include "topdown/plan/request.h"

#include "util/alloc.h"

const char *const privilege_names[] = { "all", "user", "kernel", NULL };

const char *const key_kind_names[] = { "none", "cgroup", "process", NULL };

int request_level(const struct request *request, const struct model *model)
{
	int level = request->level;

	if (!level && request->nr_focus)
		level = 1;
	else if (!level)
		level = model->perf_metrics || model->flags & MODEL_NO_METRICS ? 3 : 2;
	return level < model->depth ? level : model->depth;
}

int request_check(const struct request *request, const struct model *model, struct error *err)
{
	if (request->bottlenecks && model_require_bottlenecks(model, err))
		return -1;
	for (int i = 0; i < request->nr_focus; i++) {
		if (!model_require_node(model, request->focus[i], err)) {
			err->status = EXIT_USAGE;
			return -1;
		}
	}
	return 0;
}

static void want_at_least(enum want *wants, int node, enum want want)
{
	if (wants[node] < want)
		wants[node] = want;
}

static void want_focus(enum want *wants, const struct model *model, const struct model_node *node)
{
	wants[node->index] = WANT_FOCUS;
	for (int i = 0; i < node->children.nr; i++)
		wants[node->children.at[i]] = WANT_FOCUS;
	for (int i = 0; i < node->threshold_nodes.nr; i++)
		want_at_least(wants, node->threshold_nodes.at[i], WANT_PLAIN);
	for (int up = node->parent; up != MODEL_NONE; up = model->nodes[up].parent)
		want_at_least(wants, up, WANT_PLAIN);
}

static bool costs_a_lane(const struct model *model, const struct model_node *node)
{
	for (int i = 0; i < node->events.nr; i++)
		if (model->events[node->events.at[i]].kind == MODEL_EVENT_GENERAL)
			return true;
	return false;
}

static bool wants_info(const struct request *request, const struct model *model, int node)
{
	if (node == model->info[MODEL_INFO_KERNEL_SHARE] && request->privilege != PRIVILEGE_ALL)
		return false;
	if (node == model->info[MODEL_INFO_TRAFFIC])
		return request->by || request->traffic;
	/* At level 1 alone, it makes do with the events that are there. */
	if (node == model->info[MODEL_INFO_CONTENTION] && request->level == 1 && !request->nr_focus)
		return false;
	return request->level || !request->nr_focus || !costs_a_lane(model, &model->nodes[node]);
}

/* The nodes that they are made of come too, so that the events of each are counted together. */
static void want_bottlenecks(enum want *wants, const struct model *model)
{
	bool needed[MODEL_MAX_EVENTS] = { 0 };

	for (int i = model->first_bottleneck; i < model->nr_values; i++) {
		wants[i] = WANT_PLAIN;
		for (int k = 0; k < model->nodes[i].events.nr; k++)
			needed[model->nodes[i].events.at[k]] = true;
	}
	for (int i = 0; i < model->nr_nodes; i++) {
		const struct model_list *events = &model->nodes[i].events;
		int k = 0;

		while (k < events->nr && needed[events->at[k]])
			k++;
		if (k == events->nr)
			wants[i] = WANT_PLAIN;
	}
}

enum want *request_nodes(const struct request *request, const struct model *model)
{
	enum want *wants = xcalloc(model->nr_values, sizeof(*wants));
	bool focus_alone = request->nr_focus && !request->level;
	int level = request_level(request, model);

	for (int i = 0; i < model->nr_nodes; i++)
		if (model->nodes[i].level <= level || (model->nodes[i].contention && !focus_alone))
			wants[i] = WANT_PLAIN;
	for (int i = model->nr_nodes; i < model->first_bottleneck; i++)
		if (wants_info(request, model, i))
			wants[i] = WANT_PLAIN;
	if (request->bottlenecks)
		want_bottlenecks(wants, model);
	for (int i = 0; i < request->nr_focus; i++) {
		const struct model_node *node = model_find_node(model, request->focus[i]);

		if (node)
			want_focus(wants, model, node);
	}
	return wants;
}
