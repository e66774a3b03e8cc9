/* SPDX-License-Identifier: GPL-2.0 */
/* For those who want rows by one scope only, and no verdicts. */
#ifndef TREE_ONCE_H
#define TREE_ONCE_H

#include "tree/tree.h"

static inline struct rows tree_rows_of(const struct counts *counts, enum scope scope)
{
	struct tree *tree = tree_new(counts);
	struct rows rows = tree_rows(tree, scope);

	tree_free(tree);
	return rows;
}

#endif
