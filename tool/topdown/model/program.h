/* SPDX-License-Identifier: GPL-2.0 */
/* All of a model's formulas as one list of operations. Private to the model stage. */
#ifndef TOPDOWN_MODEL_PROGRAM_H
#define TOPDOWN_MODEL_PROGRAM_H

#include "topdown/model/data_files.h"

enum __attribute__((packed)) op_code {
	OP_NUMBER,
	OP_LATENCY, /* a number that model_set_latency() can change, so never folded */
	OP_EVENT,
	OP_TSC_HZ,
	OP_SECONDS,
	OP_NR_CPUS,
	OP_NODE, /* its operand, as a node's value: where one formula ends and another begins */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_LESS,
	OP_MIN,
	OP_MAX,
	OP_AT_LEAST,
	OP_AT_MOST,
	OP_IF_MISSING,
	OP_IF_UNDEFINED,
	OP_IF,
	OP_SIMPLIFIED, /* its operand, marked as simplified */
};

#define OP_MAX_OPERANDS 3
#define PROGRAM_MAX_OPS UINT16_MAX

struct op {
	enum op_code code;
	uint8_t nr_operands;
	uint16_t operand[OP_MAX_OPERANDS]; /* earlier operations; 0 where there is none */
	union {
		int64_t event;
		double number;
	};
};

/* What the evaluator needs to know about a node. */
struct node_program {
	int result;
	struct model_list ops; /* from its events to its result, each after its operands */
	double scale;
	int partner; /* the node whose full threshold joins its own, or MODEL_NONE */
	bool either; /* joins it by "or", not "and" */
};

struct model_program {
	struct model_data data;
	struct op *ops;
	int nr_ops;
	int slots_op; /* the result of the term "slots"; MODEL_NONE if no node uses one */
	struct model_event *events; /* while compiling, those of folded branches too */
	int nr_events;
	struct node_program *nodes;
	struct model_affinity *affinities;
	void **owned; /* whatever else model_put() frees */
	int nr_owned;
	struct model_eval *spare;

	/* A model from the image has no data, and its operations are read-only. */
	const uint8_t *events_by_name; /* NULL for any other */
	unsigned int asked_flags;
	struct model *twin; /* the same from its text, once something needs that */

	int extra_references; /* beyond the first; only the main thread takes and drops them */
};

/* formula.c: compiles @symbol's formula, once, and returns its last operation, or -1. */
int formula_compile(struct model *model, struct model_symbol *symbol, struct error *err);
/* Encodes an event by its exact name, with any modifiers. */
int formula_event(struct model *model, const char *name, struct model_event *event,
		  struct error *err);

/* link.c: drops what no node uses; then lists each node's operations, events and affinities. */
int program_link(struct model *model, struct model_node *nodes, struct error *err);

/* eval.c: frees it, or NULL, for good. */
void eval_destroy(struct model_eval *eval);

/* Hands @memory to the model, and returns it. */
void *program_keep(struct model_program *program, void *memory);
/* A list that the model owns, copied from @at. */
struct model_list program_list(struct model_program *program, const int *at, int nr);

#endif
