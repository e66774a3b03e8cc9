// SPDX-License-Identifier: GPL-2.0
/* Parses perf records, never reading past their end. */
#include "source/common/perf_record.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "util/alloc.h"

#define MISC_MMAP_BUILD_ID (1 << 14) /* Linux 5.12 */

/* In the order in which a sample starts, and in which any other record ends. */
static const uint64_t leading[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
				    PERF_SAMPLE_TIME,	    PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
				    PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU };
static const uint64_t trailing[] = {
	PERF_SAMPLE_TID,       PERF_SAMPLE_TIME, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,	 PERF_SAMPLE_IDENTIFIER
};

uint64_t record_field(const struct perf_event_header *header, uint64_t fields, uint64_t field)
{
	struct cursor body = record_body(header);
	size_t words = 0;

	if (!(fields & field))
		return 0;
	if (header->type == PERF_RECORD_SAMPLE) {
		for (size_t i = 0; leading[i] != field; i++)
			words += !!(fields & leading[i]);
	} else {
		words = cursor_left(&body) / sizeof(uint64_t) - 1;
		for (size_t i = ARRAY_SIZE(trailing) - 1; trailing[i] != field; i--)
			words -= !!(fields & trailing[i]);
	}
	cursor_take(&body, words, sizeof(uint64_t));
	return cursor_u64(&body);
}

uint64_t record_time(const struct perf_event_header *header)
{
	return record_field(header, RECORD_COMMON_FIELDS, PERF_SAMPLE_TIME);
}

uint64_t record_event_id(const struct perf_event_header *header)
{
	return record_field(header, RECORD_COMMON_FIELDS, PERF_SAMPLE_IDENTIFIER);
}

static void take_task(struct cursor *cursor, struct record *record)
{
	record->pid = (pid_t)cursor_u32(cursor);
	record->tid = (pid_t)cursor_u32(cursor);
}

static void take_build_id(struct cursor *cursor, struct build_id *id)
{
	uint8_t size = (uint8_t)cursor_u32(cursor);
	const uint8_t *bytes = cursor_take(cursor, 1, sizeof(id->bytes));

	id->size = bytes ? MIN(size, sizeof(id->bytes)) : 0;
	if (bytes)
		memcpy(id->bytes, bytes, id->size);
}

static void take_inode(struct cursor *cursor, struct map *map)
{
	uint32_t major = cursor_u32(cursor);

	map->device = makedev(major, cursor_u32(cursor));
	map->inode = cursor_u64(cursor);
	cursor_u64(cursor); /* its generation */
}

static void take_map(struct cursor *cursor, const struct perf_event_header *header,
		     struct record *record)
{
	struct map *map = &record->map;

	take_task(cursor, record);
	*map = (struct map){ .start = cursor_u64(cursor),
			     .executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA) };
	map->end = map->start + cursor_u64(cursor);
	map->offset = cursor_u64(cursor);
	if (header->type == PERF_RECORD_MMAP2) {
		if (header->misc & MISC_MMAP_BUILD_ID)
			take_build_id(cursor, &map->build_id);
		else
			take_inode(cursor, map);
		map->executable = cursor_u32(cursor) & PROT_EXEC;
		map->shared = cursor_u32(cursor) & MAP_SHARED;
	}
	map->path = cursor_string(cursor);
}

/* An event on a CPU names the next thread as one leaves. One on a thread tells only of that. */
static bool take_switch(struct cursor *cursor, const struct perf_event_header *header,
			uint64_t fields, struct record *record)
{
	uint64_t task = record_field(header, fields, PERF_SAMPLE_TID);

	if (header->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		if (header->type != PERF_RECORD_SWITCH_CPU_WIDE)
			return false;
		task = cursor_u64(cursor);
	}
	record->pid = (pid_t)task;
	record->tid = (pid_t)(task >> 32);
	record->cpu = (int)record_field(header, fields, PERF_SAMPLE_CPU);
	return fields & PERF_SAMPLE_TID && fields & PERF_SAMPLE_CPU;
}

bool record_parse_from(const struct perf_event_header *header, const struct perf_event_attr *attr,
		       enum record_arch arch, struct record *record)
{
	uint64_t fields =
		attr->sample_id_all || header->type == PERF_RECORD_SAMPLE ? attr->sample_type : 0;
	struct cursor cursor = record_body(header);

	record->time = record_field(header, fields, PERF_SAMPLE_TIME);
	record->pid = record->tid = 0;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		record->kind = RECORD_SAMPLE;
		record_take_sample(&cursor, header->misc, attr, arch, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->kind = RECORD_MAP;
		take_map(&cursor, header, record);
		break;
	case PERF_RECORD_COMM:
		record->kind =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
		take_task(&cursor, record);
		record->name = cursor_string(&cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->pid = (pid_t)cursor_u32(&cursor);
		record->parent = (pid_t)cursor_u32(&cursor);
		record->tid = (pid_t)cursor_u32(&cursor);
		break;
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = RECORD_SWITCH;
		return take_switch(&cursor, header, fields, record) && !cursor.bad;
	case PERF_RECORD_LOST:
		/* An event's id comes first. */
		cursor_u64(&cursor);
		/* fall through */
	case PERF_RECORD_LOST_SAMPLES:
		record->kind = RECORD_LOST;
		record->lost = cursor_u64(&cursor);
		break;
	case PERF_RECORD_THROTTLE:
		record->kind = RECORD_THROTTLE;
		break;
	default:
		return false;
	}
	return !cursor.bad;
}
