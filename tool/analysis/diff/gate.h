/* SPDX-License-Identifier: GPL-2.0 */
/* A limit on a change, such as "tma_frontend_bound>+5", by which "tmactl diff" fails. */
#ifndef ANALYSIS_DIFF_GATE_H
#define ANALYSIS_DIFF_GATE_H

#include "analysis/diff/diff.h"
#include "util/comparison.h"

enum gate_state {
	GATE_PASSED,
	GATE_FAILED,
	GATE_BLIND, /* there is no value to judge, which must not pass for a good one */
};

struct gate {
	const char *text; /* not owned */
	struct comparison comparison;
	enum gate_state state;
	double change; /* as the limit is given; NaN if it is blind, or a percentage of zero */
	char finding[2 * REASON_SIZE];
};

int gate_parse(struct gate *gate, const char *text, struct error *err);

/* Fills in the rest. Fails if it names nothing that can change, or not in that unit. */
int gate_judge(struct gate *gate, const struct diff *diff, struct error *err);

#endif
