// SPDX-License-Identifier: GPL-2.0
/* Runs a model's operations, for the nodes' values and thresholds. */
#include "topdown/model/eval.h"

#include <math.h>
#include <stdlib.h>

#include "topdown/model/printed.h"
#include "util/alloc.h"

/* Less than this is rounding, or Intel's floor of 0.0001 under a true zero. */
#define CLAMP_TOLERANCE 2e-4

/* The model keeps the last one that was freed, whose agenda mostly serves the next report too. */
struct model_eval *model_eval_new(const struct model *model)
{
	struct model_program *program = model->program;
	struct model_eval *eval = __atomic_exchange_n(&program->spare, NULL, __ATOMIC_ACQ_REL);

	if (eval)
		return eval;
	eval = xcalloc(1, sizeof(*eval));
	eval->model = model;
	eval->cells = xcalloc(program->nr_ops, sizeof(*eval->cells));
	eval->adjoints = xcalloc(program->nr_ops, sizeof(*eval->adjoints));
	eval->values = xcalloc(model->nr_values, sizeof(*eval->values));
	eval->agenda.ops = xcalloc(program->nr_ops, sizeof(*eval->agenda.ops));
	eval->agenda.nodes = xcalloc(model->nr_values, sizeof(*eval->agenda.nodes));
	return eval;
}

void eval_destroy(struct model_eval *eval)
{
	if (!eval)
		return;
	free(eval->agenda.nodes);
	free(eval->agenda.ops);
	free(eval->marks);
	free(eval->values);
	free(eval->adjoints);
	free(eval->cells);
	free(eval);
}

void model_eval_free(struct model_eval *eval)
{
	if (eval)
		eval_destroy(
			__atomic_exchange_n(&eval->model->program->spare, eval, __ATOMIC_ACQ_REL));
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

__attribute__((noinline)) static struct cell step(const struct model_eval *eval,
						  const struct op *op, const double *totals,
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

/*
 * The result of most operations, without step()'s care for flags. Where that would have more to
 * say, this gives zero or no finite number.
 */
static double plain_result(const struct op *op, const struct cell *cells, const double *totals)
{
	const struct cell *a = &cells[op->operand[0]], *b = &cells[op->operand[1]];

	if (op->code == OP_EVENT)
		return totals[op->event];
	if (op->code == OP_NODE)
		return a->flags ? 0 : a->value;
	if (a->flags | b->flags)
		return 0;
	if (op->code == OP_ADD)
		return a->value + b->value;
	if (op->code == OP_DIVIDE)
		return a->value / b->value;
	if (op->code == OP_MULTIPLY)
		return a->value * b->value;
	return op->code == OP_SUBTRACT ? a->value - b->value : 0;
}

static void run_agenda(struct model_eval *eval, int nr, const double *totals,
		       const struct model_constants *constants)
{
	const struct op *ops = eval->model->program->ops;
	struct cell *cells = eval->cells;

	for (const uint16_t *at = eval->agenda.ops, *end = at + nr; at < end; at++) {
		size_t index = *at;
		double value = plain_result(&ops[index], cells, totals);

		if (isnormal(value))
			cells[index] = (struct cell){ value, 0, MODEL_NONE };
		else
			cells[index] = step(eval, &ops[index], totals, constants);
	}
}

static inline struct model_value node_value(const struct model_eval *eval, int node)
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
static enum model_verdict join(bool either, enum model_verdict own, enum model_verdict other)
{
	enum model_verdict decisive = either ? MODEL_OVER : MODEL_UNDER;

	return own != decisive && (other == decisive || other == MODEL_UNKNOWN) ? other : own;
}

static enum model_verdict full_threshold(const struct model_eval *eval, int node)
{
	const struct node_program *code = &eval->model->program->nodes[node];
	enum model_verdict own = eval->values[node].over_own;

	return code->partner < 0 ? own :
				   join(code->either, own, full_threshold(eval, code->partner));
}

/* A partner is mostly the parent, which has been judged already. */
static void judge_thresholds(struct model_eval *eval)
{
	const struct node_program *code = eval->model->program->nodes;
	struct model_value *values = eval->values;

	for (int node = 0, nr = eval->model->nr_values; node < nr; node++, code++) {
		enum model_verdict own = values[node].over_own;

		if (code->partner < 0)
			values[node].over = own;
		else if (code->partner < node)
			values[node].over = join(code->either, own, values[code->partner].over);
		else
			values[node].over = full_threshold(eval, node);
	}
}

static void run_all(struct model_eval *eval, const double *totals,
		    const struct model_constants *constants)
{
	const struct model *model = eval->model;

	for (int i = 0; i < model->program->nr_ops; i++)
		eval->cells[i] = step(eval, &model->program->ops[i], totals, constants);
	for (int node = 0; node < model->nr_values; node++)
		eval->values[node] = node_value(eval, node);
	judge_thresholds(eval);
}

/* Runs everything if the agenda will not do, and returns whether it did. */
static bool warm_up(struct model_eval *eval, const double *totals,
		    const struct model_constants *constants)
{
	bool covers = agenda_covers(eval, totals);

	if (covers && eval->is_warm)
		return false;
	run_all(eval, totals, constants);
	if (!covers)
		agenda_make(eval);
	eval->is_warm = true;
	return true;
}

const struct model_value *model_eval_run(struct model_eval *eval, const double *totals,
					 const struct model_constants *constants)
{
	const struct agenda *agenda = &eval->agenda;

	if (warm_up(eval, totals, constants))
		return eval->values;
	run_agenda(eval, agenda->nr_ops, totals, constants);
	for (int i = 0; i < agenda->nr_nodes; i++)
		eval->values[agenda->nodes[i]] = node_value(eval, agenda->nodes[i]);
	judge_thresholds(eval);
	return eval->values;
}

const struct model_value *model_eval_level_1(struct model_eval *eval, const double *totals,
					     const struct model_constants *constants)
{
	const struct model_list *roots = &eval->model->roots;

	if (warm_up(eval, totals, constants))
		return eval->values;
	run_agenda(eval, eval->agenda.nr_level_1, totals, constants);
	for (int i = 0; i < roots->nr; i++)
		eval->values[roots->at[i]] = node_value(eval, roots->at[i]);
	return eval->values;
}

double model_slots(const struct model *model, const double *totals)
{
	struct model_eval *eval;
	double slots;

	if (model->program->slots_op == MODEL_NONE)
		return model->width * totals[model->cycles];
	eval = model_eval_new(model);
	run_all(eval, totals, &(struct model_constants){ NAN, NAN, NAN });
	slots = eval->cells[model->program->slots_op].value;
	eval->is_warm = false;
	model_eval_free(eval);
	return slots;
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
	judge_thresholds(eval);
	eval->is_warm = false;
}
