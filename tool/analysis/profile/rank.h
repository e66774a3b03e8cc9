/* SPDX-License-Identifier: GPL-2.0 */
/* Gives names to the sums, and ranks them. */
#ifndef ANALYSIS_PROFILE_RANK_H
#define ANALYSIS_PROFILE_RANK_H

#include "analysis/profile/hits.h"
#include "analysis/profile/profile.h"

/* Fills in the functions, with their instructions, and the source lines. request->top is set. */
void rank_code(const struct hits *hits, struct symbols *symbols,
	       const struct profile_request *request, struct profile *profile);
void rank_branches(const struct hits *hits, struct symbols *symbols, size_t top,
		   struct profile *profile);
struct stacks *rank_stacks(const struct hits *hits, struct symbols *symbols, size_t memory);

#endif
