/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A plan as perf groups at one site. The always-on events are a pinned group. Each set is a group
 * that the kernel rotates, with cycles of its own to be scaled by, and is there once for each turn
 * that its weight gives it.
 */
#ifndef SOURCE_PERF_EVLIST_H
#define SOURCE_PERF_EVLIST_H

#include "source/perf/group.h"
#include "topdown/plan/plan.h"

struct evlist {
	struct perf_target where;
	const struct plan *plan;
	const struct model *model;
	bool detached; /* its CPU has been offline, which ends perf's events for good */
	bool isolated; /* it is not to be disturbed between reads */
	bool evicted;  /* at some time, someone else took its counters */
	struct group always;
	int cycles_at; /* in that group */
	int nr_sets;
	struct group *sets;
};

/* Returns 0, or an errno and leaves nothing open. @plan and @model must outlive it. */
int evlist_open(struct evlist *evlist, const struct perf_target *where, const struct plan *plan,
		const struct model *model);
void evlist_enable(const struct evlist *evlist);
void evlist_disable(const struct evlist *evlist);
void evlist_close(struct evlist *evlist);
/* Instead of that: as group_detach(). */
void evlist_detach(struct evlist *evlist, int **fds, size_t *nr_fds);
size_t evlist_nr_events(const struct evlist *evlist);

/*
 * Adds what each group has counted since the last call to @scope, as one slice. Returns false if
 * the groups cannot be read just now; nothing is lost by that.
 */
bool evlist_harvest(struct evlist *evlist, struct scope_counts *scope);

#endif
