/* SPDX-License-Identifier: GPL-2.0 */
/* Call stacks by name, merged into a tree: what a flame graph draws and a folded file holds. */
#ifndef ANALYSIS_PROFILE_STACKS_H
#define ANALYSIS_PROFILE_STACKS_H

#include <stdio.h>

#include "util/error.h"
#include "util/hashmap.h"
#include "util/names.h"

/* A profile has only the second run; a comparison has both. */
enum run_index {
	RUN_BEFORE,
	RUN_AFTER,
	NR_RUNS,
};

struct frame {
	struct frame *parent; /* with the name, the key */
	const char *name;
	struct frame *child, *sibling; /* by name, after stacks_finish() */
	bool kernel;
	int depth; /* the root's is 0 */
	double self[NR_RUNS], total[NR_RUNS];
};

struct stacks {
	struct hashmap frames;
	struct frame root;
	int depth;
};

struct stacks *stacks_new(size_t memory);
void stacks_free(struct stacks *stacks);

/* The frame called @name, a pooled string, on top of @parent. NULL if there is no more room. */
struct frame *stacks_enter(struct stacks *stacks, struct frame *parent, const char *name);
void stacks_add(struct frame *frame, enum run_index run, double weight);
/* Once, after the last addition. */
void stacks_finish(struct stacks *stacks);

/* The frame after @frame in pre-order, or NULL. Unless @descend, its children are passed over. */
const struct frame *frame_next(const struct frame *frame, bool descend);

struct share_change {
	const char *name;
	double share[NR_RUNS]; /* of the function itself, in each run's total */
};

struct profile_changes {
	const double *totals;	 /* by run */
	struct share_change *at; /* the caller frees it */
	size_t nr;
};

/* The @top functions whose own share changed most between the two runs. */
struct profile_changes profile_changes_of(const struct stacks *stacks, size_t top);

/* Folded stacks, the text that flame graph tools exchange: "process;main;work 1234" a line. */
void folded_write(FILE *out, const struct stacks *stacks);

/* Adds the file at @path to @stacks as @run. */
int folded_read(const char *path, enum run_index run, struct stacks *stacks, struct names *names,
		struct error *err);

#endif
