// SPDX-License-Identifier: GPL-2.0
/* A line is dropped whole, so that what is known of the others stays a fair sample. */
#include "analysis/lines/cacheline_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/order.h"

#define MAX_USES 4096 /* of one line; from half of that on, new ones have no call path */
#define GONE UINT32_MAX

void cacheline_table_init(struct cacheline_table *table, size_t memory)
{
	hashmap_init(&table->lines, sizeof(struct memory_id), sizeof(struct cacheline), memory / 3);
	hashmap_init(&table->accesses, sizeof(struct access_key), sizeof(struct access),
		     memory - memory / 3);
	table->dropped = 0;
}

void cacheline_table_free(struct cacheline_table *table)
{
	hashmap_free(&table->lines);
	hashmap_free(&table->accesses);
}

static int by_loss(const void *left, const void *right)
{
	const struct cacheline *a = *(struct cacheline *const *)left,
			       *b = *(struct cacheline *const *)right;

	return ORDER(line_lost(b), line_lost(a))			   ?:
		       ORDER(b->moves, a->moves)			   ?:
		       ORDER(b->samples[MEM_STORE], a->samples[MEM_STORE]) ?:
									     ORDER(b, a);
}

/* How much a sample says of its line. Any line gets plain loads and stores. */
static int evidence_of(const struct mem_sample *mem)
{
	static const int weights[NR_MEM_KINDS] = {
		[MEM_LOCAL_HITM] = 4, [MEM_REMOTE_HITM] = 4, [MEM_STORE] = 1,	[MEM_MISS] = 2,
		[MEM_LOAD] = 1,	      [MEM_TIMED] = 1,	     [MEM_WATCHED] = 4,
	};

	return weights[mem->kind] + mem->missed;
}

static int by_evidence(const void *left, const void *right)
{
	const struct cacheline *a = *(struct cacheline *const *)left,
			       *b = *(struct cacheline *const *)right;

	return ORDER(b->evidence, a->evidence) ?: ORDER(b, a);
}

static struct cacheline **rank(const struct cacheline_table *table,
			       int (*order)(const void *, const void *))
{
	struct cacheline **ranked = xcalloc(table->lines.nr, sizeof(*ranked));

	for (size_t i = 0; i < table->lines.nr; i++)
		ranked[i] = hashmap_at(&table->lines, i);
	qsort(ranked, table->lines.nr, sizeof(*ranked), order);
	return ranked;
}

struct cacheline **cacheline_table_rank(const struct cacheline_table *table)
{
	return rank(table, by_loss);
}

struct eviction {
	struct cacheline_table *table;
	uint32_t *new_index; /* of each line, or GONE */
	uint32_t seen, kept;
};

static bool keep_line(void *entry, void *context)
{
	struct eviction *eviction = context;
	const struct cacheline *line = entry;
	uint32_t *index = &eviction->new_index[eviction->seen++];

	if (*index != GONE) {
		*index = eviction->kept++;
		return true;
	}
	for (int kind = 0; kind < NR_MEM_KINDS; kind++)
		eviction->table->dropped += line->samples[kind];
	return false;
}

static bool keep_access(void *entry, void *context)
{
	struct access *access = entry;

	access->key.line = ((struct eviction *)context)->new_index[access->key.line];
	return access->key.line != GONE;
}

/* Frees half of both tables. */
static void evict(struct cacheline_table *table)
{
	struct eviction eviction = { table, xcalloc(table->lines.nr, sizeof(uint32_t)), 0, 0 };
	struct cacheline **ranked = rank(table, by_evidence);
	size_t accesses = 0;

	for (size_t i = 0; i < table->lines.nr; i++) {
		accesses += ranked[i]->nr_accesses;
		if (i >= table->lines.capacity / 2 || accesses > table->accesses.capacity / 2)
			eviction.new_index[hashmap_index(&table->lines, ranked[i])] = GONE;
	}
	free(ranked);
	hashmap_filter(&table->lines, keep_line, &eviction);
	hashmap_filter(&table->accesses, keep_access, &eviction);
	free(eviction.new_index);
}

