/* SPDX-License-Identifier: GPL-2.0 */
/* Gives names to the sums, and ranks them. */
#ifndef PROFILE_RANK_H
#define PROFILE_RANK_H

#include "profile/hits.h"
#include "profile/profile.h"

/* Fills in the functions, with the instructions of the first @annotate, and the source lines. */
void rank_code(const struct hits *hits, struct symbols *symbols, size_t top, size_t annotate,
	       struct profile *profile);
void rank_branches(const struct hits *hits, struct symbols *symbols, size_t top,
		   struct profile *profile);
struct stacks *rank_stacks(const struct hits *hits, struct symbols *symbols, size_t memory);

#endif
