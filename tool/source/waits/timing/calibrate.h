/* SPDX-License-Identifier: GPL-2.0 */
/* Measures what the probes add to a call, on this host. */
#ifndef SOURCE_WAITS_TIMING_CALIBRATE_H
#define SOURCE_WAITS_TIMING_CALIBRATE_H

#include "source/waits/timing/call_maps.h"
#include "source/waits/timing/uprobes.h"

/* The programs are attached, and no other probe is in place. */
int calibrate_probes(const struct probes *probes, struct call_ring *ring,
		     const struct call_request *request, struct probe_cost *cost,
		     struct error *err);

#endif
