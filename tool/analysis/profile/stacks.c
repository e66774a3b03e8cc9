// SPDX-License-Identifier: GPL-2.0
/* The tree lives in a table, whose entries never move. */
#include "analysis/profile/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct stacks *stacks_new(size_t memory)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	hashmap_init(&stacks->frames, offsetof(struct frame, child), sizeof(struct frame), memory);
	stacks->root.name = "all";
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (stacks)
		hashmap_free(&stacks->frames);
	free(stacks);
}

struct frame *stacks_enter(struct stacks *stacks, struct frame *parent, const char *name)
{
	struct frame *frame =
		hashmap_get(&stacks->frames, &(struct frame){ .parent = parent, .name = name });

	if (!frame)
		return NULL;
	frame->depth = parent->depth + 1;
	if (frame->depth > stacks->depth)
		stacks->depth = frame->depth;
	return frame;
}

void stacks_add(struct frame *frame, enum run_index run, double weight)
{
	frame->self[run] += weight;
	for (; frame; frame = frame->parent)
		frame->total[run] += weight;
}

static int by_name_backwards(const void *a, const void *b)
{
	return strcmp((*(struct frame *const *)b)->name, (*(struct frame *const *)a)->name);
}

void stacks_finish(struct stacks *stacks)
{
	size_t nr = stacks->frames.nr;
	AUTO_FREE struct frame **sorted = xcalloc(nr, sizeof(*sorted));

	for (size_t i = 0; i < nr; i++)
		sorted[i] = hashmap_at(&stacks->frames, i);
	qsort(sorted, nr, sizeof(*sorted), by_name_backwards);
	for (size_t i = 0; i < nr; i++) {
		sorted[i]->sibling = sorted[i]->parent->child;
		sorted[i]->parent->child = sorted[i];
	}
}

const struct frame *frame_next(const struct frame *frame, bool descend)
{
	if (descend && frame->child)
		return frame->child;
	while (frame && !frame->sibling)
		frame = frame->parent;
	return frame ? frame->sibling : NULL;
}
