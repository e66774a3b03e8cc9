// SPDX-License-Identifier: GPL-2.0
/* The entries stay in the order of arrival, as their bytes do, and a copy of them is sorted. */
#include "source/common/time_queue.h"

#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/order.h"

#define LEAST_ROOM ((size_t)1 << 20)
#define USUAL_RECORD 64

struct queued {
	uint64_t time;
	size_t offset;
};

void time_queue_init(struct time_queue *queue, size_t memory, ring_reader *reader, void *context)
{
	size_t room = MAX(memory / 2, LEAST_ROOM), capacity = room / USUAL_RECORD;

	*queue = (struct time_queue){ .reader = reader,
				      .context = context,
				      .bytes = xcalloc(room, 1),
				      .room = room,
				      .entries = xcalloc(capacity, sizeof(*queue->entries)),
				      .spare = xcalloc(capacity, sizeof(*queue->spare)),
				      .capacity = capacity };
}

void time_queue_free(struct time_queue *queue)
{
	free(queue->bytes);
	free(queue->entries);
	free(queue->spare);
	*queue = (struct time_queue){ 0 };
}

static int by_time(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	return ORDER(a->time, b->time) ?: ORDER(a->offset, b->offset);
}

static const struct perf_event_header *record_of(const struct time_queue *queue,
						 const struct queued *entry)
{
	return (const void *)(queue->bytes + entry->offset);
}

static void append(struct time_queue *queue, uint64_t time, const struct perf_event_header *header)
{
	size_t size = header->size;

	queue->entries[queue->nr++] = (struct queued){ time, queue->size };
	memmove(queue->bytes + queue->size, header, size);
	queue->size += roundup(size, sizeof(uint64_t));
}

/* Sorts those up to @horizon into the spare array, and returns their number. */
static size_t sort_up_to(struct time_queue *queue, uint64_t horizon)
{
	size_t nr = 0;

	for (size_t i = 0; i < queue->nr; i++)
		if (queue->entries[i].time <= horizon)
			queue->spare[nr++] = queue->entries[i];
	qsort(queue->spare, nr, sizeof(*queue->spare), by_time);
	return nr;
}

static void hand_over(struct time_queue *queue, size_t nr)
{
	size_t before = queue->nr;

	if (!nr)
		return;
	for (size_t i = 0; i < nr; i++)
		queue->reader(record_of(queue, &queue->spare[i]), queue->context);
	queue->nr = queue->size = 0;
	for (const struct queued *entry = queue->entries; entry < queue->entries + before; entry++)
		if (by_time(entry, &queue->spare[nr - 1]) > 0)
			append(queue, entry->time, record_of(queue, entry));
}

void time_queue_flush(struct time_queue *queue, uint64_t horizon)
{
	hand_over(queue, sort_up_to(queue, horizon));
}

void time_queue_add(struct time_queue *queue, uint64_t time, const struct perf_event_header *header)
{
	while (queue->nr == queue->capacity ||
	       queue->size + roundup(header->size, sizeof(uint64_t)) > queue->room)
		hand_over(queue, (sort_up_to(queue, UINT64_MAX) + 1) / 2);
	append(queue, time, header);
	queue->latest = MAX(queue->latest, time);
}
