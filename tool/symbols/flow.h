/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the code around an instruction: the loop that it spins in, and what comes before it. */
#ifndef SYMBOLS_FLOW_H
#define SYMBOLS_FLOW_H

#include "symbols/symbols.h"

#define SPIN_MAX_LENGTH 20

struct spin_loop {
	uint64_t id; /* the spot of its pause, or without one its lowest */
	int length;
	uint64_t spots[SPIN_MAX_LENGTH];
};

/*
 * Finds the shortest loop through the load at @spot that only waits: it has a pause instruction, or
 * does nothing but test.
 */
bool flow_find_spin(struct symbols *symbols, uint64_t spot, struct spin_loop *loop);

/* Decodes the instruction that ends at @end, and returns its spot; 0 if that cannot be told. */
uint64_t flow_previous(struct symbols *symbols, uint64_t end, struct instruction *instruction);

#endif
