/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a scope among thousands, by its CPU or name. */
#ifndef TOPDOWN_COUNTS_ROSTER_H
#define TOPDOWN_COUNTS_ROSTER_H

#include "topdown/counts/counts.h"

/* Starts zeroed. It follows one struct counts, which may gain scopes but must not lose any. */
struct roster {
	void *tree;
	size_t nr;
};

/* The scope of @counts with the CPU and name of @like, or NULL. */
struct scope_counts *roster_find(struct roster *roster, const struct counts *counts,
				 const struct scope_counts *like);
void roster_clear(struct roster *roster);

#endif
