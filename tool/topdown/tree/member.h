/* SPDX-License-Identifier: GPL-2.0 */
/* A scope as rows see it: its estimates, its place, whether it was idle, and its part in a core.
 */
#ifndef TOPDOWN_TREE_MEMBER_H
#define TOPDOWN_TREE_MEMBER_H

#include "topdown/counts/counts.h"
#include "topdown/tree/estimate.h"

struct member {
	const struct scope_counts *scope;
	struct estimate *estimates; /* by event */
	struct cpu_place place;
	double cycles; /* NaN if not known */
	bool idle;
	double any_thread; /* how many times over its AnyThread events count */
	/* The next busy thread with which it shares slots, in a ring; itself if there is none. */
	struct member *sibling;
};

/* One for each of the scopes, in their order. */
struct member *members_new(const struct counts *counts);
void members_free(struct member *members, size_t nr);

#endif
