/* SPDX-License-Identifier: GPL-2.0 */
/* Works out how many of the target's cycles each cache line, and each access to it, has cost. */
#ifndef ANALYSIS_LINES_WEIGH_H
#define ANALYSIS_LINES_WEIGH_H

#include "analysis/lines/locks.h"
#include "analysis/lines/time_table.h"

/* All that was sampled. */
#define Z_95 1.96

struct evidence {
	struct cacheline_table table;
	struct time_table time;
	struct locks locks;
	struct symbols *symbols;
	bool fetches_pairs; /* the CPU fetches both lines of 128 bytes */

	/* As of the last weigh_lines(). */
	const struct sample_summary *summary;
	bool has_store_stalls;
	double scales[NR_SAMPLE_KINDS]; /* make up for the time without a counter */
	double cycles;			/* that the target was busy; 0 if not known */
	struct line_loss queued;	/* for kernel locks whose lines were not seen */
};

void evidence_init(struct evidence *evidence, size_t memory, struct names *names);
void evidence_free(struct evidence *evidence);

/*
 * Fills in the table's losses afresh. Only the @final weighing reads the kernel's symbols, which
 * takes a while, to tell lock queues and the idle loop.
 */
void weigh_lines(struct evidence *evidence, const struct sample_summary *summary, bool final);

/* How many samples show that @line came from elsewhere. Where misses are few, stores count too. */
uint64_t line_move_samples(const struct evidence *evidence, const struct cacheline *line);

/* spinning.c */

/* The part of that for the time in spin loops and lock queues. It marks their accesses. */
void weigh_spinning(struct evidence *evidence, bool final);

#endif
