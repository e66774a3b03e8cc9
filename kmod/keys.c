// SPDX-License-Identifier: GPL-2.0
/*
 * The table of keys. It is looked up and added to in the middle of a context switch, where nothing
 * can be allocated or woken, so all of it exists from the start and look-ups take no lock.
 */
#include <linux/hash.h>
#include <linux/percpu.h>

#include "alloc.h"
#include "key_table.h"

static u32 *chain_of(const struct tma_keys *keys, struct tma_identity identity)
{
	return &keys->chain[hash_64(identity.id, keys->hash_bits)];
}

/*
 * Without @linking, an eviction can lead this into another chain, where it finds nothing; or have
 * it match a place's next key, but then with a serial that is out of date.
 */
static struct tma_key search(const struct tma_keys *keys, struct tma_identity identity)
{
	u32 place = smp_load_acquire(chain_of(keys, identity));

	for (; place; place = smp_load_acquire(&keys->key[place].next)) {
		const struct tma_key_entry *key = &keys->key[place];
		u32 serial = smp_load_acquire(&key->serial);

		if ((serial & 1) && READ_ONCE(key->identity.id) == identity.id &&
		    (!identity.born || READ_ONCE(key->identity.born) == identity.born))
			return (struct tma_key){ place, serial };
	}
	return (struct tma_key){ TMA_KEY_OTHER };
}

static struct tma_key insert(struct tma_keys *keys, struct tma_identity identity,
			     struct task_struct *task)
{
	u32 place = keys->free[keys->nr_free - 1], *chain = chain_of(keys, identity);
	struct tma_key_entry *key = &keys->key[place];

	WRITE_ONCE(keys->nr_free, keys->nr_free - 1);
	WRITE_ONCE(keys->reach, max(keys->reach, place + 1));
	WRITE_ONCE(key->identity.id, identity.id);
	WRITE_ONCE(key->identity.born, identity.born);
	WRITE_ONCE(key->next, *chain);
	tma_subject_hold(&key->subject, key->comm, keys->plan->by, identity, task);
	key->ended_at = jiffies;
	smp_store_release(&key->serial, key->serial + 1);
	smp_store_release(chain, place);
	return (struct tma_key){ place, key->serial };
}

/* The key of @task, which has @identity; a new one if need be. */
struct tma_key tma_keys_find(struct tma_keys *keys, struct tma_identity identity,
			     struct task_struct *task)
{
	struct tma_key key = search(keys, identity);
	unsigned long flags;

	if (!key.place && READ_ONCE(keys->nr_free)) {
		raw_spin_lock_irqsave(&keys->linking, flags);
		key = search(keys, identity);
		if (!key.place && keys->nr_free)
			key = insert(keys, identity, task);
		raw_spin_unlock_irqrestore(&keys->linking, flags);
	}
	if (!key.place)
		this_cpu_inc(*keys->refused);
	return key;
}

/* A process gets its key under its parent's name, and its own at exec. */
void tma_keys_rename(struct tma_keys *keys, struct tma_key which, struct task_struct *task)
{
	struct tma_key_entry *key = &keys->key[which.place];
	unsigned long flags;

	if (keys->plan->by != TMA_BY_PROCESS || !task->pid ||
	    task->pid != READ_ONCE(key->identity.id) ||
	    !memcmp(key->comm, task->comm, sizeof(key->comm) - 1))
		return;
	raw_spin_lock_irqsave(&key->lock, flags);
	if (READ_ONCE(key->serial) == which.serial)
		memcpy(key->comm, task->comm, sizeof(key->comm) - 1);
	raw_spin_unlock_irqrestore(&key->lock, flags);
}

int tma_key_examine(struct tma_keys *keys, u32 place)
{
	struct tma_key_entry *key = &keys->key[place];

	lockdep_assert_held(&keys->mutex);
	if (!key->subject.ended)
		key->ended_at = jiffies;
	return tma_subject_examine(&key->subject, keys->buffer);
}

void tma_key_evict(struct tma_keys *keys, u32 place)
{
	struct tma_key_entry *key = &keys->key[place];
	u32 *link = chain_of(keys, key->identity);

	lockdep_assert_held(&keys->mutex);
	raw_spin_lock_irq(&key->lock);
	WRITE_ONCE(key->serial, key->serial + 1);
	raw_spin_unlock_irq(&key->lock);

	tma_sums_merge(tma_evicted_sums(keys), tma_key_sums(keys, place), keys->plan);
	memset(tma_key_sums(keys, place), 0, tma_sums_size(keys->plan));
	memset(key->comm, 0, sizeof(key->comm));
	tma_subject_free(&key->subject);
	key->read = false;
	keys->evicted++;

	raw_spin_lock_irq(&keys->linking);
	while (*link != place)
		link = &keys->key[*link].next;
	smp_store_release(link, key->next);
	keys->free[keys->nr_free] = place;
	WRITE_ONCE(keys->nr_free, keys->nr_free + 1);
	raw_spin_unlock_irq(&keys->linking);
}

