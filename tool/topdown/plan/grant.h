/* SPDX-License-Identifier: GPL-2.0 */
/* What perf would let us have on one CPU, and the two lists of events that find it out. */
#ifndef TOPDOWN_PLAN_GRANT_H
#define TOPDOWN_PLAN_GRANT_H

#include "topdown/model/model.h"
#include "uapi/tma.h"

#define GRANT_PROBES 2
#define MAX_OFFCORE 2
#define COUNTER_MASK(n) ((uint64_t)(n) << 24) /* in an Intel event's config */

/* Only ints, so that two grants can be compared as memory. */
struct grant {
	int cycles, instructions, ref_cycles, slots; /* whether they can be always on */
	int always_general;			     /* the general counters that those take */
	int low;				     /* beside them: lanes that any event can use */
	int wide; /* and further lanes, for events that can go on any counter */
	int offcore[MAX_OFFCORE];
	int frontend;
};

/* The counters that a lane of each class can be on: the same, where no event is restricted. */
struct classes {
	uint32_t low, wide;
	unsigned int absent; /* MODEL_WITHOUT flags: the parts that are not to be asked for */
};

struct probe {
	int nr_events;
	struct tma_event events[TMA_MAX_PROBE];
};

/* @nr_counters is what the CPU says that it has, or 0 to take the model's word. */
struct classes model_classes(const struct model *model, int nr_counters);

/* An event that perf places as it would any other of the class. The wide one counts branches. */
struct tma_event class_event(const struct model *model, const struct classes *classes, bool low);
/* @event, to use extra register @reg: 0, or 1 for the second offcore register. */
struct tma_event encode_event(const struct model_event *event, int reg, uint32_t counters);

/*
 * Makes a probe of one event that needs the @part of the PMU that a MODEL_WITHOUT flag names.
 * False if @model has no such event.
 */
bool grant_probe_part(const struct model *model, const struct classes *classes, unsigned int part,
		      struct probe *probe);
/* The MODEL_WITHOUT flags for the parts that @model could use and @grant does not have. */
unsigned int grant_lacks(const struct model *model, const struct grant *grant);

void grant_probes(const struct model *model, const struct classes *classes,
		  struct probe probes[GRANT_PROBES]);
/* Bit i of @granted[p] says that perf took event i of probe p, beside those before it. */
struct grant grant_decode(const struct model *model, const struct classes *classes,
			  const uint16_t granted[GRANT_PROBES]);

/* What a CPU grants when the NMI watchdog is its only other user. */
struct grant grant_typical(const struct model *model);

#endif
