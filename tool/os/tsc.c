// SPDX-License-Identifier: GPL-2.0
/* Times the time-stamp counter against the kernel's clock. */
#include "os/tsc.h"

#include <time.h>

#include "util/clock.h"

#define TRIES 5

static uint64_t read_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* The closest of a few tries, since any one may be interrupted between its readings. */
struct tsc_mark tsc_mark_on(clockid_t clock)
{
	uint64_t closest = UINT64_MAX;
	struct tsc_mark mark = { 0 };

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = read_ticks(), now = clock_ns(clock);
		uint64_t width = read_ticks() - before;

		if (width > closest)
			continue;
		closest = width;
		mark = (struct tsc_mark){ before + width / 2, now };
	}
	return mark;
}

double tsc_hz_between(const struct tsc_mark *from, const struct tsc_mark *to)
{
	if (to->ticks <= from->ticks || to->ns <= from->ns)
		return 0;
	return (double)(to->ticks - from->ticks) * 1e9 / (double)(to->ns - from->ns);
}
