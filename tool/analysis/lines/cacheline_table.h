/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up samples by cache line, in bounded memory: when that runs out, the coldest lines go. */
#ifndef ANALYSIS_LINES_CACHELINE_TABLE_H
#define ANALYSIS_LINES_CACHELINE_TABLE_H

#include "analysis/lines/lines.h"
#include "source/record.h"
#include "symbols/spaces.h"
#include "util/hashmap.h"

#define SEVERAL_CORES (-1)
#define SEVERAL_WAITERS INT32_MAX

/* One sample. */
struct mem_sample {
	enum mem_kind kind;
	struct data_place place;
	uint64_t address;
	uint64_t period, latency;
	pid_t pid, tid;
	const char *process;
	int cpu, core;
	bool exact, missed; /* the second only of a store */
	bool other_die, maybe_clean, is_floor, modifies;
	int width;
	uint64_t spots[1 + LINE_PATH_DEPTH]; /* the instruction, then its callers, then zeroes */
};

struct cacheline {
	struct data_place place; /* of its first byte; place.id is the key */
	uint64_t address;
	pid_t pid;
	char process[PROCESS_NAME_SIZE];
	uint64_t samples[NR_MEM_KINDS];
	double events[NR_MEM_KINDS];
	/* Stores by another thread and core than the store before: the line must have moved. */
	uint64_t handovers;
	pid_t last_writer;
	int last_core;
	double latency; /* the sum over its timed loads */
	uint64_t nr_timed;
	uint64_t evidence; /* the lines with least are dropped first */
	/* Of the contended loads: those from another die, and those that surely were modified. */
	uint64_t die_samples, modified_samples;
	double die_events;
	uint64_t missed_store_samples;
	double missed_stores;
	uint32_t nr_accesses;
	bool incomplete;  /* some of its samples are in no access */
	bool aliased;	  /* it was seen at more than one address */
	uint32_t watched; /* a bit for each word that has had a watchpoint */

	/* As of the last weigh_lines(). */
	double moves; /* from core to core: an estimate from misses, or a floor from handovers */
	struct line_loss {
		double stalled, spun; /* cycles */
		double spun_stalled;  /* the part of the spinning in which its loads missed */
		double variance;
		pid_t waiter; /* one thread that lost any, or SEVERAL_WAITERS */
	} loss;
};

/* One thread's loads or stores at one offset, by one instruction and call path. */
struct access {
	struct access_key {
		uint32_t line; /* its index */
		pid_t tid;
		uint32_t offset;
		uint8_t store, exact;
		uint8_t watched;  /* a store that a watchpoint caught; its spot is its last byte */
		uint8_t any_load; /* it need not have missed */
		uint64_t spots[1 + LINE_PATH_DEPTH];
	} key;
	pid_t pid;
	int width; /* these two are as far as the samples say */
	bool modifies;
	int cpu;  /* the last */
	int core; /* or SEVERAL_CORES */
	char process[PROCESS_NAME_SIZE];
	uint64_t samples, remote_samples;
	double events; /* but for these: */
	double misses; /* from samples of MEM_MISS, or of stores that missed */
	uint64_t miss_samples;
	double squares, floor; /* of all but the hits: their periods squared, and those of floors */

	/* As of the last weigh_lines(). */
	double lost; /* cycles */
	bool spins;
	bool queues; /* in the queue of a kernel lock, which says nothing of this line */
};

struct cacheline_table {
	struct hashmap lines, accesses;
	uint64_t dropped;
};

void cacheline_table_init(struct cacheline_table *table, size_t memory);
void cacheline_table_free(struct cacheline_table *table);
void cacheline_table_add(struct cacheline_table *table, const struct mem_sample *mem);

static inline uint64_t line_contended_samples(const struct cacheline *line)
{
	return line->samples[MEM_LOCAL_HITM] + line->samples[MEM_REMOTE_HITM];
}

static inline double line_lost(const struct cacheline *line)
{
	return line->loss.stalled + line->loss.spun;
}

static inline struct cacheline *line_of_access(const struct cacheline_table *table,
					       const struct access *access)
{
	return hashmap_at(&table->lines, access->key.line);
}

#define for_each_table_access(access, table)                            \
	for (struct access *access = hashmap_at(&(table)->accesses, 0); \
	     (void *)(access) < hashmap_at(&(table)->accesses, (table)->accesses.nr); (access)++)

/* All lines, the costliest first. The caller frees the array, which the next addition spoils. */
struct cacheline **cacheline_table_rank(const struct cacheline_table *table);

#endif
