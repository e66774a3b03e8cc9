/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's ring buffers, one for each CPU, read as one stream in the order of time. */
#ifndef SOURCE_COMMON_RING_H
#define SOURCE_COMMON_RING_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control; /* at the start of the mapping */
	size_t mapped;
};

typedef void ring_reader(const struct perf_event_header *header, void *context);

/* Hands over, and releases, every record that is older than @horizon. */
void rings_drain(const struct ring *rings, size_t nr, uint64_t horizon, ring_reader *reader,
		 void *context);

#endif
