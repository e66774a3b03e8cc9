/* SPDX-License-Identifier: GPL-2.0 */
/* A model's data files, read into a table of names. Private to the model stage. */
#ifndef TOPDOWN_MODEL_DATA_FILES_H
#define TOPDOWN_MODEL_DATA_FILES_H

#include "topdown/model/model.h"
#include "util/error.h"

#define DATA_MAX_SYMBOLS 2048
#define DATA_MAX_WORD 128

/* All that the files say about one name. Each text is parsed only when something needs it. */
struct model_symbol {
	const char *name;
	const char *formula;
	const char *fallback; /* takes the place of the formula or event, given the flag @without */
	unsigned int without;
	const char *encoding; /* of an event */
	const char *latency;
	const char *alias; /* the name that this one stands for */
	const char *shape; /* of a node: its unit, threshold and flags */
	const char *locate;
	const char *title, *phrase, *means, *advice;
	const char *deeper; /* goes before the advice, if the model has nodes below this one */
	const char *see;    /* the node whose advice serves for this one */
	const char *traits;
	int level;
	unsigned int only_with; /* MODEL_EXTRAS, MODEL_BOTTLENECKS or 0 */

	/* Set while the model is compiled. */
	int node;
	int op;
	int latency_op;
	bool compiling;
};

struct model_data {
	struct model_symbol *symbols;
	int nr_symbols;
	struct model_symbol **index;   /* a hash table, at most half full */
	struct model_symbol **outline; /* nodes and info metrics, as declared */
	int nr_outline;
	const char **notes;
	int nr_notes;
	int smt_counters;
	bool no_smt;
	char **texts; /* the files' copies, into which every string above points */
	int nr_texts;
};

/* Reads @text and what it includes; the facts about the CPU go straight into @model. */
int data_read(struct model_data *data, struct model *model, const char *text, struct error *err);
void data_free(struct model_data *data);
struct model_symbol *data_find(const struct model_data *data, const char *name);
struct model_symbol *data_find_any_case(const struct model_data *data, const char *name);

/* Copies the next blank-separated word of *@text and steps past it; false at the end. */
bool data_word(const char **text, char word[DATA_MAX_WORD]);
/* strtod(), whatever the locale. */
double data_number(const char *text, char **end);
/* Parses a whole word "N" or "N-M". */
bool data_range(const char *word, unsigned long *first, unsigned long *last);
/* What follows "@key=" in @word, or NULL. */
const char *data_value(const char *word, const char *key);
/* The enum model_vendor that @word names, or -1. */
int data_vendor(const char *word);

/* builtin.c: a data file's text, or NULL. A model goes by its name, without ".model". */
const char *builtin_text(const char *name);
/* A generic model has no tree. It is in no list, and so is never guessed for a file. */
bool builtin_is_generic(const char *name);

/* event.c: fills in @event, but for its index and name, from @symbol and ":c1:e1" or "". */
int event_encode(struct model_event *event, const struct model_symbol *symbol,
		 const char *modifiers, int nr_counters, struct error *err);
/* The index of the first that counts the same as @wanted, or @nr. */
int event_find(const struct model_event *events, int nr, const struct model_event *wanted);

/* load.c: a model from @text, which may include built-in files. @name must outlive it. */
struct model *model_load_text(const char *name, const char *text, unsigned int flags,
			      struct error *err);

/* without.c: puts in the fallbacks that @flags call for, and returns the flags that had one. */
unsigned int without_apply(struct model_data *data, unsigned int flags);

/* unit.c: the enum model_unit that @name names, or -1; and what a fraction is multiplied by. */
int unit_by_name(const char *name);
double unit_scale(enum model_unit unit);

#endif
