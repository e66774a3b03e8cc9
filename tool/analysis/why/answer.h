/* SPDX-License-Identifier: GPL-2.0 */
/* Weighs the steps' findings against each other, and picks the one that answers the question. */
#ifndef ANALYSIS_WHY_ANSWER_H
#define ANALYSIS_WHY_ANSWER_H

#include "analysis/why/contention.h"
#include "analysis/why/trouble.h"

enum answer_kind {
	ANSWER_TROUBLE, /* outside the pipelines */
	ANSWER_CONTENTION,
	ANSWER_BOTTLENECK,
	ANSWER_BALANCED,
	ANSWER_BUSY, /* and there are no counters to say with what */
	ANSWER_TOO_LITTLE,
	ANSWER_IMPLAUSIBLE,
};

struct answer {
	enum answer_kind kind;
	enum trouble trouble;
	struct cpu_group where;	 /* contention or a bottleneck: its node, CPUs and value there */
	const struct line *line; /* contention: the one to blame, or NULL */
	bool cleared; /* the bottleneck is a contention node, but samples show other causes */
	struct contention contention; /* whatever the answer */
};

/* @breakdown and @lines are NULL for a step that was not taken. */
struct answer answer_of(const struct usage *usage, const struct troubles *troubles,
			const struct breakdown *breakdown, const struct lines *lines);

/* For JSON: the trouble's name, or "contention", "bottleneck" and so on. */
const char *answer_name(const struct answer *answer);

#endif