static int copy_out(struct tma_keys *keys, u32 place, struct tma_key_info *info,
		    struct tma_sums *sums)
{
	struct tma_key_entry *key = &keys->key[place];
	int err;

	sums->slices = 0;
	if (place && !tma_key_in_use(key))
		return 0;
	err = place ? tma_key_examine(keys, place) : 0;
	info->identity = key->identity;
	info->ended = key->read = key->subject.ended;
	raw_spin_lock_irq(&key->lock);
	memcpy(info->name, key->comm, sizeof(key->comm));
	memcpy(sums, tma_key_sums(keys, place), tma_sums_size(keys->plan));
	raw_spin_unlock_irq(&key->lock);
	if (key->subject.path)
		strscpy(info->name, key->subject.path, sizeof(info->name));
	if (place == TMA_KEY_OTHER)
		tma_sums_merge(sums, tma_evicted_sums(keys), keys->plan);
	return err;
}

int tma_keys_read(struct tma_keys *keys, u32 place, u64 *evicted, struct tma_key_info *info,
		  struct tma_sums *sums)
{
	int err;

	mutex_lock(&keys->mutex);
	if (place == TMA_KEY_OTHER) {
		tma_key_logs_drain(keys);
		*evicted = keys->evicted;
	}
	if (*evicted != keys->evicted)
		err = -ESTALE;
	else
		err = place < READ_ONCE(keys->reach) ? copy_out(keys, place, info, sums) : -ENOENT;
	keys->reading = err ? 0 : jiffies ?: 1;
	mutex_unlock(&keys->mutex);
	return err;
}

void tma_keys_count(struct tma_keys *keys, struct tma_key_counts *counts)
{
	int cpu;

	mutex_lock(&keys->mutex);
	counts->used += keys->plan->nr_keys - READ_ONCE(keys->nr_free);
	counts->evicted += keys->evicted;
	mutex_unlock(&keys->mutex);
	for_each_cpu(cpu, keys->plan->cpus)
		counts->refused += READ_ONCE(*per_cpu_ptr(keys->refused, cpu));
}

void tma_keys_let_go(struct tma_keys *keys)
{
	cancel_work_sync(&keys->drain);
	cancel_work_sync(&keys->sweep);
	mutex_lock(&keys->mutex);
	for (u32 place = TMA_KEY_OTHER + 1; place < keys->reach; place++) {
		tma_key_examine(keys, place);
		tma_subject_let_go(&keys->key[place].subject);
		cond_resched();
	}
	mutex_unlock(&keys->mutex);
}

static size_t stride_for(const struct tma_plan *plan)
{
	return L1_CACHE_ALIGN(tma_sums_size(plan));
}

size_t tma_keys_size(const struct tma_plan *plan)
{
	size_t each = stride_for(plan) + sizeof(struct tma_key_entry);

	return plan->by ? (plan->nr_keys + 1) * each + tma_key_logs_size(plan) : 0;
}

struct tma_keys *tma_keys_alloc(const struct tma_plan *plan)
{
	struct tma_keys *keys = tma_vzalloc(struct_size(keys, key, plan->nr_keys + 1));

	if (!keys)
		return NULL;
	keys->plan = plan;
	keys->stride = stride_for(plan);
	keys->hash_bits = order_base_2(plan->nr_keys) + 1;
	keys->reach = TMA_KEY_OTHER + 1;
	keys->swept = jiffies;
	raw_spin_lock_init(&keys->linking);
	mutex_init(&keys->mutex);
	INIT_WORK(&keys->sweep, tma_keys_sweep);
	INIT_WORK(&keys->drain, tma_keys_drain);
	for (u32 i = 0; i <= plan->nr_keys; i++)
		raw_spin_lock_init(&keys->key[i].lock);

	keys->sums = tma_vzalloc((plan->nr_keys + 2) * keys->stride);
	keys->chain = kvcalloc(BIT(keys->hash_bits), sizeof(u32), TMA_GFP);
	keys->free = kvcalloc(plan->nr_keys, sizeof(u32), TMA_GFP);
	keys->refused = alloc_percpu_gfp(u64, TMA_GFP);
	if (!keys->sums || !keys->chain || !keys->free || !keys->refused ||
	    tma_key_logs_alloc(keys)) {
		tma_keys_free(keys);
		return NULL;
	}
	for (u32 place = plan->nr_keys; place != TMA_KEY_OTHER; place--)
		keys->free[keys->nr_free++] = place;
	return keys;
}

void tma_keys_free(struct tma_keys *keys)
{
	if (!keys)
		return;
	cancel_work_sync(&keys->drain);
	cancel_work_sync(&keys->sweep);
	tma_key_logs_free(keys);
	for (u32 i = 0; i < keys->reach; i++)
		tma_subject_free(&keys->key[i].subject);
	free_percpu(keys->refused);
	kvfree(keys->free);
	kvfree(keys->chain);
	vfree(keys->sums);
	vfree(keys);
}
