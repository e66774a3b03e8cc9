// SPDX-License-Identifier: GPL-2.0
/* Finds a loaded model's nodes, events and terms by the names that people and perf use. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topdown/model/program.h"
#include "util/alloc.h"
#include "util/spelling.h"

#define PREFIX "tma_"
#define BOTTLENECK_PREFIX PREFIX "bottleneck_"
#define MAX_SUGGESTIONS 4

/* The program that has the model's data. Reading that takes longer than a whole report. */
static struct model_program *with_data(const struct model *model)
{
	struct model_program *program = model->program;

	if (!program->events_by_name)
		return program;
	/* It cannot fail, since the build has done the same. */
	if (!program->twin)
		program->twin = model_load_text(model->name, builtin_text(model->name),
						program->asked_flags, IGNORE_ERROR);
	return program->twin->program;
}

static const struct model_data *data_of(const struct model *model)
{
	return &with_data(model)->data;
}

static const char *without_prefix(const char *name)
{
	return strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX) : name;
}

/* "Memory-Bound" and "memory bound" both become "tma_memory_bound". */
static void normalise(const char *name, char full[DATA_MAX_WORD])
{
	snprintf(full, DATA_MAX_WORD, PREFIX "%s", without_prefix(name));
	for (char *c = full; *c; c++)
		*c = *c == '-' || *c == ' ' ? '_' : tolower((unsigned char)*c);
}

static const struct model_node *node_called(const struct model *model, const char *name)
{
	const struct model_symbol *symbol = data_find(data_of(model), name);

	if (symbol && symbol->node < 0 && symbol->alias)
		symbol = data_find(data_of(model), symbol->alias);
	return symbol && symbol->node >= 0 ? &model->nodes[symbol->node] : NULL;
}

