// SPDX-License-Identifier: GPL-2.0
/*
 * A call is measured if it begins while the probes admit calls, however long it takes. To remove
 * them at once would lose just the slow ones.
 */
#include "source/waits/timing/duty.h"

#include <math.h>

#include "util/clock.h"

#define HEAD_START_NS (5 * NS_PER_S)
#define LONGEST_CLOSING_NS NS_PER_S
/* A function on which the probes take this share gets no head start, but many short turns. */
#define HOT 0.5
#define SHORTEST_TURN_NS (10 * NS_PER_MS)

struct duty duty_new(double budget, uint64_t planned_ns, uint64_t now)
{
	return (struct duty){
		DUTY_MEASURING, budget, fmin((double)planned_ns, HEAD_START_NS), now, now,
		.checked = now
	};
}

void duty_spend(struct duty *duty, double cost_ns)
{
	duty->spent_ns += cost_ns;
	if (duty->state != DUTY_MEASURING)
		duty->closing_ns += cost_ns;
}

/* The least that is worth setting the probes for, and what removing them cost the last time. */
static double next_turn_ns(const struct duty *duty)
{
	return SHORTEST_TURN_NS + duty->closing_ns;
}

static enum duty_state next_state(const struct duty *duty, uint64_t now, uint64_t nr_open)
{
	double allowed = duty->budget * fmax((double)(now - duty->start), duty->head_start);

	if (duty->state == DUTY_RESTING)
		return duty->spent_ns + next_turn_ns(duty) <= allowed ? DUTY_MEASURING :
									DUTY_RESTING;
	if (duty->state == DUTY_MEASURING)
		return duty->spent_ns + duty->reserve_ns > allowed && duty->budget < 1 ?
			       DUTY_CLOSING :
			       DUTY_MEASURING;
	return nr_open && now - duty->changed < LONGEST_CLOSING_NS ? DUTY_CLOSING : DUTY_RESTING;
}

enum duty_state duty_turn(struct duty *duty, uint64_t now, double cost_ns, uint64_t nr_open)
{
	enum duty_state next;

	if (duty->state == DUTY_MEASURING)
		duty->measuring_ns += now - duty->checked;
	if (cost_ns > HOT * fmax((double)(now - duty->checked), SHORTEST_TURN_NS))
		duty->head_start = 0;
	duty_spend(duty, cost_ns);
	duty->checked = now;
	next = next_state(duty, now, nr_open);
	if (next != duty->state)
		duty->changed = now;
	if (next == DUTY_MEASURING && duty->state == DUTY_RESTING) {
		duty->reserve_ns = duty->closing_ns;
		duty->closing_ns = 0;
	}
	return duty->state = next;
}
