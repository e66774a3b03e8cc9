// SPDX-License-Identifier: GPL-2.0
/* Keeps the lock that was most waited for in each line. */
#include "analysis/lines/locks.h"

#include <string.h>

#include "util/alloc.h"

/* The kernel's LCB_F_ flags. */
enum {
	LOCK_SPIN = 1 << 0,
	LOCK_READ = 1 << 1,
	LOCK_WRITE = 1 << 2,
	LOCK_RT = 1 << 3,
	LOCK_PERCPU = 1 << 4,
	LOCK_MUTEX = 1 << 5,
};

struct lock {
	uint64_t line;
	uint32_t offset, flags;
	uint64_t waits; /* for this lock, less those for others in its line */
};

void locks_init(struct locks *locks, size_t memory)
{
	hashmap_init(&locks->lines, sizeof(uint64_t), sizeof(struct lock), memory);
}

void locks_free(struct locks *locks)
{
	hashmap_free(&locks->lines);
}

static bool halve(void *entry, void *context)
{
	(void)context;
	return (((struct lock *)entry)->waits /= 2) > 0;
}

void locks_add(struct locks *locks, const struct lock_wait *wait)
{
	uint64_t address = wait->address, line = address - address % LINE_SIZE;
	struct lock *lock;

	while (hashmap_is_full(&locks->lines))
		hashmap_filter(&locks->lines, halve, NULL);
	lock = hashmap_get(&locks->lines, &line);
	if (lock->waits && lock->offset != address - line)
		lock->waits--;
	else
		*lock = (struct lock){ line, address - line, wait->flags, lock->waits + 1 };
}

static const char *kind_of(uint32_t flags)
{
	if (flags & LOCK_MUTEX)
		return "mutex";
	if (flags & LOCK_PERCPU)
		return "percpu-rwsem";
	if (flags & (LOCK_READ | LOCK_WRITE))
		return flags & LOCK_SPIN ? "rwlock" : "rwsem";
	if (flags & LOCK_RT)
		return "rt-mutex";
	return flags & LOCK_SPIN ? "spinlock" : "semaphore";
}

const char *locks_find(const struct locks *locks, uint64_t address, int *offset)
{
	const struct lock *lock = hashmap_find(&locks->lines, &address);

	if (!lock)
		return NULL;
	*offset = (int)lock->offset;
	return kind_of(lock->flags);
}

const char *locks_type(const char *kind)
{
	static const char *const types[][2] = {
		{ "percpu-rwsem", "percpu_rw_semaphore" },
		{ "rwlock", "qrwlock" },
		{ "rwsem", "rw_semaphore" },
		{ "rt-mutex", "rt_mutex_base" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(kind, types[i][0]))
			return types[i][1];
	return kind;
}
