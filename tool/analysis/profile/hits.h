/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up samples by instruction, by call stack and by branch, in bounded memory. */
#ifndef ANALYSIS_PROFILE_HITS_H
#define ANALYSIS_PROFILE_HITS_H

#include "analysis/profile/profile.h"
#include "symbols/spaces.h"
#include "util/hashmap.h"

struct hit {
	uint64_t spot;
	uint64_t samples;
	double events;
};

/* A node of the call tree. It comes after its caller in the table. */
struct call {
	struct call_key {
		const struct call *caller; /* NULL for a process */
		union {
			uint64_t spot;
			const char *process;
		};
	} key;
	double events; /* of the stacks that end here */
	double cut;    /* of those that went on, but found no room */
};

struct jump {
	struct jump_key {
		uint64_t from, to;
	} key;
	uint64_t taken, mispredicted;
};

struct hits {
	struct names *names;
	struct spaces *spaces;
	struct hashmap spots, calls, jumps;
	uint64_t samples, dropped, cut;
	double events;
};

void hits_init(struct hits *hits, struct symbols *symbols, struct names *names, size_t memory,
	       bool stacks);
void hits_free(struct hits *hits);

/* The sampler's handler. */
void hits_take(const struct record *record, void *context);

/* rank.c */

/* Fills in the functions, with their instructions, and the source lines. request->top is set. */
void rank_code(const struct hits *hits, struct symbols *symbols,
	       const struct profile_request *request, struct profile *profile);
void rank_branches(const struct hits *hits, struct symbols *symbols, size_t top,
		   struct profile *profile);
struct stacks *rank_stacks(const struct hits *hits, struct symbols *symbols, size_t memory);

#endif
