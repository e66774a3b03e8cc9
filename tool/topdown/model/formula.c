// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles formulas into operations, by recursive descent. Each name is compiled once, and
 * what is constant, such as if(smt, ...), is folded. Functions return an operation or -1.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "topdown/model/program.h"
#include "util/alloc.h"

#define MAX_DEPTH 100

struct parser {
	struct model *model;
	struct model_symbol *symbol; /* whose formula this is */
	const char *at;
	int depth;
	struct error *err;
};

static int parse_expression(struct parser *parser);
static int compile(struct model *model, struct model_symbol *symbol, int depth, struct error *err);

static int emit(struct model *model, struct op op)
{
	struct model_program *program = model->program;

	*APPEND(program->ops, program->nr_ops) = op;
	return program->nr_ops - 1;
}

static int emit_number(struct model *model, double number)
{
	return emit(model, (struct op){ .code = OP_NUMBER, .number = number });
}

/* NaN unless the operation can be done now. */
static double fold(enum op_code code, const struct op *a, const struct op *b)
{
	if (a->code != OP_NUMBER || b->code != OP_NUMBER)
		return NAN;
	switch (code) {
	case OP_ADD:
		return a->number + b->number;
	case OP_SUBTRACT:
		return a->number - b->number;
	case OP_MULTIPLY:
		return a->number * b->number;
	case OP_DIVIDE:
		return b->number != 0 ? a->number / b->number : NAN;
	case OP_LESS:
		return a->number < b->number;
	default:
		return NAN;
	}
}

static int emit_binary(struct model *model, enum op_code code, int a, int b)
{
	double folded;

	if (a < 0 || b < 0)
		return -1;
	folded = fold(code, &model->program->ops[a], &model->program->ops[b]);
	if (isfinite(folded))
		return emit_number(model, folded);
	return emit(model, (struct op){ .code = code, .nr_operands = 2, .operand = { a, b } });
}

static int expected(struct parser *parser, const char *what)
{
	return fail(parser->err, 0, "in %s, %s is expected at '%.30s'", parser->symbol->name, what,
		    parser->at);
}

static bool accept_mark(struct parser *parser, char mark)
{
	while (*parser->at == ' ')
		parser->at++;
	if (*parser->at != mark)
		return false;
	parser->at++;
	return true;
}

/* The symbol for @name up to its modifiers, which *@modifiers then points at. */
static struct model_symbol *find_base(struct model *model, const char *name, const char **modifiers)
{
	char base[DATA_MAX_WORD];

	*modifiers = strchrnul(name, ':');
	if (!**modifiers)
		return data_find(&model->program->data, name);
	snprintf(base, sizeof(base), "%.*s", (int)(*modifiers - name), name);
	return data_find(&model->program->data, base);
}

int formula_event(struct model *model, const char *name, struct model_event *event,
		  struct error *err)
{
	const char *modifiers;
	const struct model_symbol *symbol = find_base(model, name, &modifiers);

	if (!symbol || !symbol->encoding)
		return fail(err, 0, "%s is neither a formula nor an event", name);
	if (event_encode(event, symbol, modifiers, model->nr_counters, err))
		return -1;
	event->name = *modifiers ? program_keep(model->program, xstrdup(name)) : symbol->name;
	return 0;
}

static int emit_event(struct parser *parser, const char *name)
{
	struct model_program *program = parser->model->program;
	struct model_event event;
	int index;

	if (formula_event(parser->model, name, &event, parser->err))
		return -1;
	index = event_find(program->events, program->nr_events, &event);
	if (index == program->nr_events)
		*APPEND(program->events, program->nr_events) = event;
	return emit(parser->model, (struct op){ .code = OP_EVENT, .event = index });
}

static int emit_latency(struct parser *parser, struct model_symbol *symbol)
{
	struct op op = { .code = OP_LATENCY };
	char *end;

	op.number = data_number(symbol->latency, &end);
	if (end == symbol->latency || *end || !isfinite(op.number))
		return fail(parser->err, 0, "the latency of %s is not a number", symbol->name);
	if (symbol->latency_op < 0)
		symbol->latency_op = emit(parser->model, op);
	return symbol->latency_op;
}

static int emit_name(struct parser *parser, const char *name)
{
	struct model *model = parser->model;
	const char *modifiers;
	struct model_symbol *symbol = find_base(model, name, &modifiers);

	if (symbol && symbol->formula && !*modifiers)
		return compile(model, symbol, parser->depth, parser->err);
	if (symbol && symbol->latency && !strcmp(modifiers, ":R"))
		return emit_latency(parser, symbol);
	if (symbol && !*modifiers) {
		if (symbol->op < 0)
			symbol->op = emit_event(parser, name);
		return symbol->op;
	}
	if (!strcmp(name, "smt"))
		return emit_number(model, model->smt);
	if (!strcmp(name, "per_task"))
		return emit_number(model, !!(model->flags & MODEL_PER_TASK));
	if (!strcmp(name, "tsc_hz"))
		return emit(model, (struct op){ .code = OP_TSC_HZ });
	if (!strcmp(name, "seconds"))
		return emit(model, (struct op){ .code = OP_SECONDS });
	if (!strcmp(name, "nr_cpus"))
		return emit(model, (struct op){ .code = OP_NR_CPUS });
	return emit_event(parser, name);
}

