/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's ring buffers, one for each CPU, read as one stream in the order of time. */
#ifndef SOURCE_COMMON_RING_H
#define SOURCE_COMMON_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control; /* at the start of the mapping */
	size_t mapped;
	char *trace; /* its AUX area, of control->aux_size bytes; or NULL */
};

/*
 * Maps @size bytes of the event @fd, and @trace_size of its AUX area unless that is 0. The ring has
 * a descriptor of its own. Returns 0 or a negative errno.
 */
int ring_map(struct ring *ring, int fd, size_t size, size_t trace_size, bool overwrites);
/* Takes one that is not mapped. */
void ring_unmap(struct ring *ring);

typedef void ring_reader(const struct perf_event_header *header, void *context);

/* Hands over, and releases, every record that is older than @horizon, of those that are mapped. */
void rings_drain(const struct ring *rings, size_t nr, uint64_t horizon, ring_reader *reader,
		 void *context);

#endif
