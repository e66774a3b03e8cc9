// SPDX-License-Identifier: GPL-2.0
/* Finds the edge of what is known along the bottlenecks. */
#include "topdown/tree/drill.h"

/* Groups of CPUs with a bottleneck of their own that are followed too. Each thins out the rest. */
#define MAX_OUTLIERS 2
/* CPUs are worth a look if they did this share of the work, or were busy for this share of time. */
#define SHARE_OF_WORK 0.1
#define SHARE_OF_TIME 0.25
/* Of one CPU, in percent. A writer that 400 readers hold up moves its line about this seldom. */
#define ANY_MOVES 0.02

static bool is_weighty(const struct breakdown *breakdown, const struct cpu_group *group)
{
	double cycles_of_one = breakdown->counts->tsc_hz * breakdown->counts->seconds;

	return group->weight >= SHARE_OF_WORK * breakdown->whole->weight ||
	       (cycles_of_one > 0 &&
		group->weight >= SHARE_OF_TIME * cycles_of_one * cpuset_count(&group->cpus));
}

static int levels_below(const struct model *model, int node)
{
	int level = model->nodes[node].level, deepest = level;

	for (int i = node + 1; i < model->nr_nodes && model->nodes[i].level > level; i++)
		if (model->nodes[i].level > deepest)
			deepest = model->nodes[i].level;
	return deepest - level;
}

static bool has_uncounted_child(const struct breakdown *breakdown, int node)
{
	const struct model_list *children = &breakdown->model->nodes[node].children;

	for (int i = 0; i < children->nr; i++) {
		enum value_state state = breakdown->whole->values[children->at[i]].state;

		if (state == VALUE_UNPLANNED || state == VALUE_NO_TURN)
			return true;
	}
	return false;
}

static void focus_on(struct request *request, const struct model_node *node)
{
	for (int i = 0; i < request->nr_focus; i++)
		if (request->focus[i] == node->name)
			return;
	if (request->nr_focus < REQUEST_MAX_FOCUS)
		request->focus[request->nr_focus++] = node->name;
}

/* The whole path is looked at: a sibling that was never counted may be the larger. */
static void open_path(const struct breakdown *breakdown, int node, struct request *request,
		      int *rounds)
{
	const struct model *model = breakdown->model;

	for (; node != MODEL_NONE; node = model->nodes[node].parent) {
		if (!has_uncounted_child(breakdown, node))
			continue;
		focus_on(request, &model->nodes[node]);
		if (levels_below(model, node) > *rounds)
			*rounds = levels_below(model, node);
	}
}

int drill_next(const struct breakdown *breakdown, struct request *request)
{
	const struct model *model = breakdown->model;
	int node = breakdown->verdict.bottleneck, rounds = 0;

	request->nr_focus = 0;
	open_path(breakdown, node, request, &rounds);
	for (size_t i = 0; i < breakdown->outliers.nr && i < MAX_OUTLIERS; i++)
		if (is_weighty(breakdown, &breakdown->outliers.at[i]))
			open_path(breakdown, breakdown->outliers.at[i].node, request, &rounds);
	if (!rounds && node != MODEL_NONE) {
		focus_on(request, &model->nodes[node]);
		if (model->nodes[node].parent != MODEL_NONE)
			focus_on(request, &model->nodes[model->nodes[node].parent]);
	}
	request->level = request->nr_focus ? 1 : 0;
	return breakdown->verdict.kind == VERDICT_TOO_LITTLE && !rounds ? model->depth : rounds;
}

static bool is_telling(const struct model_node *node)
{
	return node->contention && !(node->traits & TRAIT_INCONCLUSIVE);
}

static void keep_graver(const struct model *model, struct cpu_group *gravest,
			const struct cpu_group *group)
{
	int proof;

	if (gravest->node == MODEL_NONE) {
		*gravest = *group;
		return;
	}
	proof = is_telling(&model->nodes[group->node]) - is_telling(&model->nodes[gravest->node]);
	if (proof > 0 ||
	    (!proof && group->value * group->weight > gravest->value * gravest->weight))
		*gravest = *group;
}

struct cpu_group drill_contention(const struct breakdown *breakdown)
{
	const struct row *whole = breakdown->whole;
	struct cpu_group gravest = { .node = MODEL_NONE };

	for (size_t i = 0; i < breakdown->contended.nr; i++)
		if (is_weighty(breakdown, &breakdown->contended.at[i]))
			keep_graver(breakdown->model, &gravest, &breakdown->contended.at[i]);
	if (gravest.node != MODEL_NONE)
		return gravest;
	/* A process's counts are not split by CPU, and one CPU may have too few slices. */
	for (int node = 0; node < breakdown->model->nr_nodes; node++)
		if (verdict_contended(breakdown->model, whole, node))
			keep_graver(breakdown->model, &gravest,
				    &(struct cpu_group){ .node = node,
							 .cpus = whole->busy,
							 .weight = whole->weight,
							 .value = whole->values[node].value });
	return gravest;
}

/*
 * One busy line is little on each CPU, so this goes by the sum. What was not counted may be there.
 */
static bool lines_may_move(const struct breakdown *breakdown)
{
	const struct model *model = breakdown->model;
	double cycles_of_one = breakdown->counts->tsc_hz * breakdown->counts->seconds, sum = 0;
	int nr = 0;

	for (int i = 0; i < model->nr_nodes; i++) {
		if (!model->nodes[i].contention || !(model->nodes[i].traits & TRAIT_SYMPTOM))
			continue;
		sum += breakdown->whole->values[i].value;
		nr++;
	}
	return !nr || !(sum * breakdown->whole->weight < ANY_MOVES * cycles_of_one);
}

/* Where contention has nodes but spinning has none, a spin loop passes for core bound. */
static bool hides_spinning(const struct model *model, int node)
{
	bool contention = false;

	for (int i = 0; i < model->nr_nodes; i++) {
		if (model->nodes[i].traits & TRAIT_SPINNING)
			return false;
		contention |= model->nodes[i].contention;
	}
	return contention && !model->nodes[node].children.nr;
}

static bool is_suspect(const struct breakdown *breakdown, int node)
{
	unsigned int traits = node == MODEL_NONE ? 0 : breakdown->model->nodes[node].traits;

	if (traits & TRAIT_PAUSES && hides_spinning(breakdown->model, node))
		return true;
	return traits & TRAIT_SPINNING || (traits & TRAIT_SYMPTOM && lines_may_move(breakdown));
}

bool drill_suspects_contention(const struct breakdown *breakdown)
{
	bool suspect = drill_contention(breakdown).node != MODEL_NONE ||
		       verdict_contention_is_real(breakdown->model, breakdown->whole);

	for (int node = 0; !suspect && node < breakdown->model->nr_nodes; node++)
		suspect = breakdown->whole->values[node].over && is_suspect(breakdown, node);
	for (size_t i = 0; !suspect && i < breakdown->outliers.nr; i++)
		suspect = is_weighty(breakdown, &breakdown->outliers.at[i]) &&
			  is_suspect(breakdown, breakdown->outliers.at[i].node);
	return suspect;
}
