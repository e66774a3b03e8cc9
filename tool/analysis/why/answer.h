/* SPDX-License-Identifier: GPL-2.0 */
/* Weighs the steps' findings against each other, and picks the one that answers the question. */
#ifndef ANALYSIS_WHY_ANSWER_H
#define ANALYSIS_WHY_ANSWER_H

#include "analysis/why/contention.h"
#include "analysis/why/trouble.h"
#include "analysis/why/waiting.h"

enum answer_kind {
	ANSWER_TROUBLE, /* outside the pipelines */
	ANSWER_WAIT,	/* for a lock, or in the kernel */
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
	const struct wait *wait; /* the answer, or the one behind a trouble; or NULL */
	bool cleared; /* the bottleneck is a contention node, but samples show other causes */
	struct contention contention; /* whatever the answer */
};

/* The last three are NULL for a step that was not taken. */
struct answer answer_of(const struct usage *usage, const struct troubles *troubles,
			const struct breakdown *breakdown, const struct lines *lines,
			const struct waits *waits);

/* For JSON: the trouble's name, or "contention", "bottleneck" and so on. */
const char *answer_name(const struct answer *answer);

#endif
