/* SPDX-License-Identifier: GPL-2.0 */
/* An event as perf spells it: "cycles:u", "cpu_core/UOPS_RETIRED.MS,cmask=1/k" or "r019c". */
#ifndef SOURCE_PERFSTAT_EVENT_SPEC_H
#define SOURCE_PERFSTAT_EVENT_SPEC_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"

enum core_type {
	CORE_ANY, /* the event names no PMU, or the only one */
	CORE_BIG,
	CORE_SMALL,
	CORE_NONE, /* another PMU, or a spelling that is not understood */
};

struct event_spec {
	char name[160]; /* with modifiers, as models spell it; empty if it is raw */
	uint64_t config, config1;
	enum core_type core;
	enum privilege privilege;
	bool latency; /* the event's mean retire latency, not its count */
};

void event_spec_parse(struct event_spec *spec, const char *text);

/*
 * The event of @model that this is, in counts that are of @privilege, or NULL. The count must be
 * multiplied by @factor.
 */
const struct model_event *event_spec_find(const struct event_spec *spec, const struct model *model,
					  enum privilege privilege, double *factor);

#endif
