// SPDX-License-Identifier: GPL-2.0
/* A search tree over scopes, which catches up with them as they are added. */
#include "topdown/counts/roster.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct seat {
	int cpu;
	const char *name;
	size_t index;
};

static int compare(const void *left, const void *right)
{
	const struct seat *a = left, *b = right;

	if (a->cpu != b->cpu)
		return a->cpu - b->cpu;
	return a->name && b->name ? strcmp(a->name, b->name) : !!a->name - !!b->name;
}

struct scope_counts *roster_find(struct roster *roster, const struct counts *counts,
				 const struct scope_counts *like)
{
	struct seat **found;

	for (; roster->nr < counts->nr_scopes; roster->nr++) {
		const struct scope_counts *scope = &counts->scopes[roster->nr];
		struct seat *seat = xcalloc(1, sizeof(*seat));

		*seat = (struct seat){ scope->cpu, scope->name, roster->nr };
		found = tsearch(seat, &roster->tree, compare);
		if (!found || *found != seat)
			free(seat);
	}
	found = tfind(&(struct seat){ like->cpu, like->name, 0 }, &roster->tree, compare);
	return found ? &counts->scopes[(*found)->index] : NULL;
}

void roster_clear(struct roster *roster)
{
	tdestroy(roster->tree, free);
	*roster = (struct roster){ 0 };
}
