// SPDX-License-Identifier: GPL-2.0
/* Runs a model's operations forwards for the values, and backwards for their gradients. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/printed.h"
#include "topdown/model/program.h"
#include "util/alloc.h"

/* Less than this is rounding, or Intel's floor of 0.0001 under a true zero. */
#define CLAMP_TOLERANCE 2e-4

enum {
	MISSING = 1 << 0,
	UNDEFINED = 1 << 1,
	CLAMPED = 1 << 2,
	SIMPLIFIED = 1 << 3,
	NO_VALUE = MISSING | UNDEFINED,
};

/* The result of one operation. */
struct cell {
	double value;
	int flags;
	int missing_event;
};

struct model_eval {
	const struct model *model;
	struct cell *cells;
	double *adjoints; /* all zero between calls */
	struct model_value *values;
};

struct model_eval *model_eval_new(const struct model *model)
{
	struct model_eval *eval = xcalloc(1, sizeof(*eval));

	eval->model = model;
	eval->cells = xcalloc(model->program->nr_ops, sizeof(*eval->cells));
	eval->adjoints = xcalloc(model->program->nr_ops, sizeof(*eval->adjoints));
	eval->values = xcalloc(model->nr_values, sizeof(*eval->values));
	return eval;
}

void model_eval_free(struct model_eval *eval)
{
	if (!eval)
		return;
	free(eval->values);
	free(eval->adjoints);
	free(eval->cells);
	free(eval);
}

static struct cell input(double value, int event)
{
	if (!isfinite(value))
		return (struct cell){ NAN, MISSING, event };
	return (struct cell){ value, 0, MODEL_NONE };
}

static bool is_zero(const struct cell *cell)
{
	return !(cell->flags & NO_VALUE) && cell->value == 0;
}

static struct cell marked(struct cell cell, int flag)
{
	cell.flags |= flag;
	return cell;
}

static struct cell clamp(const struct cell *free, const struct cell *bound, double excess)
{
	if (excess <= 0)
		return *free;
	return marked(*bound,
		      (free->flags & SIMPLIFIED) | (excess > CLAMP_TOLERANCE ? CLAMPED : 0));
}

static struct cell without_value(const struct cell *a, const struct cell *b)
{
	if (a->flags & MISSING && (a->missing_event >= 0 || !(b->flags & MISSING)))
		return *a;
	return b->flags & MISSING ? *b : (struct cell){ NAN, UNDEFINED, MODEL_NONE };
}

static struct cell binary(enum op_code code, const struct cell *a, const struct cell *b)
{
	int flags = a->flags | b->flags;
	double value;

	/* A zero decides alone, so the other side's doubts do not pass on. */
	if (code == OP_MULTIPLY && !(flags & MISSING) && (is_zero(a) || is_zero(b)))
		return is_zero(a) && (!is_zero(b) || !a->flags) ? *a : *b;
	if (flags & NO_VALUE)
		return without_value(a, b);
	switch (code) {
	case OP_ADD:
		value = a->value + b->value;
		break;
	case OP_SUBTRACT:
		value = a->value - b->value;
		break;
	case OP_MULTIPLY:
		value = a->value * b->value;
		break;
	case OP_DIVIDE:
		value = b->value != 0 ? a->value / b->value : NAN;
		break;
	case OP_LESS:
		value = a->value < b->value;
		break;
	case OP_MIN:
		return a->value <= b->value ? *a : *b;
	case OP_MAX:
		return a->value >= b->value ? *a : *b;
	case OP_AT_LEAST:
		return clamp(a, b, b->value - a->value);
	default:
		return clamp(a, b, a->value - b->value);
	}
	return isfinite(value) ? (struct cell){ value, flags, MODEL_NONE } : without_value(a, b);
}

/* An operand as the formula that uses it sees it: another node's clamp is that node's news. */
static struct cell operand(const struct model_eval *eval, const struct op *op, int which)
{
	int index = op->operand[which];
	struct cell cell = eval->cells[index];

	if (eval->model->program->ops[index].code == OP_NODE)
		cell.flags &= ~CLAMPED;
	return cell;
}

static struct cell combine(const struct model_eval *eval, const struct op *op)
{
	struct cell a = operand(eval, op, 0);
	struct cell b = operand(eval, op, 1);

	switch (op->code) {
	case OP_IF_MISSING:
		return a.flags & MISSING && !(b.flags & MISSING) ? marked(b, SIMPLIFIED) : a;
	case OP_IF_UNDEFINED:
		return a.flags & UNDEFINED ? marked(b, SIMPLIFIED) : a;
	case OP_IF:
		if (a.flags & NO_VALUE)
			return a;
		return a.value != 0 ? b : operand(eval, op, 2);
	default:
		return binary(op->code, &a, &b);
	}
}

static struct cell step(const struct model_eval *eval, const struct op *op, const double *totals,
			const struct model_constants *constants)
{
	switch (op->code) {
	case OP_NUMBER:
	case OP_LATENCY:
		return input(op->number, MODEL_NONE);
	case OP_EVENT:
		return input(totals[op->event], op->event);
	case OP_TSC_HZ:
		return input(constants->tsc_hz, MODEL_NONE);
	case OP_SECONDS:
		return input(constants->seconds, MODEL_NONE);
	case OP_NR_CPUS:
		return input(constants->nr_cpus, MODEL_NONE);
	case OP_NODE:
		return operand(eval, op, 0);
	case OP_SIMPLIFIED:
		return marked(operand(eval, op, 0), SIMPLIFIED);
	default:
		return combine(eval, op);
	}
}

