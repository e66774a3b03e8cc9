// SPDX-License-Identifier: GPL-2.0
/*
 * The table of keys. It is looked up and added to in the middle of a context switch, where nothing
 * can be allocated or woken, so all of it exists from the start and look-ups take no lock.
 */
#include "keys.h"

#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>

#include "alloc.h"

struct entry {
	struct tma_identity identity; /* constant once it is in the index */
	raw_spinlock_t lock;	      /* guards @comm and the key's sums */
	char comm[TASK_COMM_LEN];
	struct cgroup *cgroup; /* held until it has a @path, so that it may go before that */
	char *path;	       /* under the table's @naming */
} ____cacheline_aligned;

struct tma_keys {
	const struct tma_plan *plan;
	void *sums;
	size_t stride; /* between keys' sums */
	u32 *index;    /* open addressing, at most half full; 0 is a free place */
	unsigned int index_bits;

	raw_spinlock_t adding; /* guards writes to @index and @used */
	u32 used;

	struct mutex naming;
	struct work_struct name_work;
	u32 named; /* keys below this have their path; under @naming */

	struct entry key[];
};

static struct tma_sums *sums_of(const struct tma_keys *keys, u32 key)
{
	return keys->sums + key * keys->stride;
}

#ifdef CONFIG_CGROUPS
static u64 cgroup_id_of(struct task_struct *task)
{
	return cgroup_id(task_dfl_cgroup(task));
}

static void hold_cgroup(struct entry *key, struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);

	/* A task that has just been moved is seen again, under its new cgroup. */
	if (cgroup_id(cgroup) == key->identity.id && cgroup_tryget(cgroup))
		key->cgroup = cgroup;
}

static void drop_cgroup(struct entry *key)
{
	if (key->cgroup)
		cgroup_put(key->cgroup);
	key->cgroup = NULL;
}

static int name_cgroup(struct entry *key, char *buffer)
{
	if (!key->cgroup)
		return 0;
	buffer[0] = '\0';
	cgroup_path(key->cgroup, buffer, TMA_MAX_KEY_NAME);
	key->path = kstrndup(buffer, TMA_MAX_KEY_NAME - 1, TMA_GFP);
	if (!key->path)
		return -ENOMEM;
	drop_cgroup(key);
	return 0;
}
#else /* plan.c refuses to attribute to cgroups */
#define cgroup_id_of(task) 0
#define hold_cgroup(key, task) ((void)0)
#define drop_cgroup(key) ((void)0)
#define name_cgroup(key, buffer) 0
#endif

struct tma_identity tma_keys_identify(const struct tma_keys *keys, struct task_struct *task)
{
	struct tma_identity identity = { .id = task->tgid };

	rcu_read_lock();
	if (keys->plan->by == TMA_BY_CGROUP)
		identity.id = cgroup_id_of(task);
	/* The leader of a thread that is dead may have been freed. Each CPU has an idle task. */
	else if (task->tgid && pid_alive(task))
		identity.born = task->group_leader->start_time;
	rcu_read_unlock();
	return identity;
}

/* The key that has @identity, or 0. Either way, *@place is where the search ended. */
static u32 search(const struct tma_keys *keys, struct tma_identity identity, u32 *place)
{
	u32 mask = BIT(keys->index_bits) - 1, key;

	for (*place = hash_64(identity.id, keys->index_bits);; *place = (*place + 1) & mask) {
		key = smp_load_acquire(&keys->index[*place]);
		if (!key || (keys->key[key].identity.id == identity.id &&
			     (!identity.born || keys->key[key].identity.born == identity.born)))
			return key;
	}
}

static void describe(const struct tma_keys *keys, struct entry *key, struct task_struct *task)
{
	rcu_read_lock();
	if (keys->plan->by == TMA_BY_CGROUP)
		hold_cgroup(key, task);
	else if (!task->tgid)
		strscpy(key->comm, "idle", sizeof(key->comm));
	else
		memcpy(key->comm, (pid_alive(task) ? task->group_leader : task)->comm,
		       sizeof(key->comm) - 1);
	rcu_read_unlock();
}

/* The key of @task, which has @identity; a new one if need be. */
u32 tma_keys_find(struct tma_keys *keys, struct tma_identity identity, struct task_struct *task)
{
	u32 place, key = search(keys, identity, &place);
	unsigned long flags;

	if (key || READ_ONCE(keys->used) > keys->plan->nr_keys)
		return key;
	raw_spin_lock_irqsave(&keys->adding, flags);
	key = search(keys, identity, &place);
	if (!key && keys->used <= keys->plan->nr_keys) {
		key = keys->used;
		keys->key[key].identity = identity;
		describe(keys, &keys->key[key], task);
		smp_store_release(&keys->index[place], key);
		smp_store_release(&keys->used, key + 1);
	}
	raw_spin_unlock_irqrestore(&keys->adding, flags);
	return key;
}

