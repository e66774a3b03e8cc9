// SPDX-License-Identifier: GPL-2.0
/* Drops the operations and events that no node uses, and lists what each node rests on. */
#include <stdlib.h>
#include <string.h>

#include "topdown/model/program.h"
#include "util/alloc.h"

#define WORD_BITS 64
/* A difference or ratio between larger sums than this cannot be kept in one set anyway. */
#define MAX_PAIRS 6

struct event_set {
	uint64_t word[MODEL_MAX_EVENTS / WORD_BITS];
};

/* The events beneath one operation. */
struct reach {
	struct event_set needed;
	struct event_set read;	  /* also by simplified formulas */
	struct event_set general; /* the needed ones that take a general counter */
};

struct linker {
	struct model *model;
	struct reach *reach;
	int *visitor; /* for each operation, the last walk that came by */
	int walk;
	int *found; /* by the current walk */
	int nr_found;
};

void *program_keep(struct model_program *program, void *memory)
{
	*APPEND(program->owned, program->nr_owned) = memory;
	return memory;
}

struct model_list program_list(struct model_program *program, const int *at, int nr)
{
	int *copy = program_keep(program, xcalloc(nr + 1, sizeof(*copy)));

	memcpy(copy, at, nr * sizeof(*copy));
	return (struct model_list){ copy, nr };
}

static void set_add(struct event_set *set, int event)
{
	set->word[event / WORD_BITS] |= 1ULL << event % WORD_BITS;
}

static void set_join(struct event_set *set, const struct event_set *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->word); i++)
		set->word[i] |= other->word[i];
}

static int set_members(const struct event_set *set, int members[MODEL_MAX_EVENTS])
{
	int nr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->word); i++)
		for (uint64_t bits = set->word[i]; bits; bits &= bits - 1)
			members[nr++] = i * WORD_BITS + __builtin_ctzll(bits);
	return nr;
}

/* Marks with 1 each operation that some node rests on. */
static int *mark_live(const struct model *model)
{
	const struct model_program *program = model->program;
	int *live = xcalloc(program->nr_ops, sizeof(*live));

	for (int node = 0; node < model->nr_values; node++)
		live[program->nodes[node].result] = 1;
	for (int i = program->nr_ops - 1; i >= 0; i--)
		for (int k = 0; live[i] && k < program->ops[i].nr_operands; k++)
			live[program->ops[i].operand[k]] = 1;
	return live;
}

static void drop_dead_ops(struct model *model)
{
	struct model_program *program = model->program;
	const struct model_symbol *slots = data_find(&program->data, "slots");
	int *moved = mark_live(model);
	int nr = 0;

	for (int i = 0; i < program->nr_ops; i++) {
		struct op op = program->ops[i];

		moved[i] = moved[i] ? nr : MODEL_NONE;
		if (moved[i] < 0)
			continue;
		for (int k = 0; k < op.nr_operands; k++)
			op.operand[k] = moved[op.operand[k]];
		program->ops[nr++] = op;
	}
	program->nr_ops = nr;
	if (slots && slots->op >= 0)
		program->slots_op = moved[slots->op];
	for (int node = 0; node < model->nr_values; node++)
		program->nodes[node].result = moved[program->nodes[node].result];
	for (int i = 0; i < program->data.nr_symbols; i++) {
		struct model_symbol *symbol = &program->data.symbols[i];

		if (symbol->latency_op >= 0)
			symbol->latency_op = moved[symbol->latency_op];
	}
	free(moved);
}

static void drop_dead_events(struct model *model)
{
	struct model_program *program = model->program;
	struct model_event *kept =
		program_keep(program, xcalloc(program->nr_events + 1, sizeof(*kept)));

	for (int i = 0; i < program->nr_ops; i++) {
		struct op *op = &program->ops[i];
		struct model_event *event;

		if (op->code != OP_EVENT)
			continue;
		event = &program->events[op->event];
		if (event->index < 0) {
			event->index = model->nr_events++;
			kept[event->index] = *event;
		}
		op->event = event->index;
	}
	model->events = kept;
}

static struct reach *find_reach(const struct model *model)
{
	const struct model_program *program = model->program;
	struct reach *reach = xcalloc(program->nr_ops, sizeof(*reach));

	for (int i = 0; i < program->nr_ops; i++) {
		const struct op *op = &program->ops[i];

		if (op->code == OP_EVENT) {
			set_add(&reach[i].needed, op->event);
			set_add(&reach[i].read, op->event);
			if (model->events[op->event].kind == MODEL_EVENT_GENERAL)
				set_add(&reach[i].general, op->event);
		}
		for (int k = 0; k < op->nr_operands; k++) {
			const struct reach *below = &reach[op->operand[k]];

			set_join(&reach[i].read, &below->read);
			if (op->code == OP_IF_MISSING && k == 1)
				continue;
			set_join(&reach[i].needed, &below->needed);
			set_join(&reach[i].general, &below->general);
		}
	}
	return reach;
}

