/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table that never outgrows the memory it is given. An entry starts with its key. */
#ifndef UTIL_HASHMAP_H
#define UTIL_HASHMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hashmap {
	size_t key_size, entry_size;
	size_t nr, capacity;
	char *entries; /* in the order of their arrival */
	uint32_t *slots;
	size_t nr_slots;
};

/* Keys are compared as bytes, so they must have no padding. */
void hashmap_init(struct hashmap *map, size_t key_size, size_t entry_size, size_t memory);
void hashmap_free(struct hashmap *map);

void *hashmap_find(const struct hashmap *map, const void *key);
/* Finds the entry or adds it, zeroed but for the key. NULL if the table is full. */
void *hashmap_get(struct hashmap *map, const void *key);

/* Removes the entries that @keep refuses. The others move. */
void hashmap_filter(struct hashmap *map, bool (*keep)(void *entry, void *context), void *context);

static inline void *hashmap_at(const struct hashmap *map, size_t index)
{
	return map->entries + index * map->entry_size;
}

static inline size_t hashmap_index(const struct hashmap *map, const void *entry)
{
	return (size_t)((const char *)entry - map->entries) / map->entry_size;
}

static inline bool hashmap_is_full(const struct hashmap *map)
{
	return map->nr == map->capacity;
}

#endif
