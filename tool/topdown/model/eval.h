/* SPDX-License-Identifier: GPL-2.0 */
/* The evaluator's working memory. Private to the model stage. */
#ifndef TOPDOWN_MODEL_EVAL_H
#define TOPDOWN_MODEL_EVAL_H

#include "topdown/model/program.h"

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

/* What an event's totals have been, over all runs so far. */
enum {
	SEEN_COUNTED = 1 << 0,
	SEEN_MISSING = 1 << 1,
};

/*
 * A plan counts few of a model's events, so most results are the same row after row. These are the
 * others, for as long as no event's total is unlike all that it had before.
 */
struct agenda {
	uint8_t seen[MODEL_MAX_EVENTS];
	uint16_t *ops; /* each after its operands; those of level 1 come first */
	int nr_ops, nr_level_1;
	uint16_t *nodes;
	int nr_nodes;
};

struct model_eval {
	const struct model *model;
	struct cell *cells;
	double *adjoints; /* between calls, zero for every operation that rests on an event */
	uint64_t *marks;  /* by operation, see gradient.c; NULL until events are marked */
	struct model_value *values;
	struct agenda agenda;
	bool is_warm; /* the cells and values that the agenda leaves out are right */
};

/* agenda.c: notes which of @totals are missing. Returns whether the agenda holds for them. */
bool agenda_covers(struct model_eval *eval, const double *totals);
/* Makes a new one, after a run of all operations. */
void agenda_make(struct model_eval *eval);

#endif
