/* SPDX-License-Identifier: GPL-2.0 */
/* One way to read a table: a model, or a hybrid's two, with or without SMT. */
#ifndef SOURCE_PERFSTAT_CANDIDATE_H
#define SOURCE_PERFSTAT_CANDIDATE_H

#include "source/perfstat/totals.h"
#include "source/source.h"
#include "topdown/tree/tree.h"

#define SMALL_CORE_SUFFIX "-E"

/* What a reading can be held against. */
enum clue {
	CLUE_SUM,     /* level 1 is all of the slots */
	CLUE_FIGURES, /* perf, which knew the CPU, printed level 1 beside the counts */
	NR_CLUES,
};

struct model_fit {
	const char *name;
	unsigned int flags;			 /* those that the model took up */
	int score;				 /* how many of the table's names it uses */
	struct model *models[READING_MAX_PARTS]; /* the big core's first; NULL without events */
	struct event_map *maps[READING_MAX_PARTS];
	/* Once it is evaluated: */
	struct rows wholes[READING_MAX_PARTS];
	int nr_values; /* those that are withheld included */
	bool implausible;
	double off[NR_CLUES]; /* in points; NaN if the clue does not apply */
};

/* Fails if the model does not exist, or has no small core for the events of one. */
int candidate_init(struct model_fit *candidate, const char *name, unsigned int flags,
		   const struct stat_table *table, const struct stat_window *window,
		   struct error *err);
/* With models that have no formulas, for the table's figures. */
int candidate_init_printed(struct model_fit *candidate, const struct stat_table *table,
			   const struct stat_window *window, struct error *err);
void candidate_free(struct model_fit *candidate);

/* Whether @a uses every name of the table that @b does. */
bool candidate_covers(const struct model_fit *a, const struct model_fit *b, size_t nr_names);

void candidate_evaluate(struct model_fit *candidate, const struct stat_table *table,
			const struct stat_window *window);

/* A node to which two evaluated candidates give different values, or NULL. */
const char *candidates_differ(const struct model_fit *a, const struct model_fit *b);

/* Fills @reading, which starts zeroed. */
void candidate_take(struct model_fit *candidate, const struct stat_table *table,
		    const struct stat_window *window, struct reading *reading);

#endif