/* Finds the operations beneath @index, each after its operands. */
static void visit(struct linker *linker, int index, bool into_nodes)
{
	const struct op *op = &linker->model->program->ops[index];

	if (linker->visitor[index] == linker->walk || (op->code == OP_NODE && !into_nodes))
		return;
	linker->visitor[index] = linker->walk;
	for (int k = 0; k < op->nr_operands; k++)
		visit(linker, op->operand[k], into_nodes);
	linker->found[linker->nr_found++] = index;
}

static void walk(struct linker *linker, int index, bool into_nodes)
{
	linker->walk++;
	linker->nr_found = 0;
	visit(linker, index, into_nodes);
}

static void add_affinity(struct model *model, struct model_affinity pair)
{
	struct model_program *program = model->program;

	for (int i = model->nr_affinities - 1; i >= 0; i--) {
		struct model_affinity *known = &program->affinities[i];

		if (known->node != pair.node)
			break;
		if (known->a == pair.a && known->b == pair.b) {
			known->subtracts |= pair.subtracts;
			return;
		}
	}
	*APPEND(program->affinities, model->nr_affinities) = pair;
}

static void pair_operands(struct linker *linker, int node, const struct op *op)
{
	int left[MODEL_MAX_EVENTS], right[MODEL_MAX_EVENTS];
	int nr_left = set_members(&linker->reach[op->operand[0]].general, left);
	int nr_right = set_members(&linker->reach[op->operand[1]].general, right);
	struct model_affinity pair = { .node = node, .subtracts = op->code == OP_SUBTRACT };

	if (nr_left * nr_right > MAX_PAIRS)
		return;
	for (int i = 0; i < nr_left; i++) {
		for (int k = 0; k < nr_right; k++) {
			pair.a = left[i] < right[k] ? left[i] : right[k];
			pair.b = left[i] < right[k] ? right[k] : left[i];
			if (pair.a != pair.b)
				add_affinity(linker->model, pair);
		}
	}
}

static void find_affinities(struct linker *linker, int node)
{
	const struct model_program *program = linker->model->program;

	walk(linker, program->ops[program->nodes[node].result].operand[0], false);
	for (int i = 0; i < linker->nr_found; i++) {
		const struct op *op = &program->ops[linker->found[i]];

		if (op->code == OP_SUBTRACT || op->code == OP_DIVIDE)
			pair_operands(linker, node, op);
	}
}

/* Of those that the walk found. They have no part in a gradient. */
static void drop_constants(struct linker *linker)
{
	static const struct event_set none;
	int nr = 0;

	for (int i = 0; i < linker->nr_found; i++)
		if (memcmp(&linker->reach[linker->found[i]].read, &none, sizeof(none)) != 0)
			linker->found[nr++] = linker->found[i];
	linker->nr_found = nr;
}

static void link_node(struct linker *linker, struct model_node *node)
{
	struct model_program *program = linker->model->program;
	struct node_program *code = &program->nodes[node->index];
	const struct reach *reach = &linker->reach[code->result];
	int events[MODEL_MAX_EVENTS];

	node->events = program_list(program, events, set_members(&reach->needed, events));
	node->inputs = program_list(program, events, set_members(&reach->read, events));
	for (int i = 0; i < node->events.nr; i++)
		node->core_scoped |= linker->model->events[node->events.at[i]].any_thread;
	for (int i = 0; i < node->inputs.nr; i++)
		node->reads_metrics |=
			linker->model->events[node->inputs.at[i]].kind == MODEL_EVENT_METRIC;
	walk(linker, code->result, true);
	drop_constants(linker);
	code->ops = program_list(program, linker->found, linker->nr_found);
	find_affinities(linker, node->index);
}

int program_link(struct model *model, struct model_node *nodes, struct error *err)
{
	struct linker linker = { .model = model };

	model->program->slots_op = MODEL_NONE;
	drop_dead_ops(model);
	drop_dead_events(model);
	if (model->nr_events > MODEL_MAX_EVENTS)
		return fail(err, 0, "it uses more than %d events", MODEL_MAX_EVENTS);
	linker.reach = find_reach(model);
	linker.visitor = xcalloc(model->program->nr_ops, sizeof(*linker.visitor));
	linker.found = xcalloc(model->program->nr_ops, sizeof(*linker.found));
	for (int node = 0; node < model->nr_values; node++)
		link_node(&linker, &nodes[node]);
	model->affinities = model->program->affinities;
	free(linker.found);
	free(linker.visitor);
	free(linker.reach);
	return 0;
}
