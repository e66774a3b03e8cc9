/* SPDX-License-Identifier: GPL-2.0 */
/* The time-stamp counter's rate, which the kernel tells only to modules. */
#ifndef OS_TSC_H
#define OS_TSC_H

#include <stdint.h>
#include <time.h>

struct tsc_mark {
	uint64_t ticks; /* 0 on a CPU without such a counter */
	uint64_t ns;
};

struct tsc_mark tsc_mark_on(clockid_t clock);

static inline struct tsc_mark tsc_mark(void)
{
	return tsc_mark_on(CLOCK_MONOTONIC_RAW);
}

/* 0 if it cannot be known. */
double tsc_hz_between(const struct tsc_mark *from, const struct tsc_mark *to);

#endif
