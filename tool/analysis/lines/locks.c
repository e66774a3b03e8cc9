// SPDX-License-Identifier: GPL-2.0
/* The tracepoint gives a lock's address and its kind. It is there from Linux 5.19 on. */
#include "analysis/lines/locks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/lines/lines.h"

/* Not the copy under debugfs: to look there is to mount it. */
#define FORMAT_PATH "/sys/kernel/tracing/events/lock/contention_begin/format"
#define LOCK_HZ 200

/* The kernel's LCB_F_ flags. */
enum {
	WAIT_SPIN = 1 << 0,
	WAIT_READ = 1 << 1,
	WAIT_WRITE = 1 << 2,
	WAIT_RT = 1 << 3,
	WAIT_PERCPU = 1 << 4,
	WAIT_MUTEX = 1 << 5,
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

static void number_after(const char *line, const char *mark, int *number)
{
	const char *at = strstr(line, mark);

	if (at)
		*number = (int)strtol(at + strlen(mark), NULL, 10);
}

bool locks_event(struct locks *locks, FILE *format, struct sample_event *event)
{
	char line[256];
	int id = 0;

	locks->address_at = locks->flags_at = 0;
	while (format && fgets(line, sizeof(line), format)) {
		number_after(line, "ID:", &id);
		number_after(line, " lock_addr;\toffset:", &locks->address_at);
		number_after(line, " flags;\toffset:", &locks->flags_at);
	}
	*event = (struct sample_event){
		.name = "lock:contention_begin",
		.type = PERF_TYPE_TRACEPOINT,
		.config = id,
		.kernel_only = true,
		.raw = true,
		.optional = true,
		.first_period = 11,
		.min_period = 1,
		.hz = LOCK_HZ,
	};
	return id > 0 && locks->address_at > 0 && locks->flags_at > 0;
}

bool locks_find_event(struct locks *locks, struct sample_event *event)
{
	FILE *format = fopen(FORMAT_PATH, "re");
	bool found = locks_event(locks, format, event);

	if (format)
		fclose(format);
	return found;
}

static bool halve(void *entry, void *context)
{
	(void)context;
	return (((struct lock *)entry)->waits /= 2) > 0;
}

void locks_add(struct locks *locks, const struct sample *sample)
{
	uint64_t address, line;
	struct lock *lock;
	uint32_t flags;

	if (locks->address_at + sizeof(address) > sample->raw_size ||
	    locks->flags_at + sizeof(flags) > sample->raw_size)
		return;
	memcpy(&address, sample->raw + locks->address_at, sizeof(address));
	memcpy(&flags, sample->raw + locks->flags_at, sizeof(flags));
	while (hashmap_is_full(&locks->lines))
		hashmap_filter(&locks->lines, halve, NULL);
	line = address - address % LINE_SIZE;
	lock = hashmap_get(&locks->lines, &line);
	if (lock->waits && lock->offset != address - line)
		lock->waits--;
	else
		*lock = (struct lock){ line, address - line, flags, lock->waits + 1 };
}

static const char *kind_of(uint32_t flags)
{
	if (flags & WAIT_MUTEX)
		return "mutex";
	if (flags & WAIT_PERCPU)
		return "percpu-rwsem";
	if (flags & (WAIT_READ | WAIT_WRITE))
		return flags & WAIT_SPIN ? "rwlock" : "rwsem";
	if (flags & WAIT_RT)
		return "rt-mutex";
	return flags & WAIT_SPIN ? "spinlock" : "semaphore";
}

const char *locks_find(const struct locks *locks, uint64_t address, int *offset)
{
	const struct lock *lock = hashmap_find(&locks->lines, &address);

	if (!lock)
		return NULL;
	*offset = (int)lock->offset;
	return kind_of(lock->flags);
}
