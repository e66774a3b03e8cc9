/* SPDX-License-Identifier: GPL-2.0 */
/* Decides when the probes are in place, so that they stay within their budget. */
#ifndef SOURCE_WAITS_TIMING_DUTY_H
#define SOURCE_WAITS_TIMING_DUTY_H

#include <stdbool.h>
#include <stdint.h>

enum duty_state {
	DUTY_MEASURING,
	DUTY_CLOSING, /* no call is begun, and the open ones get time to end */
	DUTY_RESTING, /* without probes */
};

struct duty {
	enum duty_state state;
	double budget;	   /* a share of the time */
	double head_start; /* nanoseconds, whose budget may be spent early */
	uint64_t start, changed, checked;
	double spent_ns;
	double closing_ns; /* of that, since calls were last admitted */
	double reserve_ns; /* the same for the turn before */
	uint64_t measuring_ns;
};

struct duty duty_new(double budget, uint64_t planned_ns, uint64_t now);

/* Removing the probes takes long enough to cost something too. */
void duty_spend(struct duty *duty, double cost_ns);

/* Takes what the probes have cost since the last turn, and how many calls are open now. */
enum duty_state duty_turn(struct duty *duty, uint64_t now, double cost_ns, uint64_t nr_open);

#endif
