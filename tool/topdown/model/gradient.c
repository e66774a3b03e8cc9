// SPDX-License-Identifier: GPL-2.0
/* Runs a node's operations backwards, for the derivatives of its value. */
#include <string.h>

#include "topdown/model/eval.h"
#include "util/alloc.h"

/* The operand that is the result of an operation that only chooses or marks. */
static int chosen_operand(const struct op *op, const struct cell *a, const struct cell *b)
{
	switch (op->code) {
	case OP_MIN:
		return a->value > b->value;
	case OP_MAX:
		return a->value < b->value;
	case OP_IF_MISSING:
	case OP_IF_UNDEFINED:
		return !!(a->flags & NO_VALUE);
	case OP_IF:
		return a->value != 0 ? 1 : 2;
	default: /* a node or a mark; or a clamp, which is looked through */
		return 0;
	}
}

/* Hands the @adjoint of an operation that has a value on to its operands. */
static void pass_back(const struct op *op, double adjoint, const struct cell *cells,
		      double *adjoints)
{
	size_t a = op->operand[0], b = op->operand[1];

	if (op->code == OP_ADD) {
		adjoints[a] += adjoint;
		adjoints[b] += adjoint;
	} else if (op->code == OP_DIVIDE) {
		adjoints[a] += adjoint * (1 / cells[b].value);
		adjoints[b] += adjoint * (-cells[a].value / cells[b].value / cells[b].value);
	} else if (op->code == OP_MULTIPLY) {
		if (!(cells[b].flags & NO_VALUE))
			adjoints[a] += adjoint * cells[b].value;
		if (!(cells[a].flags & NO_VALUE))
			adjoints[b] += adjoint * cells[a].value;
	} else if (op->code == OP_SUBTRACT) {
		adjoints[a] += adjoint;
		adjoints[b] -= adjoint;
	} else if (op->code != OP_LESS) {
		adjoints[op->operand[chosen_operand(op, &cells[a], &cells[b])]] += adjoint;
	}
}

void model_eval_input_gradient(struct model_eval *eval, int node, double *gradient)
{
	const struct node_program *code = &eval->model->program->nodes[node];
	const struct model_list inputs = eval->model->nodes[node].inputs;
	const struct op *ops = eval->model->program->ops;
	const struct cell *cells = eval->cells;
	double *adjoints = eval->adjoints;

	for (int i = 0; i < inputs.nr; i++)
		gradient[inputs.at[i]] = 0;
	adjoints[code->result] = code->scale;
	for (const int *at = code->ops.at + code->ops.nr; at != code->ops.at;) {
		size_t index = *--at;
		double adjoint = adjoints[index];

		adjoints[index] = 0;
		if (adjoint == 0 || cells[index].flags & NO_VALUE)
			continue;
		if (ops[index].code == OP_EVENT)
			gradient[ops[index].event] += adjoint;
		else
			pass_back(&ops[index], adjoint, cells, adjoints);
	}
}

void model_eval_gradient(struct model_eval *eval, int node, double *gradient)
{
	memset(gradient, 0, eval->model->nr_events * sizeof(*gradient));
	model_eval_input_gradient(eval, node, gradient);
}

/*
 * A result's marks are two sets of marked events, each event as the bit of its index modulo 32. The
 * low half has those with a path to the result on which no slope is zero. The high half has those
 * with several, which could cancel each other.
 */
#define HALF 32

static uint64_t joined(uint64_t a, uint64_t b)
{
	return a | b | (a & b) << HALF;
}

static uint64_t times(uint64_t marks, const struct cell *factor)
{
	return factor->flags & NO_VALUE || factor->value == 0 ? 0 : marks;
}

/* It follows pass_back(). */
static uint64_t marks_of(const struct op *op, const struct cell *cells, const uint64_t *marks)
{
	size_t a = op->operand[0], b = op->operand[1];
	uint64_t left = marks[a], right = marks[b];

	if (op->code == OP_NODE)
		return left;
	if (op->code == OP_ADD || op->code == OP_SUBTRACT)
		return joined(left, right);
	if (op->code == OP_DIVIDE)
		return right ? joined(left, times(right, &cells[a])) : left;
	if (op->code == OP_MULTIPLY)
		return left | right ? joined(times(left, &cells[b]), times(right, &cells[a])) : 0;
	if (op->code == OP_LESS || !op->nr_operands)
		return 0;
	return marks[op->operand[chosen_operand(op, &cells[a], &cells[b])]];
}

void model_eval_mark(struct model_eval *eval, const bool *marked)
{
	const struct model_program *program = eval->model->program;
	uint64_t *marks = eval->marks ?: xcalloc(program->nr_ops, sizeof(*marks));
	const uint16_t *at = eval->agenda.ops, *end = at + eval->agenda.nr_ops;
	const struct cell *cells = eval->cells;
	const struct op *ops = program->ops;

	eval->marks = marks;
	for (; at < end; at++) {
		const struct op *op = &ops[*at];

		if (cells[*at].flags & NO_VALUE)
			marks[*at] = 0;
		else if (op->code == OP_EVENT)
			marks[*at] = (uint32_t)marked[op->event] << (op->event & (HALF - 1));
		else
			marks[*at] = marks_of(op, cells, marks);
	}
}

bool model_eval_rests_on_marked(const struct model_eval *eval, int node)
{
	uint64_t marks = eval->marks[eval->model->program->nodes[node].result];

	return (uint32_t)(marks & ~(marks >> HALF));
}
