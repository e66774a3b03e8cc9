/* SPDX-License-Identifier: GPL-2.0 */
/* A scope as rows see it: its place, whether it was idle, and its part in a core. */
#ifndef TOPDOWN_TREE_MEMBER_H
#define TOPDOWN_TREE_MEMBER_H

#include "topdown/tree/tree.h"

struct member {
	const struct scope_counts *scope;
	double cycles_rate; /* for each unit of its weight; NaN if they were not counted */
	struct cpu_place place;
	double cycles; /* NaN if not known */
	bool idle;
	struct flaw flaw;
	double any_thread; /* how many times over its AnyThread events count */
	/* The next busy thread with which it shares slots, in a ring; itself if there is none. */
	struct member *sibling;
};

/* One for each of the scopes, in their order. To be freed. */
struct member *members_new(const struct counts *counts);

/* The most of their time that CPUs counted as a total can have run; NaN if that is not known. */
double members_most_busy(const struct counts *counts, const struct member *members);

#endif
