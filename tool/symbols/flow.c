// SPDX-License-Identifier: GPL-2.0
/* Follows jumps, within a budget. */
#include "symbols/flow.h"

#define MAX_DECODES 400
#define LONGEST_WITHOUT_PAUSE 5
#define RUN_UP 128 /* bytes, within which a decoder finds the instructions' true boundaries */

struct search {
	struct symbols *symbols;
	struct spin_loop path, best;
	int decodes;
};

static void close_loop(struct search *search, uint64_t pause, bool works)
{
	struct spin_loop *path = &search->path;

	if (!pause && (works || path->length > LONGEST_WITHOUT_PAUSE))
		return;
	search->best = *path;
	search->best.id = pause ?: UINT64_MAX;
	for (int i = 0; !pause && i < path->length; i++)
		if (path->spots[i] < search->best.id)
			search->best.id = path->spots[i];
}

static void follow(struct search *search, uint64_t spot, uint64_t pause, bool works)
{
	struct spin_loop *path = &search->path;
	struct instruction instruction;

	for (int i = 0; i < path->length; i++) {
		if (path->spots[i] != spot)
			continue;
		if (!i)
			close_loop(search, pause, works);
		return;
	}
	if (path->length >= (search->best.length ? search->best.length - 1 : SPIN_MAX_LENGTH) ||
	    search->decodes++ >= MAX_DECODES ||
	    !symbols_instruction(search->symbols, spot, &instruction))
		return;
	/* Another update on the way means that the wait is over. */
	if (path->length && instruction.modifies)
		return;
	path->spots[path->length++] = spot;
	pause = pause ?: instruction.pauses ? spot : 0;
	works |= !instruction.only_tests;
	if (instruction.jumps)
		follow(search, spot + instruction.distance, pause, works);
	if (instruction.goes_on)
		follow(search, spot + instruction.length, pause, works);
	path->length--;
}

bool flow_find_spin(struct symbols *symbols, uint64_t spot, struct spin_loop *loop)
{
	struct search search = { .symbols = symbols };

	follow(&search, spot, 0, false);
	*loop = search.best;
	return loop->length;
}

uint64_t flow_previous(struct symbols *symbols, uint64_t end, struct instruction *instruction)
{
	uint64_t spot = end - RUN_UP;
	struct code code;

	symbols_function(symbols, end - 1, &code);
	if (code.function && code.address - code.start < RUN_UP)
		spot = end - 1 - (code.address - code.start);
	while (spot < end) {
		if (!symbols_instruction(symbols, spot, instruction))
			spot++;
		else if (spot + instruction->length == end)
			return spot;
		else
			spot += instruction->length;
	}
	return 0;
}
