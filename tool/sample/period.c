// SPDX-License-Identifier: GPL-2.0
/* Periods rise at once and fall slowly: too short a one slows the load, too long a one only us. */
#include "sample/period.h"

#include <math.h>

#define PEAK_HALF_LIFE 0.5 /* seconds */
#define TOLERANCE 2.0
#define MIN_HZ 20.0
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
	double wanted;

	if (seconds <= 0)
		return period;
	pace->peak = fmax(events / seconds, pace->peak * exp2(-seconds / PEAK_HALF_LIFE));
	/* Throttled at about the intended rate: the kernel's limit is lower than ours. */
	if (throttled && pace->peak / pace->hz < TOLERANCE * period)
		pace->hz = fmax(fmin(pace->hz, pace->peak / period) / TOLERANCE, MIN_HZ);
	wanted = fmin(fmax(pace->peak / pace->hz, pace->min_period), MAX_PERIOD);
	if (wanted > period / TOLERANCE && wanted < period * (throttled ? 1 : TOLERANCE))
		return period;
	for (period = (uint64_t)wanted; !is_prime(period); period++)
		continue;
	return period;
}
