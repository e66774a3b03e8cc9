/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the controllers' events counted into each socket's traffic. */
#ifndef SOURCE_COMMON_TRAFFIC_SUM_H
#define SOURCE_COMMON_TRAFFIC_SUM_H

#include "os/controllers.h"

/* Of one pair, over some time. */
struct pair_counts {
	int socket; /* -1 to leave it out */
	uint64_t enabled_ns, running_ns;
	uint64_t values[2];
};

/*
 * @counts has an entry for each pair. A socket is left out unless all its pairs have counted, and
 * plausibly.
 */
struct channel_traffic traffic_sum(const struct controllers *controllers,
				   const struct pair_counts *counts);

#endif
