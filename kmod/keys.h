/* SPDX-License-Identifier: GPL-2.0 */
/* A plan's sums for each cgroup or process, in a table that all its CPUs share. */
#ifndef TMA_KEYS_H
#define TMA_KEYS_H

#include <linux/sched.h>

#include "sums.h"

struct tma_keys;

/* What tells one cgroup or process from another. */
struct tma_identity {
	u64 id;	  /* of the cgroup, or the process's in the initial namespace */
	u64 born; /* tells processes with one id apart; 0 if not known */
};

/* Key 0 is that of all who found the table full. Keys are never removed. */
#define TMA_KEY_OTHER 0

/* Task context. */
size_t tma_keys_size(const struct tma_plan *plan);
struct tma_keys *tma_keys_alloc(const struct tma_plan *plan);
void tma_keys_free(struct tma_keys *keys);
/* Copies a key out; @name has room for TMA_MAX_KEY_NAME. ENOENT past the last key. */
int tma_keys_read(struct tma_keys *keys, u32 key, u64 *id, char *name, struct tma_sums *sums);

/* Not preemptible; may be under a run queue's lock. */
struct tma_identity tma_keys_identify(const struct tma_keys *keys, struct task_struct *task);
u32 tma_keys_find(struct tma_keys *keys, struct tma_identity identity, struct task_struct *task);
void tma_keys_rename(struct tma_keys *keys, u32 key, struct task_struct *task);
void tma_keys_add(struct tma_keys *keys, u32 key, const struct tma_slice *slice);

/* Has new cgroups named soon. Any context but under a run queue's lock. */
void tma_keys_name_soon(struct tma_keys *keys);

#endif
