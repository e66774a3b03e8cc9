/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What contention costs the target, by the best evidence that there is, and which line is to blame.
 */
#ifndef ANALYSIS_WHY_CONTENTION_H
#define ANALYSIS_WHY_CONTENTION_H

#include "analysis/lines/lines.h"
#include "topdown/tree/breakdown.h"

enum contention_basis {
	CONTENTION_UNSEEN, /* neither counts nor samples can show it */
	CONTENTION_COUNTED,
	CONTENTION_SAMPLED,
};

struct contention {
	enum contention_basis basis;
	double percent, error;	 /* of the target's busy time; NaN if unseen */
	const struct line *line; /* that has a real share of it, with the rest of its variable */
	int nr_lines;		 /* how many lines that is */
	bool diffuse;		 /* samples show that no line has */
	bool unsampled;		 /* the counts raise a suspicion that no samples could settle */
	bool kernel_unseen;	 /* only user mode could be measured */
};

/* Either may be NULL. */
struct contention contention_of(const struct breakdown *breakdown, const struct lines *lines);

/* Whether it costs a real share of the time, and enough to stand beside the bottleneck. */
bool contention_leads(const struct contention *contention, const struct breakdown *breakdown);

#endif
