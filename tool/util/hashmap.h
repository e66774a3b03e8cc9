/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table that never outgrows the memory it is given. An entry starts with its key. */
#ifndef UTIL_HASHMAP_H
#define UTIL_HASHMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
	size_t key_size, entry_size;
	size_t nr, capacity;
	char *entries; /* in the order of their arrival */
	uint32_t *slots;
	size_t nr_slots;
};

/* Keys are compared as bytes, so they must have no padding. */
void table_init(struct table *table, size_t key_size, size_t entry_size, size_t memory);
void table_free(struct table *table);

void *table_find(const struct table *table, const void *key);
/* Finds the entry or adds it, zeroed but for the key. NULL if the table is full. */
void *table_get(struct table *table, const void *key);

/* Removes the entries that @keep refuses. The others move. */
void table_filter(struct table *table, bool (*keep)(void *entry, void *context), void *context);

static inline void *table_at(const struct table *table, size_t index)
{
	return table->entries + index * table->entry_size;
}

static inline size_t table_index(const struct table *table, const void *entry)
{
	return (size_t)((const char *)entry - table->entries) / table->entry_size;
}

static inline bool table_is_full(const struct table *table)
{
	return table->nr == table->capacity;
}

#endif
