/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a source among thousands, by its CPU or name. */
#ifndef TOPDOWN_COUNTS_ROSTER_H
#define TOPDOWN_COUNTS_ROSTER_H

#include "topdown/counts/counts.h"

/* Starts zeroed. It follows one struct counts, which may gain sources but must not lose any. */
struct roster {
	void *tree;
	size_t nr;
};

/* The source of @counts with the CPU and name of @like, or NULL. */
struct source *roster_find(struct roster *roster, const struct counts *counts,
			   const struct source *like);
void roster_clear(struct roster *roster);

#endif
