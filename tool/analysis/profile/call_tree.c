// SPDX-License-Identifier: GPL-2.0
/* From the call tree by address to stacks by name, in which inlined functions are frames too. */

#include "analysis/profile/hits.h"
#include "util/alloc.h"

/* The frames that one address stands for, the outermost first. */
struct expansion {
	uint64_t spot;
	const char *names[1 + CODE_MAX_INLINED];
};

static struct expansion expand(struct hashmap *known, struct symbols *symbols, uint64_t spot)
{
	struct expansion *kept = hashmap_get(known, &spot), fresh = { .spot = spot };
	struct code code;

	if (kept && kept->names[0])
		return *kept;
	symbols_code(symbols, spot, &code);
	fresh.names[0] = symbols_label(symbols, &code);
	for (int i = 0; i < code.nr_inlined; i++)
		fresh.names[code.nr_inlined - i] = code.inlined[i].function;
	if (kept)
		*kept = fresh;
	return fresh;
}

/* Moves @reached up through the frames, as far as there is room. */
static void enter_all(struct stacks *stacks, const struct expansion *expansion,
		      struct frame **reached)
{
	for (size_t i = 0; i < ARRAY_SIZE(expansion->names) && expansion->names[i]; i++) {
		struct frame *frame = stacks_enter(stacks, *reached, expansion->names[i]);

		if (!frame)
			return;
		frame->kernel = spot_object(expansion->spot) == SPOT_KERNEL_OBJECT;
		*reached = frame;
	}
}

struct stacks *rank_stacks(const struct hits *hits, struct symbols *symbols, size_t memory)
{
	AUTO_FREE struct frame **frames = xcalloc(hits->calls.nr, sizeof(*frames));
	const char *truncated = names_add(hits->names, "[truncated]");
	struct stacks *stacks = stacks_new(memory - memory / 8);
	struct hashmap known;

	hashmap_init(&known, sizeof(uint64_t), sizeof(struct expansion), memory / 8);
	for (size_t i = 0; i < hits->calls.nr; i++) {
		const struct call *call = hashmap_at(&hits->calls, i), *caller = call->key.caller;
		struct expansion expansion =
			caller ? expand(&known, symbols, call->key.spot) :
				 (struct expansion){ .names = { call->key.process } };

		frames[i] = caller ? frames[hashmap_index(&hits->calls, caller)] : &stacks->root;
		enter_all(stacks, &expansion, &frames[i]);
		if (call->events > 0)
			stacks_add(frames[i], RUN_AFTER, call->events);
		if (call->cut > 0)
			stacks_add(stacks_enter(stacks, frames[i], truncated) ?: frames[i],
				   RUN_AFTER, call->cut);
	}
	hashmap_free(&known);
	stacks_finish(stacks);
	return stacks;
}
