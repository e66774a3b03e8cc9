/* SPDX-License-Identifier: GPL-2.0 */
/* From the ledger's tables to the list of waits. */
#ifndef ANALYSIS_WAITS_FINDINGS_H
#define ANALYSIS_WAITS_FINDINGS_H

#include "analysis/waits/identity.h"
#include "analysis/waits/waits.h"

/* The part of a group's time that was spent with one stack. */
struct piece {
	struct finding *finding;
	const struct group *group;
	const struct trace *trace; /* NULL if the group has none */
	double ns;
};

struct finding {
	struct identity identity;
	double ns, worst_ns, ended;
	int nr_threads;
	double their_ns, their_wait_ns;
	double most_a_thread;
	bool for_signal;
	struct link *root;  /* of the chain to show, */
	double root_weight; /* and the weight of all its roots */
	int listed;	    /* its place in the list, from 1; or 0 */
	bool found;	    /* it is neither small nor for work */
};

struct findings_ctx {
	struct ledger *ledger;
	double window_ns;
	bool all; /* even the smallest waits need names */
	double kind_ns[NR_WAIT_KINDS];
	struct hashmap findings;
	struct piece *pieces;
	size_t nr_pieces;
};

/* Fills in the sums, the waits and the stacks. waits->seconds is set. */
void waits_find(struct ledger *ledger, const struct waits_request *request, struct waits *waits);

struct identity findings_identify(const struct findings_ctx *ctx, const struct cause *cause,
				  const struct trace *trace);

/* parties.c */

/* Fills in the waiters, the holders and the chain. */
void parties_describe(const struct findings_ctx *ctx, const struct finding *finding,
		      struct wait *wait);

#endif