/* A process gets its key under its parent's name, and its own at exec. */
void tma_keys_rename(struct tma_keys *keys, u32 index, struct task_struct *task)
{
	struct entry *key = &keys->key[index];
	unsigned long flags;

	if (keys->plan->by != TMA_BY_PROCESS || !task->pid || task->pid != key->identity.id ||
	    !memcmp(key->comm, task->comm, sizeof(key->comm) - 1))
		return;
	raw_spin_lock_irqsave(&key->lock, flags);
	memcpy(key->comm, task->comm, sizeof(key->comm) - 1);
	raw_spin_unlock_irqrestore(&key->lock, flags);
}

void tma_keys_add(struct tma_keys *keys, u32 key, const struct tma_slice *slice)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&keys->key[key].lock, flags);
	tma_sums_add(sums_of(keys, key), keys->plan, slice);
	raw_spin_unlock_irqrestore(&keys->key[key].lock, flags);
}

static int name_new_keys(struct tma_keys *keys)
{
	u32 used = smp_load_acquire(&keys->used);
	char *buffer;
	int err = 0;

	lockdep_assert_held(&keys->naming);
	if (keys->named == used)
		return 0;
	buffer = kmalloc(TMA_MAX_KEY_NAME, TMA_GFP);
	if (!buffer)
		return -ENOMEM;
	while (keys->named < used && !(err = name_cgroup(&keys->key[keys->named], buffer)))
		WRITE_ONCE(keys->named, keys->named + 1);
	kfree(buffer);
	return err;
}

static void name_as_work(struct work_struct *work)
{
	struct tma_keys *keys = container_of(work, struct tma_keys, name_work);

	mutex_lock(&keys->naming);
	name_new_keys(keys);
	mutex_unlock(&keys->naming);
}

void tma_keys_name_soon(struct tma_keys *keys)
{
	if (keys->plan->by == TMA_BY_CGROUP && READ_ONCE(keys->named) != READ_ONCE(keys->used))
		queue_work(system_dfl_wq, &keys->name_work);
}

int tma_keys_read(struct tma_keys *keys, u32 index, u64 *id, char *name, struct tma_sums *sums)
{
	struct entry *key;
	int err;

	if (index >= smp_load_acquire(&keys->used))
		return -ENOENT;
	key = &keys->key[index];
	*id = key->identity.id;
	mutex_lock(&keys->naming);
	err = name_new_keys(keys);
	raw_spin_lock_irq(&key->lock);
	strscpy(name, key->path ?: key->comm, key->path ? TMA_MAX_KEY_NAME : sizeof(key->comm));
	memcpy(sums, sums_of(keys, index), tma_sums_size(keys->plan));
	raw_spin_unlock_irq(&key->lock);
	mutex_unlock(&keys->naming);
	return err;
}

static size_t stride_for(const struct tma_plan *plan)
{
	return L1_CACHE_ALIGN(tma_sums_size(plan));
}

size_t tma_keys_size(const struct tma_plan *plan)
{
	return plan->by ? (plan->nr_keys + 1) * (stride_for(plan) + sizeof(struct entry)) : 0;
}

struct tma_keys *tma_keys_alloc(const struct tma_plan *plan)
{
	struct tma_keys *keys = tma_vzalloc(struct_size(keys, key, plan->nr_keys + 1));

	if (!keys)
		return NULL;
	keys->plan = plan;
	keys->stride = stride_for(plan);
	keys->index_bits = order_base_2(plan->nr_keys) + 1;
	keys->used = TMA_KEY_OTHER + 1;
	raw_spin_lock_init(&keys->adding);
	mutex_init(&keys->naming);
	INIT_WORK(&keys->name_work, name_as_work);
	for (u32 i = 0; i <= plan->nr_keys; i++)
		raw_spin_lock_init(&keys->key[i].lock);

	keys->sums = tma_vzalloc((plan->nr_keys + 1) * keys->stride);
	keys->index = kvcalloc(BIT(keys->index_bits), sizeof(u32), TMA_GFP);
	if (keys->sums && keys->index)
		return keys;
	tma_keys_free(keys);
	return NULL;
}

void tma_keys_free(struct tma_keys *keys)
{
	if (!keys)
		return;
	cancel_work_sync(&keys->name_work);
	for (u32 i = 0; i < keys->used; i++) {
		drop_cgroup(&keys->key[i]);
		kfree(keys->key[i].path);
	}
	kvfree(keys->index);
	vfree(keys->sums);
	vfree(keys);
}
