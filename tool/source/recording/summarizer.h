/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a file's intervals with summaries of them, which spare a reader the intervals. */
#ifndef SOURCE_RECORDING_SUMMARIZER_H
#define SOURCE_RECORDING_SUMMARIZER_H

#include "source/recording/join.h"
#include "source/recording/summary_list.h"

#define SUMMARY_LEVELS 3

/* Starts zeroed. */
struct summarizer {
	struct summary_level {
		struct join join;
		uint64_t start;	  /* the offset of its first interval */
		size_t nr_blocks; /* that a reader needs without it */
	} level[SUMMARY_LEVELS];
	struct bytes body;
};

/* Where summaries go: to the end of @held, which will be written at @offset. */
struct summary_output {
	struct bytes *held;
	uint64_t offset;
	ZSTD_CCtx *zstd;
	struct summary_list *index; /* gets each of them too */
};

/* Whether @next can share a summary with the intervals before it. If not, end them first. */
bool summarizer_accepts(const struct summarizer *summarizer, const struct interval *next);

/* Takes in the interval whose block was just put at @start, and puts out what that completes. */
void summarizer_add(struct summarizer *summarizer, const struct interval *interval, uint64_t start,
		    struct summary_output out);

/* Puts out the summaries that have been begun. */
void summarizer_end(struct summarizer *summarizer, struct summary_output out);

/* Drops them, and leaves it zeroed. */
void summarizer_clear(struct summarizer *summarizer);

#endif
