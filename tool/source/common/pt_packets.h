/* SPDX-License-Identifier: GPL-2.0 */
/* Finds places in Intel PT by their times, with libipt. A build for Arm lacks that, and finds none.
 */
#ifndef SOURCE_COMMON_PT_PACKETS_H
#define SOURCE_COMMON_PT_PACKETS_H

#include "source/branch_trace.h"

struct pt_config;

/* For a decoder of these bytes. */
void pt_configure(struct pt_config *config, const struct trace_config *own, const void *bytes,
		  size_t size);

/* By the scale's clock. */
uint64_t pt_time(const struct trace_config *config, uint64_t tsc);

/* A PSB packet, at which decoding can begin. */
struct sync_point {
	bool found;
	size_t offset;
	uint64_t time;
};

struct sync_point pt_first_sync(const struct trace_config *config, const void *bytes, size_t size);
/* The last one up to @time, or else the first. */
struct sync_point pt_sync_before(const struct trace_config *config, const struct bytes *bytes,
				 uint64_t time);

#endif
