/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers and strings of the recording format, to and from memory. */
#ifndef UTIL_BYTES_H
#define UTIL_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

#endif
