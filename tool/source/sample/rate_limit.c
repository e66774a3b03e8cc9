// SPDX-License-Identifier: GPL-2.0
/* A sample cannot be timed from outside, so its cost is judged by that of a system call. */
#include "source/sample/rate_limit.h"

#include <time.h>

#include "util/parse.h"

#define CALLS 100
#define LONGEST_NS (2 * NS_PER_MS)
#define CALLS_PER_SAMPLE 8 /* an interrupt, a call chain, and reading the record */
#define BEARABLE 0.25	   /* as kernel.perf_cpu_time_max_percent has it by default */

/* This clock always enters the kernel, and stands still while we wait for a CPU. */
static uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

double burden_affordable_hz(struct burden *burden)
{
	uint64_t start = cpu_time(), spent = 0;

	for (int i = 0; i < CALLS && spent < LONGEST_NS; i++, burden->calls++)
		spent = cpu_time() - start;
	burden->ns += spent;
	return BEARABLE * NS_PER_S * burden->calls / (CALLS_PER_SAMPLE * (burden->ns + 1.0));
}
