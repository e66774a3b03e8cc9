/* SPDX-License-Identifier: GPL-2.0 */
/* One event that is being sampled, with the periods that keep its samples at a steady rate. */
#ifndef SOURCE_SAMPLE_STREAM_H
#define SOURCE_SAMPLE_STREAM_H

#include "source/sample/events.h"
#include "source/common/evsel.h"
#include "source/sample/period_ctl.h"

/* CPUs that share a period. */
struct pace {
	struct cpuset cpus;
	struct period_ctl ctl;
	uint64_t period;
};

struct stream {
	struct evsel evsel;
	struct pace usual, focus; /* the second has no CPUs at first */
	uint64_t read_at;	  /* by clock_now(); reopening the other streams takes a while */
	bool throttled;		  /* since the last check */
	bool idle;		  /* it counted nothing before that check */
};

/* Asks for less until the kernel agrees. Returns 0 or a negative errno. */
int stream_open(struct stream *stream, const struct sample_event *event,
		const struct evsel_target *where, const struct cpuset *cpus, bool at_exec);
bool stream_is_exact(const struct stream *stream);

/* Gives @cpus a period of their own, for @hz, so that busier CPUs do not thin out their samples. */
void stream_focus(struct stream *stream, const struct cpuset *cpus, double hz);

/* Takes in the events since @read_at, and changes the periods that are far off. */
void stream_pace(struct stream *stream, const struct evsel_target *where);

#endif