/* From a normalised name. toplev has no prefix, and older versions of perf have "info_" in it. */
static void name_as_bottleneck(const char *full, char name[DATA_MAX_WORD])
{
	static const char *const prefixes[] = { PREFIX, "info_", "bottleneck_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(full, prefixes[i], strlen(prefixes[i])))
			full += strlen(prefixes[i]);
	snprintf(name, DATA_MAX_WORD, BOTTLENECK_PREFIX "%.100s", full);
}

const struct model_node *model_find_node(const struct model *model, const char *name)
{
	const struct model_node *node;
	char full[DATA_MAX_WORD], bottleneck[DATA_MAX_WORD];

	normalise(name, full);
	for (int i = 0; i < model->nr_nodes; i++)
		if (!strcmp(model->nodes[i].name, full))
			return &model->nodes[i];
	node = node_called(model, full) ?: node_called(model, without_prefix(full));
	if (node || !model_has_bottlenecks(model))
		return node;
	name_as_bottleneck(full, bottleneck);
	return node_called(model, bottleneck);
}

/* Among the model's own nodes, or else among those of all CPUs. */
static void list_near_names(const struct model_data *data, const char *typed, bool own, char *list,
			    size_t size)
{
	int limit = strlen(typed) > 8 ? 3 : 2;
	size_t used = 0;
	int nr = 0;

	for (int distance = 0; distance <= limit && !nr; distance++) {
		for (int i = 0; i < data->nr_symbols && nr < MAX_SUGGESTIONS && used < size; i++) {
			const struct model_symbol *symbol = &data->symbols[i];

			if (symbol->title && (symbol->node >= 0) == own &&
			    spelling_remoteness(typed, without_prefix(symbol->name)) == distance)
				used += snprintf(list + used, size - used, "%s%s",
						 nr++ ? " or " : "", symbol->name);
		}
	}
	if (own && !nr)
		list_near_names(data, typed, false, list, size);
}

const struct model_node *model_require_node(const struct model *model, const char *name,
					    struct error *err)
{
	const struct model_node *node = model_find_node(model, name);
	char full[DATA_MAX_WORD], bottleneck[DATA_MAX_WORD], near[256] = "";
	const struct model_symbol *symbol;

	if (node)
		return node;
	normalise(name, full);
	name_as_bottleneck(full, bottleneck);
	symbol = data_find(data_of(model), full) ?: data_find(data_of(model), bottleneck);
	if (symbol && symbol->only_with == MODEL_BOTTLENECKS && symbol->formula) {
		fail_usage(err, "%s is of the bottlenecks view, and not a node of the tree",
			   symbol->name);
		remedy(err, "start, run, report and diff have it with --bottlenecks.");
		return NULL;
	}
	if (symbol && symbol->title) {
		fail_usage(err, "%s (%s) has no node %s, though other CPUs do", model->title,
			   model->name, full);
	} else {
		fail_usage(err, "there is no node '%.100s'", name);
		list_near_names(data_of(model), without_prefix(full), true, near, sizeof(near));
	}
	remedy(err, "%s%s%s'tmactl explain --model %s' lists the nodes.",
	       *near ? "Did you mean " : "", near, *near ? "? " : "", model->name);
	return NULL;
}

int model_require_bottlenecks(const struct model *model, struct error *err)
{
	if (model_has_bottlenecks(model))
		return 0;
	fail_usage(err, "there is no bottlenecks view for this CPU, %s (%s)", model->title,
		   model->name);
	return remedy(err, "Only Intel's big cores, from Skylake on, have its formulas. Leave\n"
			   "--bottlenecks out: '--level 6' measures all that this CPU's tree has.");
}

static const struct model_event *find_same(const struct model *model,
					   const struct model_event *wanted)
{
	int index = event_find(model->events, model->nr_events, wanted);

	return index < model->nr_events ? &model->events[index] : NULL;
}

/* By the very name that the model has for it, which is the one in plans and recordings. */
static const struct model_event *find_in_image(const struct model *model, const char *name)
{
	const uint8_t *order = model->program->events_by_name;

	for (int low = 0, high = order ? model->nr_events : 0; low < high;) {
		int middle = (low + high) / 2;
		int side = strcmp(name, model->events[order[middle]].name);

		if (!side)
			return &model->events[order[middle]];
		if (side < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

static const struct model_event *find_in_data(const struct model *model, const char *name)
{
	const struct model_data *data = data_of(model);
	const char *modifiers = strchrnul(name, ':');
	const struct model_symbol *symbol;
	char base[DATA_MAX_WORD];
	struct model_event wanted;

	snprintf(base, sizeof(base), "%.*s", (int)(modifiers - name), name);
	symbol = data_find_any_case(data, base);
	if (symbol && !symbol->encoding && symbol->alias)
		symbol = data_find(data, symbol->alias);
	if (!symbol || !symbol->encoding ||
	    event_encode(&wanted, symbol, modifiers, model->nr_counters, IGNORE_ERROR))
		return NULL;
	return find_same(model, &wanted);
}

const struct model_event *model_find_event(const struct model *model, const char *name)
{
	return find_in_image(model, name) ?: find_in_data(model, name);
}

const struct model_event *model_find_config(const struct model *model, uint64_t config,
					    uint64_t config1)
{
	for (int i = 0; i < model->nr_events; i++) {
		const struct model_event *event = &model->events[i];

		if ((event->config == config || (config && event->config_alt == config)) &&
		    event->config1 == config1 && !event->user_only && !event->kernel_only)
			return event;
	}
	return NULL;
}

const char *model_find_term(const struct model *model, const char *name)
{
	const char *modifiers = strchrnul(name, ':');
	const struct model_symbol *symbol;
	char base[DATA_MAX_WORD];

	snprintf(base, sizeof(base), "%.*s", (int)(modifiers - name), name);
	symbol = data_find(data_of(model), base);
	if (!symbol)
		return NULL;
	if (*modifiers)
		return strcmp(modifiers, ":R") == 0 ? symbol->latency : NULL;
	return symbol->node < 0 ? symbol->formula : NULL;
}

bool model_set_latency(struct model *model, const char *event, double cycles)
{
	const struct model_symbol *symbol = data_find_any_case(data_of(model), event);

	if (!symbol || symbol->latency_op < 0)
		return false;
	model->program->ops = with_data(model)->ops;
	model->program->ops[symbol->latency_op].number = cycles;
	return true;
}
