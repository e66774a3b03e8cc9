/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the events to sample. */
#ifndef ANALYSIS_PROFILE_CHOICE_H
#define ANALYSIS_PROFILE_CHOICE_H

#include "analysis/profile/profile.h"
#include "source/sample/sampler.h"

#define CHOICE_MAX_EVENTS 3

struct choice {
	enum profile_basis basis;
	const struct model_node *located; /* whose events they are: the node, or one above it */
	struct sample_event events[CHOICE_MAX_EVENTS];
	int nr_events;
};

struct choice choose_clock(void);
/* @model may be NULL. */
struct choice choose_cycles(const struct host_pmu *pmu, const struct model *model);
/* Cycles, if no event locates @node or any node above it. */
struct choice choose_for_node(const struct host_pmu *pmu, const struct model *model,
			      const struct model_node *node);

/* Whether @node is about mispredicted branches. */
bool wants_branches(const struct model *model, const struct model_node *node);

#endif
