/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events that count the traffic of this machine's memory controllers. */
#ifndef OS_CONTROLLERS_H
#define OS_CONTROLLERS_H

#include "os/host.h"
#include "topdown/counts/traffic.h"

struct controller_event {
	uint64_t config;
	enum flow flow;
	double bytes; /* for each count */
	int channel;  /* from 0, unique in the machine */
};

/* Two events of one PMU. Larger groups could not share its counters with other users. */
struct controller_pair {
	unsigned int type;
	int cpu; /* on which the kernel drives it */
	struct controller_event events[2];
};

struct controllers {
	struct controller_pair *pairs;
	size_t nr_pairs;
	int nr_channels;
};

/*
 * @path is where sysfs is. Finds all of the controllers or none, since some of them would pass for
 * the whole. The caller frees the pairs.
 */
struct controllers controllers_find(const struct model_cpu_id *id, const char *path);

#endif
