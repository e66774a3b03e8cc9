// SPDX-License-Identifier: GPL-2.0
/* Orders summaries by the offset of their first interval. */
#include "source/recording/summary_list.h"

#include "util/alloc.h"
#include "util/order.h"

static uint64_t start_of(const struct summary *summary)
{
	return summary->offset - summary->block.key;
}

void summary_list_add(struct summary_list *list, uint64_t offset, const struct block *block)
{
	if (block->key && block->key <= offset)
		*APPEND(list->at, list->nr) = (struct summary){ offset, *block };
}

static int by_start(const void *left, const void *right)
{
	const struct summary *a = left, *b = right;

	return ORDER(start_of(a), start_of(b)) ?: ORDER(b->offset, a->offset);
}

void summary_list_sort(struct summary_list *list)
{
	if (list->nr)
		qsort(list->at, list->nr, sizeof(*list->at), by_start);
}

const struct summary *summary_list_next(struct summary_list *list, uint64_t offset,
					const struct block *first)
{
	while (list->next < list->nr && start_of(&list->at[list->next]) <= offset) {
		const struct summary *summary = &list->at[list->next++];

		if (start_of(summary) == offset && summary->block.span.from == first->span.from)
			return summary;
	}
	return NULL;
}

void summary_list_free(struct summary_list *list)
{
	free(list->at);
	*list = (struct summary_list){ 0 };
}
