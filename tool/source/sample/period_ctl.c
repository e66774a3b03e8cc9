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

uint64_t pace_update(struct pace *pace, uint64_t period, uint64_t events, double seconds,
		     bool throttled)
{
	double hz =
		pace->affordable_hz ? fmin(pace->hz, fmax(pace->affordable_hz, MIN_HZ)) : pace->hz;
	double wanted;

	if (seconds <= 0)
		return period;
	pace->peak = fmax(events / seconds, pace->peak * FADING);
	/* Throttled at about the intended rate: the kernel's limit is lower than ours. */
	if (throttled && pace->peak / hz < TOLERANCE * period)
		hz = pace->hz = fmax(fmin(hz, pace->peak / period) / TOLERANCE, MIN_HZ);
	/* With no events there is nothing to miss, and no telling how fast they will come. */
	if (!events && !throttled)
		return period;
	wanted = fmax(pace->peak / hz, period / pow(STEEPEST_FALL, seconds < GLIMPSE ? 1 : 2));
	wanted = fmin(fmax(wanted, pace->min_period), MAX_PERIOD);
	if (wanted > period / TOLERANCE && wanted < period * (throttled ? 1 : TOLERANCE))
		return period;
	for (period = (uint64_t)wanted; !is_prime(period); period++)
		continue;
	return period;
}
