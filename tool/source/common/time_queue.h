/* SPDX-License-Identifier: GPL-2.0 */
/* Puts perf records that come a CPU at a time into the order of time, in bounded memory. */
#ifndef SOURCE_COMMON_TIME_QUEUE_H
#define SOURCE_COMMON_TIME_QUEUE_H

#include "source/common/ring.h"

struct queued;

struct time_queue {
	ring_reader *reader;
	void *context;
	char *bytes; /* copies of the records, aligned */
	size_t size, room;
	struct queued *entries, *spare;
	size_t nr, capacity;
	uint64_t latest; /* of all that were added */
};

void time_queue_init(struct time_queue *queue, size_t memory, ring_reader *reader, void *context);
void time_queue_free(struct time_queue *queue);

/* If it is full, the older half is handed over first. */
void time_queue_add(struct time_queue *queue, uint64_t time,
		    const struct perf_event_header *header);
/* Hands over all up to @horizon. Those of one time keep their order. */
void time_queue_flush(struct time_queue *queue, uint64_t horizon);

#endif
