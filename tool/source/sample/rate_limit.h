/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many samples a second a CPU of this machine can take and still get on with its work. The
 * kernel has such a limit too, but it can be switched off, and it acts only once the harm is done.
 */
#ifndef SOURCE_SAMPLE_RATE_LIMIT_H
#define SOURCE_SAMPLE_RATE_LIMIT_H

#include <stdint.h>

/* Starts zeroed. */
struct rate_limit {
	uint64_t calls, ns;
};

/* Each call takes a fraction of a millisecond, and refines the estimate. */
double rate_limit_affordable_hz(struct rate_limit *rate_limit);

#endif
