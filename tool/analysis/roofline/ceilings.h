/* SPDX-License-Identifier: GPL-2.0 */
/* Measures what this host can do at best. It needs no counters, only a few seconds of its CPUs. */
#ifndef ANALYSIS_ROOFLINE_CEILINGS_H
#define ANALYSIS_ROOFLINE_CEILINGS_H

#include "analysis/roofline/bus_ceilings.h"
#include "analysis/roofline/kernels.h"
#include "analysis/roofline/layout.h"

struct ceilings {
	struct cpuset cpus; /* a thread ran on each */
	enum precision precision;
	const char *instructions;      /* those that reached the peak */
	double flops;		       /* a second */
	double bandwidth[NR_LEVELS];   /* bytes read a second; NaN for a cache that is not there */
	size_t working_set[NR_LEVELS]; /* of each thread */
	double crowding; /* the share of the time in which others had these CPUs, 0 to 1 */
	/* Of the sockets that the threads filled, and whose controllers can be read. */
	struct bus_ceilings buses;
};

/* The CPUs that this process may use. */
int ceilings_allowed(struct cpuset *allowed, struct error *err);

int ceilings_measure(int threads, enum precision precision, struct ceilings *ceilings,
		     struct error *err);

#endif
