/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a table of keys, for keys.c, key_log.c and key_sweep.c alone. */
#ifndef TMA_KEY_TABLE_H
#define TMA_KEY_TABLE_H

#include <linux/workqueue.h>

#include "keys.h"

struct tma_key_entry {
	u32 serial; /* odd while it is in use; the fields below are set before it becomes so */
	u32 next;   /* in its chain, or 0 */
	struct tma_identity identity;
	raw_spinlock_t lock; /* guards @comm, the key's sums, and the end of its use */
	char comm[TASK_COMM_LEN];

	/* Under the table's @mutex, while it is in use. */
	struct tma_subject subject;
	bool read;		/* since it ended */
	unsigned long ended_at; /* jiffies */
} ____cacheline_aligned;

struct tma_keys {
	const struct tma_plan *plan;
	void *sums;    /* of each place, and then those of all evicted keys, under @mutex */
	size_t stride; /* between them */
	u32 *chain;    /* by hash: the newest key, or 0 */
	unsigned int hash_bits;
	struct tma_key_log **log; /* by CPU */

	raw_spinlock_t linking; /* guards writes to the chains, and these three */
	u32 *free;		/* a stack of places */
	u32 nr_free;
	u32 reach; /* no place from this one on has been used */
	u64 __percpu *refused;

	struct mutex mutex; /* guards the rest */
	struct work_struct sweep, drain;
	unsigned long swept;   /* jiffies */
	unsigned long reading; /* jiffies: when a dump last read a key; or 0 */
	bool stuck;	       /* the last sweep left it short of room */
	u64 evicted;
	char buffer[TMA_MAX_KEY_NAME];

	struct tma_key_entry key[];
};

static inline struct tma_sums *tma_key_sums(const struct tma_keys *keys, u32 place)
{
	return keys->sums + place * keys->stride;
}

static inline struct tma_sums *tma_evicted_sums(const struct tma_keys *keys)
{
	return tma_key_sums(keys, keys->plan->nr_keys + 1);
}

static inline bool tma_key_in_use(const struct tma_key_entry *key)
{
	return smp_load_acquire(&key->serial) & 1;
}

/* These need @mutex, and a key that is in use. */
int tma_key_examine(struct tma_keys *keys, u32 place);
void tma_key_evict(struct tma_keys *keys, u32 place);

void tma_keys_sweep(struct work_struct *work);
void tma_keys_drain(struct work_struct *work);

/* key_log.c */

size_t tma_key_logs_size(const struct tma_plan *plan);
int tma_key_logs_alloc(struct tma_keys *keys);
void tma_key_logs_free(struct tma_keys *keys);
/* Adds what all CPUs have logged to the sums. Needs @mutex. */
void tma_key_logs_drain(struct tma_keys *keys);
/* Of this CPU's; not preemptible. */
bool tma_key_log_is_filling(const struct tma_keys *keys);

#endif
