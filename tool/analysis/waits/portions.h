/* SPDX-License-Identifier: GPL-2.0 */
/* Merges the portions of a wait, each of one crew and one stack, into a few parties. */
#ifndef ANALYSIS_WAITS_PORTIONS_H
#define ANALYSIS_WAITS_PORTIONS_H

#include "analysis/waits/ledger.h"
#include "analysis/waits/waits.h"

struct portion {
	const struct crew *crew;
	const struct trace *trace; /* may be NULL */
	pid_t pid, tid;
	double weight;
	bool running;

	/* portions_rank() fills these in. */
	const char *pool, *function;
	const struct trace *frame; /* of that function */
};

struct portions {
	const struct ledger *ledger;
	enum wait_kind kind;
	/* For holders, the waiters' portions, whose functions are known to take the lock; else
	 * NULL. */
	const struct portions *takers;
	struct portion *at;
	size_t nr;
};

/* Fills in up to WAIT_PARTIES, with shares of @whole, and returns how many. */
int portions_rank(struct portions *portions, double whole, struct wait_party *parties);

#endif
