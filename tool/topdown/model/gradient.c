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

/* Two paths from one event could cancel each other. */
static struct marks joined(struct marks a, struct marks b)
{
	return (struct marks){ a.beneath | b.beneath,
			       (a.certain & ~b.beneath) | (b.certain & ~a.beneath) };
}

static struct marks times(struct marks marks, const struct cell *factor)
{
	return factor->flags & NO_VALUE || factor->value == 0 ? (struct marks){ 0 } : marks;
}

/* It follows pass_back(). */
static struct marks marks_of(const struct op *op, const struct cell *cells,
			     const struct marks *marks)
{
	size_t a = op->operand[0], b = op->operand[1];

	if (op->code == OP_ADD || op->code == OP_SUBTRACT)
		return joined(marks[a], marks[b]);
	if (op->code == OP_DIVIDE)
		return joined(marks[a], times(marks[b], &cells[a]));
	if (op->code == OP_MULTIPLY)
		return joined(times(marks[a], &cells[b]), times(marks[b], &cells[a]));
	if (op->code == OP_LESS || !op->nr_operands)
		return (struct marks){ 0 };
	return marks[op->operand[chosen_operand(op, &cells[a], &cells[b])]];
}

void model_eval_mark(struct model_eval *eval, const bool *marked)
{
	const struct model_program *program = eval->model->program;
	struct marks *marks = eval->marks ?: xcalloc(program->nr_ops, sizeof(*marks));
	const struct cell *cells = eval->cells;
	const struct op *ops = program->ops;

	eval->marks = marks;
	for (const uint16_t *at = eval->agenda.ops, *end = at + eval->agenda.nr_ops; at < end;
	     at++) {
		size_t index = *at;
		const struct op *op = &ops[index];

		if (cells[index].flags & NO_VALUE)
			marks[index] = (struct marks){ 0 };
		else if (op->code == OP_EVENT)
			marks[index].beneath = marks[index].certain = (uint64_t)marked[op->event]
								      << (op->event & 63);
		else
			marks[index] = marks_of(op, cells, marks);
	}
}

bool model_eval_rests_on_marked(const struct model_eval *eval, int node)
{
	return eval->marks[eval->model->program->nodes[node].result].certain;
}
