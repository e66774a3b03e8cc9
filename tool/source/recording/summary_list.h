/* SPDX-License-Identifier: GPL-2.0 */
/* The summaries of a file, in the order in which a reader can use them. */
#ifndef SOURCE_RECORDING_SUMMARY_LIST_H
#define SOURCE_RECORDING_SUMMARY_LIST_H

#include "source/recording/block.h"

struct summary {
	uint64_t offset;
	struct block block;
};

/* Starts zeroed. */
struct summary_list {
	struct summary *at;
	size_t nr, next;
};

void summary_list_add(struct summary_list *list, uint64_t offset, const struct block *block);
/* After the last was added. */
void summary_list_sort(struct summary_list *list);

/*
 * Gives each of those that begin with the interval @first, at @offset, once and the longest first;
 * then NULL. @offset never goes back.
 */
const struct summary *summary_list_next(struct summary_list *list, uint64_t offset,
					const struct block *first);

/* Leaves it zeroed. */
void summary_list_free(struct summary_list *list);

#endif
