// SPDX-License-Identifier: GPL-2.0
/* Merges the rings in place: a record is copied only if it wraps around. */
#include "source/common/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/common/perf_record.h"
#include "source/record.h"
#include "util/alloc.h"
#include "util/order.h"

struct pending {
	uint64_t time;
	uint64_t position;
	const struct ring *ring;
};

struct round {
	struct pending *pending;
	size_t nr_pending;
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* The kernel waits for the reader only if that can write where it has come to. */
static void *map_area(int fd, size_t size, size_t offset, bool overwrites)
{
	void *area = mmap(NULL, size, PROT_READ | (overwrites ? 0 : PROT_WRITE), MAP_SHARED, fd,
			  (off_t)offset);

	return area == MAP_FAILED ? NULL : area;
}

int ring_map(struct ring *ring, int fd, size_t size, size_t trace_size, bool overwrites)
{
	int code;

	ring->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (ring->fd < 0)
		return -errno;
	ring->mapped = size + getpagesize();
	ring->control = map_area(fd, ring->mapped, 0, false);
	if (ring->control && trace_size) {
		ring->control->aux_offset = ring->mapped;
		ring->control->aux_size = trace_size;
		ring->trace = map_area(fd, trace_size, ring->mapped, overwrites);
	}
	if (ring->control && (ring->trace || !trace_size))
		return 0;
	code = errno == EPERM ? ENOMEM : errno; /* over the limit on locked memory */
	if (ring->control)
		ring_unmap(ring);
	else
		close(ring->fd);
	return -code;
}

void ring_unmap(struct ring *ring)
{
	if (!ring->control)
		return;
	if (ring->trace)
		munmap(ring->trace, ring->control->aux_size);
	munmap(ring->control, ring->mapped);
	close(ring->fd);
	*ring = (struct ring){ .cpu = ring->cpu };
}

static const struct perf_event_header *record_at(struct round *round, const struct ring *ring,
						 uint64_t position)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	size_t start = position % ring->control->data_size, room = ring->control->data_size - start;
	const struct perf_event_header *header = (const void *)(data + start);

	if (header->size <= room)
		return header;
	memcpy(mempcpy(round->whole, header, room), data, header->size - room);
	return (const void *)round->whole;
}

/* Returns the position after the last record that it took. */
static uint64_t gather(struct round *round, const struct ring *ring, uint64_t horizon)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t position = ring->control->data_tail;

	while (position < head) {
		const struct perf_event_header *header = record_at(round, ring, position);
		uint64_t time;

		if (header->size < sizeof(*header))
			return head;
		time = record_time(header);
		if (time >= horizon)
			break;
		*APPEND(round->pending, round->nr_pending) =
			(struct pending){ time, position, ring };
		position += header->size;
	}
	return position;
}

static int by_time(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return ORDER(a->time, b->time) ?: ORDER(a->position, b->position);
}

void rings_drain(const struct ring *rings, size_t nr, uint64_t horizon, ring_reader *reader,
		 void *context)
{
	AUTO_FREE uint64_t *tails = xcalloc(nr, sizeof(*tails));
	struct round round;

	round.pending = NULL;
	round.nr_pending = 0;
	for (size_t i = 0; i < nr; i++)
		tails[i] = rings[i].control ? gather(&round, &rings[i], horizon) : 0;
	if (round.pending)
		qsort(round.pending, round.nr_pending, sizeof(*round.pending), by_time);
	for (size_t i = 0; round.pending && i < round.nr_pending; i++)
		reader(record_at(&round, round.pending[i].ring, round.pending[i].position),
		       context);
	for (size_t i = 0; i < nr; i++)
		if (rings[i].control)
			__atomic_store_n(&rings[i].control->data_tail, tails[i], __ATOMIC_RELEASE);
	free(round.pending);
}