static int parse_operands(struct parser *parser, struct op op)
{
	const struct op *condition;

	for (int i = 0; i < op.nr_operands; i++) {
		bool last = i == op.nr_operands - 1;
		int operand = parse_expression(parser);

		if (operand < 0)
			return -1;
		op.operand[i] = operand;
		if (!accept_mark(parser, last ? ')' : ','))
			return expected(parser, last ? "')'" : "','");
	}
	condition = &parser->model->program->ops[op.operand[0]];
	if (op.code == OP_IF && condition->code == OP_NUMBER)
		return op.operand[condition->number != 0 ? 1 : 2];
	return emit(parser->model, op);
}

static int parse_call(struct parser *parser, const char *name)
{
	static const struct {
		const char *name;
		struct op op;
	} functions[] = {
		{ "min", { .code = OP_MIN, .nr_operands = 2 } },
		{ "max", { .code = OP_MAX, .nr_operands = 2 } },
		{ "at_least", { .code = OP_AT_LEAST, .nr_operands = 2 } },
		{ "at_most", { .code = OP_AT_MOST, .nr_operands = 2 } },
		{ "if_missing", { .code = OP_IF_MISSING, .nr_operands = 2 } },
		{ "if_undefined", { .code = OP_IF_UNDEFINED, .nr_operands = 2 } },
		{ "if", { .code = OP_IF, .nr_operands = 3 } },
		{ "simplified", { .code = OP_SIMPLIFIED, .nr_operands = 1 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(name, functions[i].name))
			return parse_operands(parser, functions[i].op);
	return fail(parser->err, 0, "in %s, %s is not a function", parser->symbol->name, name);
}

static int parse_number(struct parser *parser)
{
	char *end;
	double number = data_number(parser->at, &end);

	if (!isfinite(number))
		return expected(parser, "a smaller number");
	parser->at = end;
	return emit_number(parser->model, number);
}

static int parse_factor(struct parser *parser)
{
	char name[DATA_MAX_WORD];
	size_t length;
	int op;

	if (accept_mark(parser, '(')) {
		op = parse_expression(parser);
		return op < 0 || accept_mark(parser, ')') ? op : expected(parser, "')'");
	}
	if (isdigit((unsigned char)*parser->at))
		return parse_number(parser);
	length = strcspn(parser->at, MODEL_FORMULA_MARKS);
	if (!length || length >= sizeof(name))
		return expected(parser, "a name or a number");
	memcpy(name, parser->at, length);
	name[length] = '\0';
	parser->at += length;
	return accept_mark(parser, '(') ? parse_call(parser, name) : emit_name(parser, name);
}

static int parse_product(struct parser *parser)
{
	int op = parse_factor(parser);

	while (op >= 0 && (accept_mark(parser, '*') || accept_mark(parser, '/'))) {
		enum op_code code = parser->at[-1] == '*' ? OP_MULTIPLY : OP_DIVIDE;

		op = emit_binary(parser->model, code, op, parse_factor(parser));
	}
	return op;
}

static int parse_sum(struct parser *parser)
{
	int op = parse_product(parser);

	while (op >= 0 && (accept_mark(parser, '+') || accept_mark(parser, '-'))) {
		enum op_code code = parser->at[-1] == '+' ? OP_ADD : OP_SUBTRACT;

		op = emit_binary(parser->model, code, op, parse_product(parser));
	}
	return op;
}

static int parse_expression(struct parser *parser)
{
	int op;

	if (++parser->depth > MAX_DEPTH)
		return fail(parser->err, 0, "%s is nested too deeply", parser->symbol->name);
	op = parse_sum(parser);
	if (op >= 0 && accept_mark(parser, '<'))
		op = emit_binary(parser->model, OP_LESS, op, parse_sum(parser));
	parser->depth--;
	return op;
}

static int compile(struct model *model, struct model_symbol *symbol, int depth, struct error *err)
{
	struct parser parser = { model, symbol, symbol->formula, depth, err };
	int op;

	if (symbol->op >= 0)
		return symbol->op;
	if (symbol->compiling)
		return fail(err, 0, "%s is defined by itself", symbol->name);
	symbol->compiling = true;
	op = parse_expression(&parser);
	if (op < 0)
		return -1;
	if (*parser.at)
		return expected(&parser, "an operator");
	if (symbol->shape)
		op = emit(model,
			  (struct op){ .code = OP_NODE, .nr_operands = 1, .operand = { op } });
	if (model->program->nr_ops > PROGRAM_MAX_OPS)
		return fail(err, 0, "it has more than %d operations", PROGRAM_MAX_OPS);
	symbol->op = op;
	return op;
}

int formula_compile(struct model *model, struct model_symbol *symbol, struct error *err)
{
	return compile(model, symbol, 0, err);
}
