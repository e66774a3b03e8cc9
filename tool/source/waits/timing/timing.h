/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a tracer that times the calls of a function. */
#ifndef SOURCE_WAITS_TIMING_TIMING_H
#define SOURCE_WAITS_TIMING_TIMING_H

#include "source/source.h"
#include "source/waits/probes.h"

struct timing;

/* Between the loading of @probes and their attaching. */
void timing_prepare(const struct probes *probes, const struct host *host);
/*
 * With @probes attached. It keeps them, @source, whose summary of the calls it fills in, and the
 * spec's request. The calls are timed from then on.
 */
struct timing *timing_open(struct source *source, struct probes *probes,
			   const struct source_spec *spec, const struct host *host,
			   struct error *err);
/* Takes NULL. */
void timing_close(struct timing *timing);

/* Takes any record, to learn of the target's new processes. */
void timing_follow(struct timing *timing, const struct record *record);
/* Hands over the calls that have ended, and lowers source->due to its next turn. */
int timing_drain(struct timing *timing, bool last, const struct sink *sink, struct error *err);
void timing_snapshot(struct timing *timing, const struct timed_call *call,
		     struct branch_trace *trace);
/* Hands over the last ones, and removes the probes. */
void timing_finish(struct timing *timing, const struct sink *sink);

#endif
