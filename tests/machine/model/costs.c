// SPDX-License-Identifier: GPL-2.0
/*
 * What each thing costs in modelled cycles. As on a real server, the latencies are tens of percent
 * above or below the constants in Intel's formulas and in our models of AMD's processors.
 */
#include "tally.h"

#define LOCK_CYCLES 18

double costs[TALLIES];

/* Cycles beyond a hit in L1: up to Ice Lake, on Golden Cove, and on Zen. */
unsigned int costs_latency(enum source source)
{
	static const u16 cycles[SOURCES][3] = {
		[FROM_L2] = { 9, 11, 9 },
		[FROM_L3] = { 46, 50, 42 },
		[FROM_SNOOP_MISS] = { 60, 84, 56 },
		[FROM_SNOOP_HIT] = { 62, 90, 66 },
		[FROM_CORE_CLEAN] = { 66, 104, 72 },
		[FROM_CORE_MODIFIED] = { 118, 120, 84 },
		[FROM_DIE_CLEAN] = { [2] = 490 },
		[FROM_DIE_MODIFIED] = { [2] = 560 },
		[FROM_PREFETCH] = { 24, 24, 24 },
		[FROM_LOCAL_MEMORY] = { 160, 210, 340 },
		[FROM_REMOTE_MEMORY] = { 210, 380, 600 },
		[FROM_REMOTE_CLEAN] = { 220, 320, 800 },
		[FROM_REMOTE_MODIFIED] = { 250, 350, 900 },
	};
	enum family family = machine.chip->family;

	return cycles[source][family & ZEN ? 2 : family == GOLDEN_COVE];
}

/* The store buffer hides most of a miss, but not a fight over the line. */
static double store_cost(enum source source)
{
	bool shared = (source >= FROM_SNOOP_HIT && source <= FROM_DIE_MODIFIED) ||
		      source >= FROM_REMOTE_CLEAN;

	return costs_latency(source) / (shared ? 1.0 : 3.0);
}

void costs_choose(void)
{
	double slot = 1.0 / machine.chip->width;

	for (int source = 0; source < SOURCES; source++) {
		costs[TALLY_ACCESS(ACCESS_LOAD, source)] = costs_latency(source);
		costs[TALLY_ACCESS(ACCESS_STORE, source)] = store_cost(source);
		costs[TALLY_ACCESS(ACCESS_LOCKED, source)] = costs_latency(source) ?: LOCK_CYCLES;
	}
	costs[TALLY_RETIRE] = slot;
	costs[TALLY_FETCH_BUBBLE] = 0.05 * slot;
	costs[TALLY_PORT_WAIT] = 0.1 * slot;
	costs[TALLY_PAUSE] = machine.chip->pause;
	costs[TALLY_DIVISION] = 12;
	costs[TALLY_CODE_MISS] = 6;
	for (int huge = 0; huge < 2; huge++) {
		costs[TALLY_LOAD_WALK + huge] = 30;
		costs[TALLY_STORE_WALK + huge] = 10;
	}
	for (int i = TALLY_MISPREDICT_TAKEN; i <= TALLY_MISPREDICT_INDIRECT; i++)
		costs[i] = 12;
	costs[TALLY_RESTEER] = 3;
}
