/* SPDX-License-Identifier: GPL-2.0 */
/* Who counts on one CPU, and how they share its counters. */
#ifndef TMA_JOB_H
#define TMA_JOB_H

#include "collection.h"

#define TMA_MAX_PARTS (1 + TMA_MAX_LEASES)

/* Every part gets its always-on events. The lanes run the sets of the last. */
struct tma_job {
	struct tma_cpu_data *part[TMA_MAX_PARTS];
	unsigned int nr_parts;		     /* 0: nothing is counted */
	bool lanes;			     /* false under a lease that has no events */
	const struct tma_cpu_data *standing; /* also if it is no part; NULL unless it is running */
};

/* The counters that a job takes. Parts that want the same event share one. */
struct tma_layout {
	struct tma_claim claim[TMA_MAX_COUNTERS]; /* always-on events, cycles first; then lanes */
	unsigned int nr_always, nr_lanes;
	int slots;			/* as in a plan */
	unsigned int ticks;		/* of a slice: the fewest that a part asks for */
	const struct tma_plan *rotated; /* whose lanes they are, or NULL */
	unsigned long laned;		/* a bit for each part that has those very sets */
	bool plain;			/* all this is as in that plan */
	bool keys;			/* some part has them */
	int recorded;			/* the part whose slices go to the history, or -1 */
	bool recorded_alike;		/* it has the standing plan's always-on events */
	/* Of each part: the counters of its always-on events, then that of its kept set. */
	u8 place[TMA_MAX_PARTS][TMA_MAX_COUNTERS];
};

bool tma_job_is(const struct tma_job *job, const struct tma_job *other);
bool tma_job_has(const struct tma_job *job, const struct tma_cpu_data *data);

/* @job has a part. EBUSY if its counters are too many. */
int tma_layout_make(struct tma_layout *layout, const struct tma_job *job,
		    struct netlink_ext_ack *extack);
/* Whether @layout has an always-on counter that would serve for @event. */
bool tma_layout_offers(const struct tma_layout *layout, const struct tma_event *event);

/* Any context. Fills in @own with what the part @index, which runs @plan, has of @slice. */
void tma_layout_pick(const struct tma_layout *layout, unsigned int index,
		     const struct tma_plan *plan, const struct tma_slice *slice,
		     struct tma_slice *own);

#endif
