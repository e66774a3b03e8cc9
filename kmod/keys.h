/* SPDX-License-Identifier: GPL-2.0 */
/* A plan's sums for each cgroup or process, in a table that all its CPUs share. */
#ifndef TMA_KEYS_H
#define TMA_KEYS_H

#include "identity.h"
#include "sums.h"

struct tma_keys;

/* The place of all who found the table full, and of those who gave their places back. */
#define TMA_KEY_OTHER 0

/* Names a key without keeping it: once it has been evicted, this stands for TMA_KEY_OTHER. */
struct tma_key {
	u32 place;
	u32 serial;
};

/* What a key ran of a slice. */
struct tma_key_slice {
	struct tma_key key;
	u64 estimated, samples; /* as in the sums */
	struct tma_slice slice;
};

struct tma_key_info {
	struct tma_identity identity;
	bool ended;
	char name[TMA_MAX_KEY_NAME];
};

struct tma_key_counts {
	u64 used, evicted;
	u64 refused; /* times that a task found no room */
};

/* Task context. */
size_t tma_keys_size(const struct tma_plan *plan);
struct tma_keys *tma_keys_alloc(const struct tma_plan *plan);
void tma_keys_free(struct tma_keys *keys);
/* Once no CPU will count for them again: drops the references to cgroups and processes. */
void tma_keys_let_go(struct tma_keys *keys);
/* The time that adding the slices of @cpu, which is one of the plan's, has taken elsewhere. */
u64 tma_keys_drain_tsc(const struct tma_keys *keys, int cpu);
/* Adds to @counts. */
void tma_keys_count(struct tma_keys *keys, struct tma_key_counts *counts);

/*
 * Copies a key out; a free place has no slices. To read them all, begin with TMA_KEY_OTHER, which
 * sets *@evicted, and go on until ENOENT. ESTALE if they no longer add up with those read before.
 */
int tma_keys_read(struct tma_keys *keys, u32 place, u64 *evicted, struct tma_key_info *info,
		  struct tma_sums *sums);

/* Not preemptible; may be under a run queue's lock. */
struct tma_key tma_keys_find(struct tma_keys *keys, struct tma_identity identity,
			     struct task_struct *task);
void tma_keys_rename(struct tma_keys *keys, struct tma_key key, struct task_struct *task);
void tma_keys_add(struct tma_keys *keys, const struct tma_key_slice *own);

/* Has the logs drained and the table swept, if due. Likewise, but not under a run queue's lock. */
void tma_keys_tend(struct tma_keys *keys);

#endif
