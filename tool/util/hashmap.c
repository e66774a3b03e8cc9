// SPDX-License-Identifier: GPL-2.0
/* Open addressing over an array of entries. Pages are touched only as entries arrive. */
#include "util/hashmap.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define SLOTS_PER_ENTRY 2
#define MAX_CAPACITY ((size_t)1 << 30)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

void hashmap_init(struct hashmap *map, size_t key_size, size_t entry_size, size_t memory)
{
	size_t capacity = memory / (entry_size + SLOTS_PER_ENTRY * sizeof(*map->slots));

	if (capacity > MAX_CAPACITY)
		capacity = MAX_CAPACITY;
	*map = (struct hashmap){
		.key_size = key_size,
		.entry_size = entry_size,
		.capacity = capacity,
		.entries = xcalloc(capacity, entry_size),
		.nr_slots = SLOTS_PER_ENTRY * capacity + 1,
	};
	map->slots = xcalloc(map->nr_slots, sizeof(*map->slots));
}

void hashmap_free(struct hashmap *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct hashmap){ 0 };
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
static uint32_t *slot_of(const struct hashmap *map, const void *key)
{
	size_t at = hash(key, map->key_size) % map->nr_slots;

	while (map->slots[at] &&
	       memcmp(hashmap_at(map, map->slots[at] - 1), key, map->key_size) != 0)
		at = (at + 1) % map->nr_slots;
	return &map->slots[at];
}

void *hashmap_find(const struct hashmap *map, const void *key)
{
	uint32_t slot = *slot_of(map, key);

	return slot ? hashmap_at(map, slot - 1) : NULL;
}

void *hashmap_get(struct hashmap *map, const void *key)
{
	uint32_t *slot = slot_of(map, key);

	if (*slot)
		return hashmap_at(map, *slot - 1);
	if (hashmap_is_full(map))
		return NULL;
	*slot = ++map->nr;
	return memcpy(memset(hashmap_at(map, *slot - 1), 0, map->entry_size), key, map->key_size);
}

void hashmap_filter(struct hashmap *map, bool (*keep)(void *entry, void *context), void *context)
{
	size_t before = map->nr;

	memset(map->slots, 0, map->nr_slots * sizeof(*map->slots));
	map->nr = 0;
	for (size_t i = 0; i < before; i++) {
		void *entry = hashmap_at(map, i);

		if (!keep(entry, context))
			continue;
		entry = memmove(hashmap_at(map, map->nr), entry, map->entry_size);
		*slot_of(map, entry) = ++map->nr;
	}
}
