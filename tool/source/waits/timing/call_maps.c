// SPDX-License-Identifier: GPL-2.0
/* All CPUs send their calls through one ring: the budget keeps them few enough for its lock. */
#include "source/waits/timing/call_maps.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

struct call_ring {
	struct ring_buffer *buffer;
	int urgent; /* the ring itself is readable whenever it holds any call */
	call_taker *take;
	void *context;
	size_t left; /* of one take, which must end however fast the calls come */
};

static int pass_on(void *context, void *data, size_t size __attribute__((unused)))
{
	struct call_ring *ring = context;

	ring->take(data, ring->context);
	return --ring->left ? 0 : -1;
}

struct call_ring *call_maps_open_ring(const struct probes *probes, struct error *err)
{
	struct call_ring *ring = xcalloc(1, sizeof(*ring));
	int map = probes_map(probes, "ended_calls");

	ring->urgent = epoll_create1(EPOLL_CLOEXEC);
	if (!epoll_ctl(ring->urgent, EPOLL_CTL_ADD, map,
		       &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
		ring->buffer = ring_buffer__new(map, pass_on, ring, NULL);
	if (ring->buffer)
		return ring;
	fail(err, errno, "cannot map the buffer for the calls: %s", strerror(errno));
	call_maps_close_ring(ring);
	return NULL;
}

void call_maps_close_ring(struct call_ring *ring)
{
	if (!ring)
		return;
	ring_buffer__free(ring->buffer);
	if (ring->urgent >= 0)
		close(ring->urgent);
	free(ring);
}

int call_maps_urgent_fd(const struct call_ring *ring)
{
	return ring->urgent;
}

void call_maps_take(struct call_ring *ring, call_taker *take, void *context)
{
	ring->take = take;
	ring->context = context;
	ring->left = CALL_RING_SIZE / sizeof(struct timed_call);
	epoll_wait(ring->urgent, &(struct epoll_event){ 0 }, 1, 0);
	ring_buffer__consume(ring->buffer);
}

void call_maps_set_sibling(const struct probes *probes, int cpu, int sibling)
{
	struct cpu_runs runs = { .sibling = sibling + 1 };

	bpf_map_update_elem(probes_map(probes, "cpu_runs"), &cpu, &runs, 0);
}

struct call_tally *call_maps_tallies(const struct probes *probes)
{
	struct call_tally *tallies = xcalloc(probes->nr_cpus, sizeof(*tallies));
	int key = 0;

	bpf_map_lookup_elem(probes_map(probes, "call_tallies"), &key, tallies);
	return tallies;
}

uint64_t call_maps_oldest_open(const struct probes *probes, uint64_t since)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(probes->object, "timed_threads");
	AUTO_FREE struct timed_call *call = xcalloc(1, bpf_map__value_size(map));
	uint64_t oldest = FOREVER, id = 0;

	/* A thread that exits meanwhile sends the walk back to the start. */
	for (size_t left = bpf_map__max_entries(map);
	     left && !bpf_map_get_next_key(bpf_map__fd(map), &id, &id); left--)
		if (!bpf_map_lookup_elem(bpf_map__fd(map), &id, call) && !call->ns &&
		    call->start > since)
			oldest = MIN(oldest, call->start);
	return oldest;
}
