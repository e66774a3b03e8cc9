/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up where the target's cycles go, by code and by thread, in bounded memory. */
#ifndef ANALYSIS_LINES_TIME_TABLE_H
#define ANALYSIS_LINES_TIME_TABLE_H

#include "analysis/lines/cacheline_table.h"

#define TIME_DEPTH 6

struct code_time {
	struct code_key {
		uint64_t spots[TIME_DEPTH]; /* user code has no callers here */
		uint64_t idle_task;
	} key;
	double cycles;
	uint64_t samples;
};

struct thread_time {
	pid_t tid;
	double cycles, store_stalls;
	double stall_samples, missed_stores;
	double shared_stores; /* as of the last weigh_lines(): that stand for misses besides */
};

/* Events are as sampled: the time without a counter is not made up for. */
struct time_table {
	struct hashmap code, threads;
	double cycles; /* all, with those for which there was no room */
};

void time_table_init(struct time_table *table, size_t memory);
void time_table_free(struct time_table *table);
/*
 * Takes any kind of sample, and keeps what it needs. One that was taken @by_time is of cycles too.
 */
void time_table_add(struct time_table *table, const struct mem_sample *mem, bool by_time);

/* All zeroes for one that is not known. */
struct thread_time time_of_thread(const struct time_table *table, pid_t tid);

#endif
