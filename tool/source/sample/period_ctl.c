// SPDX-License-Identifier: GPL-2.0
/* Periods rise at once and fall in steps: too short a one harms the load. */
#include "source/sample/period_ctl.h"

#include <math.h>

#define FADING 0.6 /* what is left of a peak at the next look */
#define TOLERANCE 2.0
#define STEEPEST_FALL 16.0 /* after a glimpse; its square after a longer look */
#define GLIMPSE 0.05	   /* seconds */
#define MIN_HZ 50.0
#define MAX_PERIOD 2e9 /* a counter is loaded with 31 bits */

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

uint64_t period_ctl_update(struct period_ctl *ctl, uint64_t period, uint64_t events, double seconds,
			   bool throttled)
{
	double hz = ctl->hz * (1 + ctl->boost), wanted;
	uint64_t step = ctl->step ?: 1;

	if (ctl->affordable_hz)
		hz = fmin(hz, fmax(ctl->affordable_hz, MIN_HZ));
	if (seconds <= 0)
		return period;
	ctl->peak = fmax(events / seconds, ctl->peak * FADING);
	/* Throttled at about the intended rate: the kernel's limit is lower than ours. */
	if (throttled && ctl->peak / hz < TOLERANCE * period)
		hz = ctl->hz = fmax(fmin(hz, ctl->peak / period) / TOLERANCE, MIN_HZ);
	/* With no events there is nothing to miss, and no telling how fast they will come. */
	if (!events && !throttled)
		return period;
	wanted = fmax(ctl->peak / hz, period / pow(STEEPEST_FALL, seconds < GLIMPSE ? 1 : 2));
	wanted = fmin(fmax(wanted, ctl->min_period), MAX_PERIOD);
	if (wanted > period / TOLERANCE && wanted < period * (throttled ? 1 : TOLERANCE))
		return period;
	for (period = (uint64_t)wanted / step; !is_prime(period); period++)
		continue;
	return period * step;
}
