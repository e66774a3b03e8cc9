/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the memory bus is full, and who fills it. */
#ifndef ANALYSIS_WHY_BUS_H
#define ANALYSIS_WHY_BUS_H

#include "analysis/roofline/bus_ceilings.h"
#include "util/cpuset.h"

enum bus_state {
	BUS_UNCOUNTED,
	BUS_NO_CEILING,
	BUS_ROOM,
	BUS_BUSY, /* accesses begin to queue */
	BUS_FULL,
};

enum bus_filler {
	FILLER_UNKNOWN,
	FILLER_SUSPECT,
	FILLER_OTHERS, /* than the suspect */
};

struct bus_evidence {
	const struct channel_traffic *traffic;
	const struct bus_ceilings *ceilings;
	struct cpuset near; /* the sockets on which the stalled threads run; empty if not known */
	double suspect;	    /* bytes a second that one program fetched, by its cores; or NaN */
};

/* The figures are those of the socket that decides. They are NaN without it, or its ceiling. */
struct bus {
	enum bus_state state;
	int socket;
	double rate, ceiling; /* bytes a second */
	double load;	      /* 1 at the ceiling */
	bool by_channel; /* that is the load of its busiest channel, and the socket's is less */
	bool partial;	 /* another socket could not be judged */
	bool elsewhere;	 /* it is full or busy, but the threads' data may be on another */
	bool mostly_writes;
	bool beyond_ceiling; /* by so much that the ceiling must be wrong */
	struct cpuset alike; /* the sockets that are in its state, itself too */
	enum bus_filler filler;
};

struct bus bus_judge(const struct bus_evidence *evidence);

#endif
