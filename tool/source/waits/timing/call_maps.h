/* SPDX-License-Identifier: GPL-2.0 */
/* Reads and writes the maps of the programs that time calls. */
#ifndef SOURCE_WAITS_TIMING_CALL_MAPS_H
#define SOURCE_WAITS_TIMING_CALL_MAPS_H

#include "source/waits/probes.h"

struct call_ring;

typedef void call_taker(const struct timed_call *call, void *context);

struct call_ring *call_maps_open_ring(const struct probes *probes, struct error *err);
/* Takes NULL. */
void call_maps_close_ring(struct call_ring *ring);
/* It is readable from an urgent call until the next take, and not for the others. */
int call_maps_urgent_fd(const struct call_ring *ring);
/* Hands over the calls that have ended. */
void call_maps_take(struct call_ring *ring, call_taker *take, void *context);

/* Before the programs are attached. @sibling is -1 for none. */
void call_maps_set_sibling(const struct probes *probes, int cpu, int sibling);

/* One for each possible CPU. The caller frees them. */
struct call_tally *call_maps_tallies(const struct probes *probes);

/* When the oldest call began that is still open, of those after @since; or FOREVER. */
uint64_t call_maps_oldest_open(const struct probes *probes, uint64_t since);

#endif
