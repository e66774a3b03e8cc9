/* SPDX-License-Identifier: GPL-2.0 */
/* Empty functions in the tool's own code, on which the probes' cost is measured. */
#ifndef SOURCE_WAITS_TIMING_STAND_IN_H
#define SOURCE_WAITS_TIMING_STAND_IN_H

#include "source/call_request.h"

struct stand_in {
	void (*call)(void);
	/* In the tool's file: its first instruction, and the place for the probe at its end. */
	uint64_t begin, end;
};

/* The one that the kernel treats most like the function of @request. */
struct stand_in stand_in_for(const struct call_request *request);
/* The place in the tool's file of an instruction that is never run. */
uint64_t stand_in_decoy(void);

#endif
