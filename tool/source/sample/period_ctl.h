/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Derives an event's sampling period from its measured rate. The kernel's frequency mode would do
 * the like, but it forces the tick on every nohz_full CPU of the machine.
 */
#ifndef SOURCE_SAMPLE_PERIOD_CTL_H
#define SOURCE_SAMPLE_PERIOD_CTL_H

#include <stdbool.h>
#include <stdint.h>

struct period_ctl {
	double hz;	      /* samples a second that the busiest CPU should give */
	double boost;	      /* more than that for now, as a share of it */
	double affordable_hz; /* what the machine can bear; 0 if there is no such limit */
	uint64_t min_period;
	uint64_t step; /* periods are multiples of this; 0 stands for 1 */
	double peak;   /* events a second on the busiest CPU; it fades */
};

/*
 * Takes in that the busiest CPU counted @events in the last @seconds, and returns the period to go
 * on with: @period itself, unless that is far off. A new one is a prime number of steps, so that it
 * cannot fall in step with a loop.
 */
uint64_t period_ctl_update(struct period_ctl *ctl, uint64_t period, uint64_t events, double seconds,
			   bool throttled);

/* The first period for an event of unknown rate: not even one a cycle can flood the machine. */
#define SAFE_PERIOD 10000019

#endif