static struct model_value node_value(const struct model_eval *eval, int node)
{
	const struct node_program *code = &eval->model->program->nodes[node];
	const struct cell *cell = &eval->cells[code->result];
	double threshold = eval->model->nodes[node].threshold;
	struct model_value value = {
		.value = cell->value * code->scale + 0.0, /* never -0 */
		.missing_event = cell->missing_event,
		.clamped = cell->flags & CLAMPED,
		.simplified = cell->flags & SIMPLIFIED,
	};

	if (cell->flags & NO_VALUE) {
		value.state = cell->flags & MISSING ? MODEL_MISSING : MODEL_UNDEFINED;
		value.over_own = isnan(threshold) ? MODEL_UNDER : MODEL_UNKNOWN;
	} else {
		value.over_own = value.value > threshold ? MODEL_OVER : MODEL_UNDER;
	}
	return value;
}

/* In three-valued logic: one side alone can decide, whatever the other lacks. */
static enum model_verdict full_threshold(const struct model_eval *eval, int node)
{
	const struct node_program *code = &eval->model->program->nodes[node];
	enum model_verdict decisive = code->either ? MODEL_OVER : MODEL_UNDER;
	enum model_verdict own = eval->values[node].over_own;
	enum model_verdict other;

	if (code->partner < 0 || own == decisive)
		return own;
	other = full_threshold(eval, code->partner);
	return other == decisive || other == MODEL_UNKNOWN ? other : own;
}

const struct model_value *model_eval_run(struct model_eval *eval, const double *totals,
					 const struct model_constants *constants)
{
	const struct model *model = eval->model;

	for (int i = 0; i < model->program->nr_ops; i++)
		eval->cells[i] = step(eval, &model->program->ops[i], totals, constants);
	for (int node = 0; node < model->nr_values; node++)
		eval->values[node] = node_value(eval, node);
	for (int node = 0; node < model->nr_values; node++)
		eval->values[node].over = full_threshold(eval, node);
	return eval->values;
}

void model_eval_replace(struct model_eval *eval, const double *values)
{
	const struct model *model = eval->model;

	for (int node = 0; node < model->nr_values; node++) {
		bool over = values[node] > model->nodes[node].threshold;

		if (!isnan(values[node]))
			eval->values[node] =
				(struct model_value){ .value = values[node],
						      .missing_event = MODEL_NONE,
						      .over_own = over ? MODEL_OVER : MODEL_UNDER };
	}
	for (int node = 0; node < model->nr_values; node++)
		eval->values[node].over = full_threshold(eval, node);
}

/* The derivatives of an operation that has a value, by each of its operands. */
static void slopes(const struct model_eval *eval, const struct op *op, double *slope)
{
	const struct cell *a = &eval->cells[op->operand[0]];
	const struct cell *b = &eval->cells[op->operand[1]];

	switch (op->code) {
	case OP_ADD:
	case OP_SUBTRACT:
		slope[0] = 1;
		slope[1] = op->code == OP_ADD ? 1 : -1;
		break;
	case OP_MULTIPLY:
		slope[0] = b->flags & NO_VALUE ? 0 : b->value;
		slope[1] = a->flags & NO_VALUE ? 0 : a->value;
		break;
	case OP_DIVIDE:
		slope[0] = 1 / b->value;
		slope[1] = -a->value / b->value / b->value;
		break;
	case OP_LESS:
		break;
	case OP_MIN:
		slope[a->value > b->value] = 1;
		break;
	case OP_MAX:
		slope[a->value < b->value] = 1;
		break;
	case OP_IF_MISSING:
	case OP_IF_UNDEFINED:
		slope[!!(a->flags & NO_VALUE)] = 1;
		break;
	case OP_IF:
		slope[a->value != 0 ? 1 : 2] = 1;
		break;
	default: /* a node or a mark; or a clamp, which is looked through */
		slope[0] = 1;
	}
}

void model_eval_gradient(struct model_eval *eval, int node, double *gradient)
{
	const struct model_program *program = eval->model->program;
	const struct node_program *code = &program->nodes[node];

	memset(gradient, 0, eval->model->nr_events * sizeof(*gradient));
	eval->adjoints[code->result] = code->scale;
	for (int i = code->ops.nr - 1; i >= 0; i--) {
		int index = code->ops.at[i];
		const struct op *op = &program->ops[index];
		double adjoint = eval->adjoints[index];
		double slope[OP_MAX_OPERANDS] = { 0 };

		eval->adjoints[index] = 0;
		if (adjoint == 0 || eval->cells[index].flags & NO_VALUE)
			continue;
		if (op->code == OP_EVENT)
			gradient[op->event] += adjoint;
		if (op->nr_operands)
			slopes(eval, op, slope);
		for (int k = 0; k < op->nr_operands; k++)
			eval->adjoints[op->operand[k]] += adjoint * slope[k];
	}
}
