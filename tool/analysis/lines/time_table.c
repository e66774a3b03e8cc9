// SPDX-License-Identifier: GPL-2.0
/* When the code's table is full, the places with the fewest samples go. */
#include "analysis/lines/time_table.h"

#include <string.h>

void time_table_init(struct time_table *table, size_t memory)
{
	hashmap_init(&table->code, sizeof(struct code_key), sizeof(struct code_time),
		     memory - memory / 4);
	hashmap_init(&table->threads, sizeof(pid_t), sizeof(struct thread_time), memory / 4);
	table->cycles = 0;
}

void time_table_free(struct time_table *table)
{
	hashmap_free(&table->code);
	hashmap_free(&table->threads);
}

static bool has_more(void *entry, void *fewest)
{
	return ((struct code_time *)entry)->samples > *(uint64_t *)fewest;
}

static void add_cycles(struct time_table *table, const struct mem_sample *mem)
{
	struct code_key key = { { mem->spots[0] }, mem->tid < 0 };
	struct code_time *code;

	if (spot_object(mem->spots[0]) == SPOT_KERNEL_OBJECT)
		memcpy(key.spots, mem->spots, sizeof(key.spots));
	if (hashmap_is_full(&table->code))
		for (uint64_t fewest = 1; table->code.nr > table->code.capacity / 2; fewest *= 2)
			hashmap_filter(&table->code, has_more, &fewest);
	code = hashmap_get(&table->code, &key);
	code->cycles += mem->period;
	code->samples++;
	table->cycles += mem->period;
}

void time_table_add(struct time_table *table, const struct mem_sample *mem, bool by_time)
{
	bool of_cycles = by_time || mem->kind == MEM_CYCLES;
	struct thread_time *thread;

	if (of_cycles)
		add_cycles(table, mem);
	if (!of_cycles && mem->kind != MEM_STORE_STALLS && !mem->missed)
		return;
	thread = hashmap_get(&table->threads, &mem->tid);
	if (!thread)
		return;
	if (of_cycles) {
		thread->cycles += mem->period;
	} else if (mem->missed) {
		thread->missed_stores += mem->period;
	} else {
		thread->store_stalls += mem->period;
		thread->stall_samples++;
	}
}

struct thread_time time_of_thread(const struct time_table *table, pid_t tid)
{
	const struct thread_time *thread = hashmap_find(&table->threads, &tid);

	return thread ? *thread : (struct thread_time){ 0 };
}
