// SPDX-License-Identifier: GPL-2.0
/* Unsigned LEB128 numbers, little-endian floats and sized strings. */
#include "util/bytes.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define NUMBER_MAX_BYTES 10

uint8_t *bytes_extend(struct bytes *bytes, size_t size)
{
	if (!bytes->at || size > bytes->room - bytes->size) {
		bytes->room = bytes->size + size + bytes->room / 2;
		bytes->at = xreallocarray(bytes->at, bytes->room, 1);
	}
	bytes->size += size;
	return bytes->at + bytes->size - size;
}

void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(bytes_extend(bytes, size), data, size);
}

void bytes_put_number(struct bytes *bytes, uint64_t number)
{
	uint8_t *at = bytes_extend(bytes, NUMBER_MAX_BYTES);

	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	bytes->size = at - bytes->at;
}

void bytes_put_float(struct bytes *bytes, float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = htole32(bits);
	bytes_put(bytes, &bits, sizeof(bits));
}

void bytes_put_sized(struct bytes *bytes, const void *data, size_t size)
{
	bytes_put_number(bytes, size);
	bytes_put(bytes, data, size);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->at);
	*bytes = (struct bytes){ 0 };
}

void cursor_spoil(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->bad = true;
}

uint64_t cursor_number(struct cursor *cursor, uint64_t max)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		if (shift == 63 && byte > 1)
			break;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (number > max)
			break;
		if (byte < 0x80)
			return number;
	}
	cursor_spoil(cursor);
	return 0;
}

float cursor_float(struct cursor *cursor)
{
	uint32_t bits;
	float value;

	if ((size_t)(cursor->end - cursor->at) >= sizeof(bits)) {
		memcpy(&bits, cursor->at, sizeof(bits));
		cursor->at += sizeof(bits);
		bits = le32toh(bits);
		memcpy(&value, &bits, sizeof(value));
		if (isfinite(value) && value >= 0)
			return value;
	}
	cursor_spoil(cursor);
	return 0;
}

struct cursor cursor_sized(struct cursor *cursor)
{
	uint64_t size = cursor_number(cursor, UINT64_MAX);
	const uint8_t *start = cursor->at;

	if (size > (size_t)(cursor->end - start))
		cursor_spoil(cursor);
	if (cursor->bad)
		return *cursor;
	cursor->at += size;
	return (struct cursor){ start, cursor->at, false };
}