static struct cacheline *line_of(struct cacheline_table *table, const struct mem_sample *mem)
{
	uint64_t offset = mem->address % LINE_SIZE;
	struct data_place place = mem->place;
	struct cacheline *line;

	place.id.offset -= offset;
	place.spot.distance -= offset;
	line = hashmap_get(&table->lines, &place.id);
	if (!line->address) {
		line->place = place;
		line->address = mem->address - offset;
		line->pid = mem->pid;
		snprintf(line->process, sizeof(line->process), "%s", mem->process);
	}
	line->aliased |= line->address != mem->address - offset;
	return line;
}

/* NULL if the line has as many accesses as it may have. */
static struct access *access_of(struct cacheline_table *table, struct cacheline *line,
				const struct mem_sample *mem)
{
	size_t limit =
		table->accesses.capacity / 8 < MAX_USES ? table->accesses.capacity / 8 : MAX_USES;
	struct access_key key = {
		.line = hashmap_index(&table->lines, line),
		.tid = mem->tid,
		.offset = mem->address % LINE_SIZE,
		.store = mem->kind == MEM_STORE || mem->kind == MEM_WATCHED,
		.watched = mem->kind == MEM_WATCHED,
		.any_load = mem->kind == MEM_LOAD,
		.exact = mem->exact,
	};
	struct access *access;

	memcpy(key.spots, mem->spots, sizeof(key.spots));
	access = hashmap_find(&table->accesses, &key);
	if (!access && line->nr_accesses >= limit / 2) {
		memset(key.spots + 1, 0, sizeof(key.spots) - sizeof(*key.spots));
		access = hashmap_find(&table->accesses, &key);
	}
	if (access || line->nr_accesses >= (key.any_load ? limit - limit / 4 : limit))
		return access;
	line->nr_accesses++;
	access = hashmap_get(&table->accesses, &key);
	access->pid = mem->pid;
	access->core = mem->core;
	snprintf(access->process, sizeof(access->process), "%s", mem->process);
	return access;
}

static void count_on_line(struct cacheline *line, const struct mem_sample *mem)
{
	bool contended = mem->kind == MEM_LOCAL_HITM || mem->kind == MEM_REMOTE_HITM;

	if (mem->kind == MEM_STORE || mem->modifies) {
		line->handovers += line->last_writer && mem->tid != line->last_writer &&
				   (mem->core != line->last_core || mem->core == SEVERAL_CORES);
		line->last_writer = mem->tid;
		line->last_core = mem->core;
	}
	line->evidence += evidence_of(mem);
	line->samples[mem->kind]++;
	line->events[mem->kind] += mem->period;
	line->latency += mem->latency;
	line->nr_timed += mem->latency > 0;
	line->modified_samples += contended && !mem->maybe_clean;
	line->die_samples += mem->other_die;
	line->die_events += mem->other_die ? mem->period : 0;
	line->missed_store_samples += mem->missed;
	line->missed_stores += mem->missed ? mem->period : 0;
}

void cacheline_table_add(struct cacheline_table *table, const struct mem_sample *mem)
{
	struct cacheline *line;
	struct access *access;

	if (hashmap_is_full(&table->lines) || hashmap_is_full(&table->accesses))
		evict(table);
	line = line_of(table, mem);
	count_on_line(line, mem);
	if (mem->kind == MEM_TIMED)
		return;
	access = access_of(table, line, mem);
	if (!access) {
		line->incomplete |= mem->kind != MEM_LOAD;
		return;
	}
	if (access->core != mem->core)
		access->core = SEVERAL_CORES;
	access->cpu = mem->cpu;
	access->width = mem->width ?: access->width;
	access->modifies |= mem->modifies;
	access->samples++;
	access->remote_samples += mem->kind == MEM_REMOTE_HITM;
	access->events += mem->kind == MEM_MISS ? 0 : mem->period;
	if (mem->kind == MEM_MISS || mem->missed) {
		access->misses += mem->period;
		access->miss_samples++;
	}
	if (mem->kind == MEM_LOAD || (mem->kind == MEM_STORE && !mem->missed))
		return;
	access->squares += (double)mem->period * (double)mem->period;
	access->floor += mem->is_floor ? mem->period : 0;
}
