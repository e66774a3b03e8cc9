/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers and strings of binary formats, to and from memory. */
#ifndef UTIL_BYTES_H
#define UTIL_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Starts zeroed, and grows. */
struct bytes {
	uint8_t *at;
	size_t size, room;
};

/* Adds @size bytes, and returns them for the caller to fill. */
uint8_t *bytes_extend(struct bytes *bytes, size_t size);
void bytes_put(struct bytes *bytes, const void *data, size_t size);
void bytes_put_number(struct bytes *bytes, uint64_t number);
void bytes_put_float(struct bytes *bytes, float value);
/* The size, then the data. */
void bytes_put_sized(struct bytes *bytes, const void *data, size_t size);
void bytes_free(struct bytes *bytes);

/* Once a read has gone wrong, @bad stays set, and all reads give zero. */
struct cursor {
	const uint8_t *at, *end;
	bool bad;
};

void cursor_spoil(struct cursor *cursor);
/* A number above @max is bad. */
uint64_t cursor_number(struct cursor *cursor, uint64_t max);
/* One that is negative or not finite is bad. */
float cursor_float(struct cursor *cursor);
struct cursor cursor_sized(struct cursor *cursor);

static inline struct cursor cursor_of(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, (const uint8_t *)bytes + size, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* Passes over @count things of @size, and returns the first; or NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t count, size_t size)
{
	const uint8_t *at = cursor->at;

	if (cursor->bad || count > cursor_left(cursor) / size) {
		cursor_spoil(cursor);
		return NULL;
	}
	cursor->at += count * size;
	return at;
}

/* A number of @size bytes, up to 8, with the lowest first. */
static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
	const void *at = cursor_take(cursor, 1, size);
	uint64_t number = 0;

	if (at)
		memcpy(&number, at, size);
	return le64toh(number);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_fixed(cursor, sizeof(uint64_t));
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_fixed(cursor, sizeof(uint32_t));
}

/* One that ends in a zero; or NULL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1, 1);
}

#endif
