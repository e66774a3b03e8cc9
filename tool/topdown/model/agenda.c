// SPDX-License-Identifier: GPL-2.0
/* Finds the operations whose results can differ from one run to the next. */
#include <string.h>

#include "topdown/model/eval.h"
#include "util/alloc.h"

enum {
	FIXED = 1 << 0, /* its cell is the same at every run */
	NEVER_MISSING = 1 << 1,
	WANTED = 1 << 2,
	WANTED_AT_LEVEL_1 = 1 << 3,
};

/* isfinite(), without leaving the integer registers. */
static uint8_t how_seen(const double *total)
{
	uint64_t bits;

	memcpy(&bits, total, sizeof(bits));
	return bits << 1 < 0x7ffULL << 53 ? SEEN_COUNTED : SEEN_MISSING;
}

bool agenda_covers(struct model_eval *eval, const double *totals)
{
	size_t nr_events = eval->model->nr_events, e = 0;
	uint8_t *seen = eval->agenda.seen;

	while (e < nr_events && seen[e] & how_seen(&totals[e]))
		e++;
	for (size_t rest = e; rest < nr_events; rest++)
		seen[rest] |= how_seen(&totals[rest]);
	return e == nr_events;
}

static int traits_of_input(const struct agenda *agenda, const struct op *op)
{
	if (op->code == OP_NUMBER)
		return FIXED | NEVER_MISSING;
	if (op->code != OP_EVENT)
		return 0;
	if (agenda->seen[op->event] == SEEN_MISSING)
		return FIXED;
	return agenda->seen[op->event] == SEEN_COUNTED ? NEVER_MISSING : 0;
}

static bool always_lacks_an_event(const struct cell *cell, int traits)
{
	return traits & FIXED && cell->flags & MISSING && cell->missing_event >= 0;
}

static int traits_of(const struct model_eval *eval, const struct op *op, const uint8_t *traits)
{
	int a = op->operand[0], b = op->operand[1];

	if (!op->nr_operands)
		return traits_of_input(&eval->agenda, op);
	if (op->nr_operands == 1)
		return traits[a];
	if (op->code == OP_IF)
		return traits[a] & traits[b] & traits[op->operand[2]];
	if (op->code == OP_IF_MISSING || op->code == OP_IF_UNDEFINED)
		return traits[a] & traits[b];
	/* Arithmetic yields the first of its operands that lacks an event. */
	if (always_lacks_an_event(&eval->cells[a], traits[a]) ||
	    (traits[a] & NEVER_MISSING && always_lacks_an_event(&eval->cells[b], traits[b])))
		return FIXED;
	return traits[a] & traits[b];
}

static void list_nodes(struct model_eval *eval, uint8_t *traits)
{
	const struct model *model = eval->model;
	struct agenda *agenda = &eval->agenda;

	agenda->nr_nodes = 0;
	for (int node = 0; node < model->nr_values; node++) {
		int result = model->program->nodes[node].result;

		if (traits[result] & FIXED)
			continue;
		traits[result] |= model->nodes[node].level == 1 ? WANTED_AT_LEVEL_1 : WANTED;
		agenda->nodes[agenda->nr_nodes++] = node;
	}
}

static void want_operands(const struct model_program *program, uint8_t *traits)
{
	for (int i = program->nr_ops - 1; i >= 0; i--) {
		const struct op *op = &program->ops[i];
		int wanted = traits[i] & (WANTED | WANTED_AT_LEVEL_1);

		for (int k = 0; wanted && k < op->nr_operands; k++)
			if (!(traits[op->operand[k]] & FIXED))
				traits[op->operand[k]] |= wanted;
	}
}

void agenda_make(struct model_eval *eval)
{
	const struct model_program *program = eval->model->program;
	AUTO_FREE uint8_t *traits = xcalloc(program->nr_ops, sizeof(*traits));
	struct agenda *agenda = &eval->agenda;
	int nr_ops = program->nr_ops, nr = 0;

	for (int i = 0; i < nr_ops; i++)
		traits[i] = traits_of(eval, &program->ops[i], traits);
	list_nodes(eval, traits);
	want_operands(program, traits);
	for (int i = 0; i < nr_ops; i++)
		if (traits[i] & WANTED_AT_LEVEL_1)
			agenda->ops[nr++] = i;
	agenda->nr_level_1 = nr;
	for (int i = 0; i < nr_ops; i++)
		if ((traits[i] & (WANTED | WANTED_AT_LEVEL_1)) == WANTED)
			agenda->ops[nr++] = i;
	agenda->nr_ops = nr;
}
