// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU only logs its keys' slices. A worker or a reader adds them to the sums, so that the tick of
 * a container on many CPUs waits for no lock, and writes no line that another CPU's tick does.
 */
#include <asm/tsc.h>

#include "alloc.h"
#include "key_table.h"

#define LOG_SLICES 256

/* Its CPU writes @head, and the holder of the table's mutex the rest. */
struct tma_key_log {
	u32 head, tail;
	u64 drain_tsc;
	struct tma_key_slice at[LOG_SLICES];
};

static bool try_to_add(struct tma_keys *keys, struct tma_key which, const struct tma_key_slice *own)
{
	struct tma_key_entry *key = &keys->key[which.place];
	struct tma_sums *sums = tma_key_sums(keys, which.place);
	unsigned long flags;
	bool present;

	raw_spin_lock_irqsave(&key->lock, flags);
	present = READ_ONCE(key->serial) == which.serial;
	if (present) {
		tma_sums_add(sums, keys->plan, &own->slice);
		sums->estimated += own->estimated;
		sums->samples += own->samples;
	}
	raw_spin_unlock_irqrestore(&key->lock, flags);
	return present;
}

/* A CPU that sleeps can keep a share in its open slice until after the key has gone. */
static void add_to_sums(struct tma_keys *keys, const struct tma_key_slice *own)
{
	if (!try_to_add(keys, own->key, own))
		try_to_add(keys, (struct tma_key){ TMA_KEY_OTHER }, own);
}

static u32 length_of(const struct tma_key_log *log)
{
	return log->head - smp_load_acquire(&log->tail);
}

/* If the worker is starved, waiting for a lock is better than losing counts. */
void tma_keys_add(struct tma_keys *keys, const struct tma_key_slice *own)
{
	struct tma_key_log *log = keys->log[smp_processor_id()];

	if (length_of(log) == LOG_SLICES) {
		add_to_sums(keys, own);
		return;
	}
	log->at[log->head % LOG_SLICES] = *own;
	smp_store_release(&log->head, log->head + 1);
}

bool tma_key_log_is_filling(const struct tma_keys *keys)
{
	return length_of(keys->log[smp_processor_id()]) >= LOG_SLICES / 2;
}

void tma_key_logs_drain(struct tma_keys *keys)
{
	int cpu;

	lockdep_assert_held(&keys->mutex);
	for_each_cpu(cpu, keys->plan->cpus) {
		struct tma_key_log *log = keys->log[cpu];

		for (u32 head = smp_load_acquire(&log->head); log->tail != head; cond_resched()) {
			u64 began;

			preempt_disable();
			began = rdtsc();
			add_to_sums(keys, &log->at[log->tail % LOG_SLICES]);
			WRITE_ONCE(log->drain_tsc, log->drain_tsc + rdtsc() - began);
			preempt_enable();
			smp_store_release(&log->tail, log->tail + 1);
		}
	}
}

u64 tma_keys_drain_tsc(const struct tma_keys *keys, int cpu)
{
	return READ_ONCE(keys->log[cpu]->drain_tsc);
}

size_t tma_key_logs_size(const struct tma_plan *plan)
{
	return cpumask_weight(plan->cpus) * sizeof(struct tma_key_log);
}

int tma_key_logs_alloc(struct tma_keys *keys)
{
	int cpu;

	keys->log = kvcalloc(nr_cpu_ids, sizeof(*keys->log), TMA_GFP);
	if (!keys->log)
		return -ENOMEM;
	for_each_cpu(cpu, keys->plan->cpus) {
		keys->log[cpu] = kvzalloc_node(sizeof(**keys->log), TMA_GFP, cpu_to_node(cpu));
		if (!keys->log[cpu])
			return -ENOMEM;
	}
	return 0;
}

void tma_key_logs_free(struct tma_keys *keys)
{
	for (unsigned int cpu = 0; keys->log && cpu < nr_cpu_ids; cpu++)
		kvfree(keys->log[cpu]);
	kvfree(keys->log);
}
