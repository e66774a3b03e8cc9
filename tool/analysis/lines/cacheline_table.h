/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up samples by cache line, in bounded memory: when that runs out, the coldest lines go. */
#ifndef ANALYSIS_LINES_CACHELINE_TABLE_H
#define ANALYSIS_LINES_CACHELINE_TABLE_H

#include "analysis/lines/lines.h"
#include "source/record.h"
#include "symbols/spaces.h"
#include "util/hashmap.h"

#define SEVERAL_CORES (-1)

/* One sample. */
struct mem_sample {
	enum mem_kind kind;
	struct data_place place;
	uint64_t address;
	uint64_t period;
	pid_t pid, tid;
	const char *process;
	int core;
	bool exact;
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
	uint32_t nr_accesses;
	bool incomplete; /* some of its samples are in no access */
};

/* One thread's loads or stores at one offset, by one instruction and call path. */
struct access {
	struct access_key {
		uint32_t line; /* its index */
		pid_t tid;
		uint32_t offset;
		uint16_t store, exact;
		uint64_t spots[1 + LINE_PATH_DEPTH];
	} key;
	pid_t pid;
	int core; /* or SEVERAL_CORES */
	char process[PROCESS_NAME_SIZE];
	uint64_t samples, remote_samples;
	double events;
};

struct cacheline_table {
	struct hashmap lines, accesses;
	uint64_t dropped;
};

void cacheline_table_init(struct cacheline_table *table, size_t memory);
void cacheline_table_free(struct cacheline_table *table);
void cacheline_table_add(struct cacheline_table *table, const struct mem_sample *mem);

/* How often the line went from core to core: an estimate from loads, or a floor from stores. */
double line_moves(const struct cacheline *line);
/* All lines, the hottest first. The caller frees the array, which the next addition spoils. */
struct cacheline **cacheline_table_rank(const struct cacheline_table *table);

#endif
