// SPDX-License-Identifier: GPL-2.0
/* A sample cannot be timed from outside, so its cost is judged by that of a system call. */
#include "source/sample/rate_limit.h"

#include "util/clock.h"

#define CALLS 100
#define LONGEST_NS (2 * NS_PER_MS)
#define CALLS_PER_SAMPLE 8 /* an interrupt, a call chain, and reading the record */
#define BEARABLE 0.25	   /* as kernel.perf_cpu_time_max_percent has it by default */

double rate_limit_affordable_hz(struct rate_limit *rate_limit)
{
	uint64_t start = clock_thread(), spent = 0;

	for (int i = 0; i < CALLS && spent < LONGEST_NS; i++, rate_limit->calls++)
		spent = clock_thread() - start;
	rate_limit->ns += spent;
	return BEARABLE * NS_PER_S * rate_limit->calls /
	       (CALLS_PER_SAMPLE * (rate_limit->ns + 1.0));
}
