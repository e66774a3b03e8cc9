/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the module's state, plans and costs to standard output. */
#ifndef RENDER_STATUS_H
#define RENDER_STATUS_H

#include "source/module/standing.h"

struct status_view {
	const struct module_status *module;
	const struct collection *collection;
	const struct plan_cache *cache;
	struct cpus_status cpus;
	char *holder; /* of the lease, or else of a lapsed one; other people's text */
};

static inline const char *status_state_name(const struct collection *collection)
{
	if (!collection->exists)
		return "none";
	if (collection->state == TMA_STATE_RUNNING)
		return "running";
	return collection->state == TMA_STATE_PAUSED ? "paused" : "stopped";
}

static inline bool status_is_running(const struct status_view *view)
{
	return view->collection->state == TMA_STATE_RUNNING;
}

static inline double status_history_seconds(const struct status_view *view)
{
	uint64_t end = protocol_end(view->module);
	uint64_t from = view->cpus.history_from;

	return from && from < end ? (double)(end - from) / 1e9 : 0;
}

void render_status_text(const struct status_view *view);
void render_status_json(const struct status_view *view);

#endif
