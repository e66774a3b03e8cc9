// SPDX-License-Identifier: GPL-2.0
/* Finds the keys that have ended, and chooses those that give their places back. */
#include "compat.h"
#include "key_table.h"

#define SWEEP_PERIOD (4 * HZ)
#define SHORT_PERIOD (HZ / 50)	 /* of a table that is short of room */
#define STUCK_PERIOD (HZ / 4)	 /* and that a sweep left so */
#define READER_PATIENCE (HZ / 4) /* a dump that stalls for longer may be made to fail */

static bool has_free_quarters(const struct tma_keys *keys, unsigned int quarters)
{
	return 4 * READ_ONCE(keys->nr_free) >= quarters * keys->plan->nr_keys;
}

static bool may_go(const struct tma_keys *keys, u32 place, bool unread_too)
{
	const struct tma_key_entry *key = &keys->key[place];

	return tma_key_in_use(key) && key->subject.ended && (key->read || unread_too);
}

static u64 cycles_of(const struct tma_keys *keys, u32 place)
{
	return READ_ONCE(tma_key_sums(keys, place)->always[0]);
}

/* Those with no more cycles than the mean: a long build stays, and its compilers go. */
static bool evict_lighter(struct tma_keys *keys, bool unread_too)
{
	u32 reach = READ_ONCE(keys->reach), count = 0;
	u64 before = keys->evicted, cycles = 0;

	for (u32 place = 1; place < reach; place++)
		if (may_go(keys, place, unread_too)) {
			cycles += cycles_of(keys, place);
			count++;
		}
	for (u32 place = 1; count && place < reach; place++) {
		if (may_go(keys, place, unread_too) && cycles_of(keys, place) <= cycles / count)
			tma_key_evict(keys, place);
		cond_resched();
	}
	return keys->evicted != before;
}

static void make_room(struct tma_keys *keys)
{
	while (!has_free_quarters(keys, 2) && evict_lighter(keys, false))
		;
	while (!has_free_quarters(keys, 1) && evict_lighter(keys, true))
		;
}

void tma_keys_sweep(struct work_struct *work)
{
	struct tma_keys *keys = container_of(work, struct tma_keys, sweep);
	bool evicts;

	mutex_lock(&keys->mutex);
	tma_key_logs_drain(keys);
	evicts = keys->plan->reuses_keys &&
		 (!keys->reading || time_after(jiffies, keys->reading + READER_PATIENCE));
	for (u32 place = 1, reach = READ_ONCE(keys->reach); place < reach; place++) {
		const struct tma_key_entry *key = &keys->key[place];

		if (!tma_key_in_use(key))
			continue;
		tma_key_examine(keys, place);
		if (evicts && key->read && time_after(jiffies, key->ended_at + TMA_LINGER_S * HZ))
			tma_key_evict(keys, place);
		cond_resched();
	}
	if (evicts && !has_free_quarters(keys, 1))
		make_room(keys);
	WRITE_ONCE(keys->stuck, evicts && !has_free_quarters(keys, 1));
	WRITE_ONCE(keys->swept, jiffies);
	mutex_unlock(&keys->mutex);
}

void tma_keys_drain(struct work_struct *work)
{
	struct tma_keys *keys = container_of(work, struct tma_keys, drain);

	mutex_lock(&keys->mutex);
	tma_key_logs_drain(keys);
	mutex_unlock(&keys->mutex);
}

/* Testing first spares the work's cache line, while each CPU in turn finds the same thing due. */
static void queue_once(struct work_struct *work)
{
	if (!work_pending(work))
		queue_work(system_dfl_wq, work);
}

void tma_keys_tend(struct tma_keys *keys)
{
	unsigned long period = SWEEP_PERIOD;

	if (keys->plan->reuses_keys && !has_free_quarters(keys, 1))
		period = READ_ONCE(keys->stuck) ? STUCK_PERIOD : SHORT_PERIOD;
	if (time_after(jiffies, READ_ONCE(keys->swept) + period))
		queue_once(&keys->sweep);
	else if (tma_key_log_is_filling(keys))
		queue_once(&keys->drain);
}
