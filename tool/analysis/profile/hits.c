// SPDX-License-Identifier: GPL-2.0
/* When a table fills up, its rarest entries go; the call tree instead stops growing. */
#include "analysis/profile/hits.h"

#include "symbols/unwind.h"

void hits_init(struct hits *hits, struct symbols *symbols, struct names *names, size_t memory,
	       bool stacks)
{
	*hits = (struct hits){ .names = names, .spaces = spaces_new(symbols, memory / 4, false) };
	hashmap_init(&hits->spots, sizeof(uint64_t), sizeof(struct hit), memory / 4);
	hashmap_init(&hits->calls, sizeof(struct call_key), sizeof(struct call),
		     stacks ? memory / 3 : 0);
	hashmap_init(&hits->jumps, sizeof(struct jump_key), sizeof(struct jump), memory / 6);
}

void hits_free(struct hits *hits)
{
	spaces_free(hits->spaces);
	hashmap_free(&hits->spots);
	hashmap_free(&hits->calls);
	hashmap_free(&hits->jumps);
}

struct cull {
	uint64_t least; /* that an entry must have to stay */
	uint64_t dropped;
};

static bool keep_hit(void *entry, void *context)
{
	const struct hit *hit = entry;
	struct cull *cull = context;

	cull->dropped += hit->samples < cull->least ? hit->samples : 0;
	return hit->samples >= cull->least;
}

static bool keep_jump(void *entry, void *context)
{
	return ((struct jump *)entry)->mispredicted >= ((struct cull *)context)->least;
}

/* Returns how many samples that cost. */
static uint64_t make_room(struct hashmap *table, bool (*keep)(void *entry, void *context))
{
	struct cull cull = { .least = 1 };

	if (hashmap_is_full(table))
		for (; table->nr > table->capacity / 4 * 3; cull.least *= 2)
			hashmap_filter(table, keep, &cull);
	return cull.dropped;
}

static void add_stack(struct hits *hits, const struct record *record)
{
	const struct sample *sample = &record->sample;
	uint64_t spots[1 + RECORD_MAX_CALLERS];
	struct call_key key = { 0 };
	struct call *call, *deeper;
	int nr = 1 + unwind_callers(hits->spaces, record, spots + 1, RECORD_MAX_CALLERS);

	spots[0] = spaces_code(hits->spaces, record->pid, sample->ip);
	key.process = names_add(hits->names, spaces_process_name(hits->spaces, record->pid));
	for (call = hashmap_get(&hits->calls, &key); call && nr; call = deeper) {
		deeper = hashmap_get(&hits->calls, &(struct call_key){ call, .spot = spots[--nr] });
		if (!deeper)
			call->cut += sample->period;
	}
	if (call)
		call->events += sample->period;
	else
		hits->cut++;
}

static void add_branch(struct hits *hits, pid_t pid, const struct perf_branch_entry *branch)
{
	struct jump_key key = { spaces_code(hits->spaces, pid, branch->from),
				spaces_code(hits->spaces, pid, branch->to) };
	struct jump *jump;

	make_room(&hits->jumps, keep_jump);
	jump = hashmap_get(&hits->jumps, &key);
	jump->taken++;
	jump->mispredicted += branch->mispred;
}

void hits_take(const struct record *record, void *context)
{
	const struct sample *sample = &record->sample;
	struct hits *hits = context;
	struct hit *hit;
	uint64_t spot;

	if (record->kind != RECORD_SAMPLE) {
		spaces_update(hits->spaces, record);
		return;
	}
	spot = spaces_code(hits->spaces, record->pid, sample->ip);
	hits->dropped += make_room(&hits->spots, keep_hit);
	hit = hashmap_get(&hits->spots, &spot);
	hit->samples++;
	hit->events += sample->period;
	hits->samples++;
	hits->events += sample->period;
	if (hits->calls.capacity)
		add_stack(hits, record);
	for (size_t i = 0; i < sample->nr_branches; i++)
		if (sample->branches[i].from)
			add_branch(hits, record->pid, &sample->branches[i]);
}
