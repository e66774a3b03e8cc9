/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the causes of the slow calls. */
#ifndef ANALYSIS_LATENCY_TAIL_H
#define ANALYSIS_LATENCY_TAIL_H

#include "analysis/latency/call_store.h"

/*
 * Fills in all that follows from the calls of @store, which is ranked. latency->summary, the model,
 * the waits and the names are set. @epoch is the time of day at which the calls' clock read 0.
 */
void tail_explain(const struct call_store *store, int64_t epoch, struct latency *latency);

#endif
