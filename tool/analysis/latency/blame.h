/* SPDX-License-Identifier: GPL-2.0 */
/* Names who or what is behind a call's slowness. */
#ifndef ANALYSIS_LATENCY_BLAME_H
#define ANALYSIS_LATENCY_BLAME_H

#include "analysis/latency/call_store.h"

/* Starts zeroed, but for @latency. */
struct blaming {
	const struct latency *latency;
	const struct model_node *node; /* behind the stalls, or NULL */
	struct known_name *known;      /* what the host has been asked */
	size_t nr_known;
};

struct blame blame_of(struct blaming *blaming, const struct kept_call *kept,
		      enum slowness slowness);
void blaming_free(struct blaming *blaming);

#endif
