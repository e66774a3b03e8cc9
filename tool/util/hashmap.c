// SPDX-License-Identifier: GPL-2.0
/* Open addressing over an array of entries. Pages are touched only as entries arrive. */
#include "util/hashmap.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define SLOTS_PER_ENTRY 2
#define MAX_CAPACITY ((size_t)1 << 30)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

void table_init(struct table *table, size_t key_size, size_t entry_size, size_t memory)
{
	size_t capacity = memory / (entry_size + SLOTS_PER_ENTRY * sizeof(*table->slots));

	if (capacity > MAX_CAPACITY)
		capacity = MAX_CAPACITY;
	*table = (struct table){
		.key_size = key_size,
		.entry_size = entry_size,
		.capacity = capacity,
		.entries = xcalloc(capacity, entry_size),
		.nr_slots = SLOTS_PER_ENTRY * capacity + 1,
	};
	table->slots = xcalloc(table->nr_slots, sizeof(*table->slots));
}

void table_free(struct table *table)
{
	free(table->entries);
	free(table->slots);
	*table = (struct table){ 0 };
}

static uint32_t hash(const char *key, size_t size)
{
	uint64_t sum = 0;

	for (size_t at = 0; at < size; at += sizeof(sum)) {
		uint64_t word = 0;

		memcpy(&word, key + at, size - at < sizeof(word) ? size - at : sizeof(word));
		sum = (sum ^ word) * GOLDEN_RATIO;
		sum ^= sum >> 29;
	}
	return (sum * GOLDEN_RATIO) >> 32;
}

/* The slot that holds the key's index plus one, or the empty one that would. */
static uint32_t *slot_of(const struct table *table, const void *key)
{
	size_t at = hash(key, table->key_size) % table->nr_slots;

	while (table->slots[at] &&
	       memcmp(table_at(table, table->slots[at] - 1), key, table->key_size) != 0)
		at = (at + 1) % table->nr_slots;
	return &table->slots[at];
}

void *table_find(const struct table *table, const void *key)
{
	uint32_t slot = *slot_of(table, key);

	return slot ? table_at(table, slot - 1) : NULL;
}

void *table_get(struct table *table, const void *key)
{
	uint32_t *slot = slot_of(table, key);

	if (*slot)
		return table_at(table, *slot - 1);
	if (table_is_full(table))
		return NULL;
	*slot = ++table->nr;
	return memcpy(memset(table_at(table, *slot - 1), 0, table->entry_size), key,
		      table->key_size);
}

void table_filter(struct table *table, bool (*keep)(void *entry, void *context), void *context)
{
	size_t before = table->nr;

	memset(table->slots, 0, table->nr_slots * sizeof(*table->slots));
	table->nr = 0;
	for (size_t i = 0; i < before; i++) {
		void *entry = table_at(table, i);

		if (!keep(entry, context))
			continue;
		entry = memmove(table_at(table, table->nr), entry, table->entry_size);
		*slot_of(table, entry) = ++table->nr;
	}
}
