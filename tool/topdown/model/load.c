// SPDX-License-Identifier: GPL-2.0
/* Builds a model from its data files: the tree, its thresholds and the events to sample. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/program.h"
#include "util/alloc.h"

struct loader {
	struct model *model;
	struct model_program *program;
	struct model_node *nodes;
	struct model_symbol **symbols; /* of each node */
	struct error *err;
};

static const char *or_else(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

/* A node's parent is the last node before it that is one level up. */
static int find_parent(struct loader *loader, struct model_node *node)
{
	int before = node->index - 1;

	node->parent = MODEL_NONE;
	if (node->level <= 1)
		return 0;
	while (before >= 0 && loader->nodes[before].level >= node->level)
		before--;
	if (before < 0 || loader->nodes[before].level != node->level - 1)
		return fail(loader->err, 0, "%s has no parent", node->name);
	node->parent = before;
	return 0;
}

static int add_node(struct loader *loader, struct model_symbol *symbol)
{
	int index = loader->model->nr_values++;

	if (strlen(symbol->name) > MODEL_MAX_NAME)
		return fail(loader->err, 0, "the name %.40s... is too long", symbol->name);
	symbol->node = index;
	loader->symbols[index] = symbol;
	loader->nodes[index] = (struct model_node){
		.index = index,
		.name = symbol->name,
		.title = or_else(symbol->title, symbol->name),
		.phrase = or_else(symbol->phrase, ""),
		.description = or_else(symbol->means, ""),
		.advice = or_else(symbol->advice, ""),
		.level = symbol->level,
		.in_bottlenecks = symbol->only_with == MODEL_BOTTLENECKS,
		.threshold = NAN,
		.formula_text = symbol->formula,
	};
	if (symbol->level > loader->model->depth)
		loader->model->depth = symbol->level;
	loader->program->nodes[index].partner = MODEL_NONE;
	loader->program->nodes[index].result = formula_compile(loader->model, symbol, loader->err);
	if (loader->program->nodes[index].result < 0)
		return -1;
	return find_parent(loader, &loader->nodes[index]);
}

/* In the order of their values. */
enum group {
	GROUP_TREE,
	GROUP_INFO,
	GROUP_BOTTLENECKS
};

static enum group group_of(const struct model_symbol *symbol)
{
	if (symbol->only_with == MODEL_BOTTLENECKS)
		return GROUP_BOTTLENECKS;
	return symbol->level ? GROUP_TREE : GROUP_INFO;
}

static int add_nodes(struct loader *loader, enum group group)
{
	const struct model_data *data = &loader->program->data;

	for (int i = 0; i < data->nr_outline; i++) {
		struct model_symbol *symbol = data->outline[i];

		if (symbol->only_with & ~loader->model->flags)
			continue;
		if (symbol->formula && group_of(symbol) == group && add_node(loader, symbol))
			return -1;
	}
	return 0;
}

static bool read_partner(struct loader *loader, const struct model_node *node, const char **shape)
{
	struct node_program *code = &loader->program->nodes[node->index];
	char word[DATA_MAX_WORD];
	const struct model_symbol *symbol;

	data_word(shape, word);
	symbol = data_find(&loader->program->data, word);
	code->partner = symbol ? symbol->node : MODEL_NONE;
	if (!strcmp(word, "parent"))
		code->partner = node->parent;
	return code->partner >= 0 && !isnan(node->threshold);
}

static bool read_threshold(struct model_node *node, const char **shape)
{
	const char *start = *shape;
	char *end;

	node->threshold = data_number(start, &end);
	*shape = end;
	return end != start && isfinite(node->threshold);
}

/* A shape is "UNIT [> PERCENT [and|or parent|NODE]] [contention]". */
static int read_shape(struct loader *loader, struct model_node *node)
{
	struct node_program *code = &loader->program->nodes[node->index];
	const char *shape = loader->symbols[node->index]->shape;
	char word[DATA_MAX_WORD];
	bool good;
	int unit;

	data_word(&shape, word);
	unit = unit_by_name(word);
	good = unit >= 0;
	while (good && data_word(&shape, word)) {
		if (!strcmp(word, ">")) {
			good = read_threshold(node, &shape);
		} else if (!strcmp(word, "and") || !strcmp(word, "or")) {
			code->either = *word == 'o';
			good = read_partner(loader, node, &shape);
		} else {
			node->contention = good = !strcmp(word, "contention");
		}
	}
	if (!good)
		return fail(loader->err, 0, "%s is badly declared at '%s'", node->name, word);
	node->unit = unit;
	code->scale = unit_scale(unit);
	return 0;
}

static int list_threshold_nodes(struct loader *loader, struct model_node *node)
{
	const struct node_program *code = loader->program->nodes;
	int chain[2 * MODEL_MAX_LEVEL];
	size_t nr = 0;

	for (int next = code[node->index].partner; next >= 0; next = code[next].partner) {
		if (nr == ARRAY_SIZE(chain) || isnan(loader->nodes[next].threshold))
			return fail(loader->err, 0, "the threshold of %s has no end", node->name);
		chain[nr++] = next;
	}
	node->threshold_nodes = program_list(loader->program, chain, nr);
	return 0;
}

static const char *threshold_text(struct loader *loader, int index)
{
	const struct node_program *code = &loader->program->nodes[index];
	struct model_node *node = &loader->nodes[index];
	const char *shape = strchr(loader->symbols[index]->shape, '>');
	char limit[DATA_MAX_WORD];
	bool mixed;
	char *text;

	if (node->threshold_text || isnan(node->threshold))
		return or_else(node->threshold_text, "");
	shape++;
	data_word(&shape, limit);
	if (code->partner < 0) {
		text = xasprintf("%s > %s%%", node->name, limit);
	} else {
		mixed = loader->program->nodes[code->partner].partner >= 0 &&
			loader->program->nodes[code->partner].either != code->either;
		text = xasprintf("%s > %s%% %s %s%s%s", node->name, limit,
				 code->either ? "or" : "and", mixed ? "(" : "",
				 threshold_text(loader, code->partner), mixed ? ")" : "");
	}
	node->threshold_text = program_keep(loader->program, text);
	return text;
}

static struct model_list list_children(struct loader *loader, int parent)
{
	int level = parent < 0 ? 0 : loader->nodes[parent].level;
	int *children = NULL;
	int nr = 0;

	for (int i = parent + 1; i < loader->model->nr_nodes && loader->nodes[i].level > level; i++)
		if (loader->nodes[i].parent == parent)
			*APPEND(children, nr) = i;
	return (struct model_list){ program_keep(loader->program, children), nr };
}

static int read_locate(struct loader *loader, struct model_node *node)
{
	const char *names = or_else(loader->symbols[node->index]->locate, "");
	struct model_event *events = NULL;
	char name[DATA_MAX_WORD];
	int failed = 0;

	while (!failed && data_word(&names, name))
		failed = formula_event(loader->model, name, APPEND(events, node->nr_locate),
				       loader->err);
	node->locate = program_keep(loader->program, events);
	return failed;
}

static int read_traits(struct loader *loader, struct model_node *node)
{
	static const char *const names[] = { "inconclusive", "branches",     "retiring",
					     "unstalled",    "symptom",	     "spinning",
					     "in_core",	     "mispredicts",  "slow_ops",
					     "slow_loads",   "memory_loads", "pauses",
					     "useful",	     "memory_bus",   "many_misses" };
	const char *traits = or_else(loader->symbols[node->index]->traits, "");
	char word[DATA_MAX_WORD];

	if (node->parent != MODEL_NONE)
		node->traits = loader->nodes[node->parent].traits &
			       (TRAIT_RETIRING | TRAIT_UNSTALLED | TRAIT_SYMPTOM | TRAIT_SPINNING);
	while (data_word(&traits, word)) {
		size_t bit = 0;

		while (strcmp(word, names[bit]) != 0)
			if (++bit == ARRAY_SIZE(names))
				return fail(loader->err, 0, "there is no trait '%s'", word);
		node->traits |= 1U << bit;
	}
	return 0;
}

static int read_advice(struct loader *loader, struct model_node *node)
{
	const char *see = loader->symbols[node->index]->see;
	const struct model_symbol *other = see ? data_find(&loader->program->data, see) : NULL;

	if (see && !(other && other->advice))
		return fail(loader->err, 0, "%s refers to %s, which has no advice", node->name,
			    see);
	if (see)
		node->advice = program_keep(loader->program, xasprintf("See %s.", see));
	node->full_advice = see ? other->advice : node->advice;
	if (!node->advice[0] && node->parent != MODEL_NONE)
		node->full_advice = loader->nodes[node->parent].full_advice;
	return 0;
}

static void advise_deeper(struct loader *loader, struct model_node *node)
{
	const char *deeper = loader->symbols[node->index]->deeper;

	if (deeper && node->children.nr)
		node->advice = node->full_advice =
			program_keep(loader->program, xasprintf("%s %s", deeper, node->advice));
}

static int describe_nodes(struct loader *loader)
{
	int nr = loader->model->nr_values;

	for (int i = 0; i < nr; i++)
		if (read_shape(loader, &loader->nodes[i]) ||
		    read_locate(loader, &loader->nodes[i]) ||
		    read_traits(loader, &loader->nodes[i]) ||
		    read_advice(loader, &loader->nodes[i]))
			return -1;
	for (int i = 0; i < nr; i++)
		if (list_threshold_nodes(loader, &loader->nodes[i]))
			return -1;
	for (int i = 0; i < nr; i++) {
		loader->nodes[i].threshold_text = threshold_text(loader, i);
		loader->nodes[i].children = list_children(loader, i);
		advise_deeper(loader, &loader->nodes[i]);
	}
	loader->model->roots = list_children(loader, MODEL_NONE);
	return 0;
}

static int first_of_kind(const struct model *model, enum model_event_kind kind)
{
	for (int i = 0; i < model->nr_events; i++)
		if (model->events[i].kind == kind)
			return i;
	return MODEL_NONE;
}

static struct model_list list_metrics(struct model *model)
{
	int fields[MODEL_MAX_EVENTS], nr = 0;

	for (int i = 0; i < model->nr_events; i++)
		if (model->events[i].kind == MODEL_EVENT_METRIC)
			fields[nr++] = i;
	return program_list(model->program, fields, nr);
}

static int find_landmarks(struct model *model, struct error *err)
{
	static const char *const info_names[MODEL_NR_INFO] = {
		[MODEL_INFO_IPC] = "ipc",
		[MODEL_INFO_FREQUENCY] = "frequency",
		[MODEL_INFO_UTILISATION] = "utilisation",
		[MODEL_INFO_KERNEL_SHARE] = "kernel_share",
		[MODEL_INFO_L3_HIT_RATE] = "l3_hit_rate",
		[MODEL_INFO_ITLB_MPKI] = "itlb_mpki",
		[MODEL_INFO_DTLB_MPKI] = "dtlb_mpki",
		[MODEL_INFO_CONTENTION] = "contention_cost",
		[MODEL_INFO_TRAFFIC] = "memory_traffic",
	};

	for (int i = 0; i < MODEL_NR_INFO; i++) {
		const struct model_symbol *symbol = data_find(&model->program->data, info_names[i]);

		model->info[i] = symbol ? symbol->node : MODEL_NONE;
	}
	model->cycles = first_of_kind(model, MODEL_EVENT_CYCLES);
	model->instructions = first_of_kind(model, MODEL_EVENT_INSTRUCTIONS);
	model->ref_cycles = first_of_kind(model, MODEL_EVENT_REF_CYCLES);
	model->slots = first_of_kind(model, MODEL_EVENT_SLOTS);
	model->metrics = list_metrics(model);
	model->perf_metrics = model->metrics.nr;
	return model->cycles < 0 ? fail(err, 0, "no formula reads the cycles") : 0;
}

static int find_sampled(struct model *model, struct error *err)
{
	static const char *const names[MODEL_NR_SAMPLED] = {
		[MODEL_SAMPLED_LOCAL_HITM] = "local_hitm",
		[MODEL_SAMPLED_REMOTE_HITM] = "remote_hitm",
		[MODEL_SAMPLED_STORES] = "stores",
		[MODEL_SAMPLED_LOADS] = "loads",
		[MODEL_SAMPLED_MISSES] = "missed_loads",
		[MODEL_SAMPLED_LATENCY] = "timed_loads",
		[MODEL_SAMPLED_STORE_STALLS] = "store_stalls",
	};
	struct model_event *events =
		program_keep(model->program, xcalloc(MODEL_NR_SAMPLED, sizeof(*events)));

	for (int i = 0; i < MODEL_NR_SAMPLED; i++) {
		const struct model_symbol *symbol = data_find(&model->program->data, names[i]);

		if (!symbol || !symbol->locate)
			continue;
		if (formula_event(model, symbol->locate, &events[i], err))
			return -1;
		model->sampled[i] = &events[i];
	}
	return 0;
}

static void apply_flags(struct model *model, unsigned int flags)
{
	struct model_data *data = &model->program->data;

	model->smt = (flags & MODEL_SMT) && !data->no_smt;
	model->core_slots &= model->smt;
	model->flags = flags & (MODEL_EXTRAS | MODEL_BOTTLENECKS |
				(model->core_slots ? MODEL_PER_TASK : 0));
	model->flags |=
		without_apply(data, model->core_slots ? flags : flags & ~MODEL_NO_ANY_THREAD);
	/* Each thread is then given its own share of the core's slots. */
	if (model->flags & MODEL_NO_ANY_THREAD) {
		model->flags |= MODEL_PER_TASK;
		model->core_slots = false;
	}
	if (model->smt) {
		model->flags |= MODEL_SMT;
		model->nr_counters = data->smt_counters;
	}
}

static int build(struct model *model, unsigned int flags, struct error *err)
{
	struct model_program *program = model->program;
	struct loader loader = { .model = model, .program = program, .err = err };
	int most = program->data.nr_outline + 1;

	if (!model->title || !model->credit || !model->pmu || !model->nr_counters)
		return fail(err, 0, "it lacks its title, source, pmu or counters");
	apply_flags(model, flags);
	model->notes = program->data.notes;
	model->nr_notes = program->data.nr_notes;
	model->nodes = loader.nodes = program_keep(program, xcalloc(most, sizeof(*loader.nodes)));
	loader.symbols = program_keep(program, xcalloc(most, sizeof(*loader.symbols)));
	program->nodes = program_keep(program, xcalloc(most, sizeof(*program->nodes)));

	if (add_nodes(&loader, GROUP_TREE))
		return -1;
	model->nr_nodes = model->nr_values;
	if (!model->nr_nodes && !builtin_is_generic(model->name))
		return fail(err, 0, "it has no nodes");
	if (add_nodes(&loader, GROUP_INFO))
		return -1;
	model->first_bottleneck = model->nr_values;
	if (add_nodes(&loader, GROUP_BOTTLENECKS))
		return -1;
	if (model->first_bottleneck == model->nr_values)
		model->flags &= ~MODEL_BOTTLENECKS;
	if (describe_nodes(&loader) || program_link(model, loader.nodes, err) ||
	    find_sampled(model, err))
		return -1;
	return find_landmarks(model, err);
}

struct model *model_load_text(const char *name, const char *text, unsigned int flags,
			      struct error *err)
{
	struct model *model = xcalloc(1, sizeof(*model));
	struct error cause = { 0 };

	model->name = name;
	model->program = xcalloc(1, sizeof(*model->program));
	if (!data_read(&model->program->data, model, text, &cause) && !build(model, flags, &cause))
		return model;
	model_put(model);
	fail(err, 0, "model %s is broken: %s", name, cause.message);
	remedy(err, "Correct its files in tool/topdown/model/data/, and build tmactl again.");
	return NULL;
}

struct model *model_get(struct model *model)
{
	if (model)
		model->program->extra_references++;
	return model;
}

void model_put(struct model *model)
{
	struct model_program *program;

	if (!model || model->program->extra_references--)
		return;
	program = model->program;
	eval_destroy(program->spare);
	for (int i = 0; i < program->nr_owned; i++)
		free(program->owned[i]);
	data_free(&program->data);
	free(program->owned);
	free(program->affinities);
	free(program->events);
	if (!program->events_by_name)
		free(program->ops);
	model_put(program->twin);
	free(program);
	free(model);
}
