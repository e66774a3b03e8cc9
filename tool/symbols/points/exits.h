/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the instructions by which a function is left. x86-64 only. */
#ifndef SYMBOLS_POINTS_EXITS_H
#define SYMBOLS_POINTS_EXITS_H

#include "symbols/points/lookup.h"

#define MOST_EXITS 16

struct exits {
	uint64_t at[MOST_EXITS];
	int nr;
	int nr_tail_calls; /* among them: jumps to code whose returns are not */
	bool loops_to_entry;
};

/*
 * The returns of the functions of @matches and of their cold parts; with @follow, also those of the
 * functions in this file that they end in. False if the code cannot be made out for certain, or
 * has too many.
 */
bool exits_find(struct object *object, const struct matches *matches, bool follow,
		struct exits *exits);

#endif
