// SPDX-License-Identifier: GPL-2.0
/* Walks the records of a perf.data. The compressed ones are pieces of one stream of records. */
#include <sys/param.h>

#include "source/common/perf_record.h"
#include "source/perfdata/input.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define NO_SUCH_TYPE 256 /* perf has come to about 90 */

#define CUT_SHORT "is cut short"
#define DAMAGED "is damaged"

static void *stop(struct input *input, const char *damage)
{
	input->damage = input->damage ?: damage;
	return NULL;
}

static bool read_bytes(struct input *input, void *bytes, size_t size)
{
	if (size > input->end - input->position)
		return stop(input, DAMAGED);
	if (fread_unlocked(bytes, 1, size, input->file) != size)
		return stop(input, ferror(input->file) ? "cannot be read" : CUT_SHORT);
	input->position += size;
	return true;
}

size_t input_payload(struct input *input, void *bytes, size_t size)
{
	size_t got = fread(bytes, 1, MIN(size, input->payload), input->file);

	input->position += got;
	input->payload -= got;
	if (!got && input->payload)
		stop(input, CUT_SHORT);
	return got;
}

static bool is_plausible(const struct perf_event_header *header)
{
	return header->type && header->type < NO_SUCH_TYPE && header->size >= HEADER_SIZE;
}

static bool is_at_end(struct input *input)
{
	if (input->end != UINT64_MAX)
		return input->position == input->end;
	return ungetc(getc_unlocked(input->file), input->file) == EOF;
}

static const struct perf_event_header *next_in_file(struct input *input)
{
	const struct perf_event_header *header = (const void *)input->record;
	struct cursor body;

	while (input->payload && input_payload(input, input->record, sizeof(input->record)))
		continue;
	if (input->damage)
		return NULL;
	input->damaged_at = input->position;
	if (is_at_end(input))
		return input->nr_unpacked ? stop(input, CUT_SHORT) : NULL;
	if (!read_bytes(input, input->record, HEADER_SIZE) || !is_plausible(header) ||
	    !read_bytes(input, input->record + 1, header->size - HEADER_SIZE))
		return stop(input, DAMAGED);
	body = record_body(header);
	if (header->type == PERF_RECORD_AUXTRACE)
		input->payload = cursor_u64(&body);
	else if (header->type == PERF_RECORD_HEADER_TRACING_DATA)
		input->payload = cursor_u32(&body);
	return input->payload <= input->end - input->position ? header : stop(input, DAMAGED);
}

/* False if the compressed records so far do not hold that much. */
static bool unpack_up_to(struct input *input, size_t size)
{
	ZSTD_outBuffer out = { input->unpacked, size, input->nr_unpacked };

	while (out.pos < size) {
		if (ZSTD_isError(ZSTD_decompressStream(input->zstd, &out, &input->packed)))
			return stop(input, DAMAGED);
		input->nr_unpacked = out.pos;
		if (input->packed.pos == input->packed.size)
			break;
	}
	return out.pos >= size;
}

static const struct perf_event_header *next_unpacked(struct input *input)
{
	const struct perf_event_header *header = (const void *)input->unpacked;

	if (input->packed.src && unpack_up_to(input, HEADER_SIZE)) {
		if (!is_plausible(header))
			return stop(input, DAMAGED);
		if (unpack_up_to(input, header->size)) {
			input->nr_unpacked = 0;
			return header;
		}
	}
	input->packed.src = NULL;
	return NULL;
}

static void start_unpacking(struct input *input, const struct perf_event_header *header)
{
	struct cursor body = record_body(header);
	uint64_t size =
		header->type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);

	input->zstd = input->zstd ?: ZSTD_createDStream();
	input->packed = (ZSTD_inBuffer){ cursor_take(&body, size, 1), size, 0 };
	if (body.bad || !input->zstd)
		stop(input, DAMAGED);
}

const struct perf_event_header *input_next(struct input *input)
{
	while (!input->damage) {
		const struct perf_event_header *header = next_unpacked(input);

		if (header)
			return header;
		header = next_in_file(input);
		if (!header || (header->type != PERF_RECORD_COMPRESSED &&
				header->type != PERF_RECORD_COMPRESSED2))
			return header;
		start_unpacking(input, header);
	}
	return NULL;
}
