/* SPDX-License-Identifier: GPL-2.0 */
/* What the memory controllers of each socket moved. It is never a process's or a cgroup's. */
#ifndef TOPDOWN_COUNTS_TRAFFIC_H
#define TOPDOWN_COUNTS_TRAFFIC_H

#include <stdbool.h>

#define TRAFFIC_MAX_SOCKETS 32

/* All but the first add up over time. */
struct socket_traffic {
	int socket;
	double seconds; /* for which it was counted, which may be less than a window; above 0 */
	double covered; /* of those, that the average event had a counter; the rest is scaled */
	double bytes;	/* read and written */
	double written; /* NaN where the controllers do not tell the two apart */
};

enum flow {
	FLOW_READ,
	FLOW_WRITE,
	FLOW_BOTH,
	NR_FLOWS,
};

/* Why some socket, or all, are missing. */
enum traffic_lack {
	TRAFFIC_LACKS_NOTHING, /* or nothing was asked for */
	TRAFFIC_NO_PMU,
	TRAFFIC_SWITCHED_OFF,
	TRAFFIC_NOT_PERMITTED,
	TRAFFIC_NO_CPU_MEASURED,
	TRAFFIC_TOO_SHORT,
	/* A host that has the counters can expect to do without these. */
	TRAFFIC_FIRST_MISHAP,
	TRAFFIC_ISOLATED = TRAFFIC_FIRST_MISHAP,
	TRAFFIC_REFUSED,
	TRAFFIC_TAKEN,
	TRAFFIC_WENT_OFFLINE,
	TRAFFIC_IMPLAUSIBLE,
};

/* Starts zeroed. */
struct traffic {
	int nr;
	struct socket_traffic at[TRAFFIC_MAX_SOCKETS]; /* by ascending socket */
	enum traffic_lack lack;
};

/* Also of each socket, the bytes of its busiest channel. These do not add up over time. */
struct channel_traffic {
	struct traffic sockets;
	double busiest[TRAFFIC_MAX_SOCKETS]; /* beside sockets.at[] */
};

/* "read", "write" and "total". */
extern const char *const flow_names[NR_FLOWS];

/* Returns false if @sum has no room for another socket. */
bool traffic_add_socket(struct traffic *sum, const struct socket_traffic *part);
void traffic_add(struct traffic *sum, const struct traffic *part);

/* NULL if it was not counted. */
const struct socket_traffic *traffic_find(const struct traffic *traffic, int socket);

/* NaN for a flow that is not known. */
double traffic_bytes(const struct socket_traffic *traffic, enum flow flow);

/* In bytes a second. */
static inline double traffic_rate(const struct socket_traffic *traffic, enum flow flow)
{
	return traffic_bytes(traffic, flow) / traffic->seconds;
}

/* Of all sockets together; NaN if one is missing. */
double traffic_whole_rate(const struct traffic *traffic);

/* A clause in lower case, or NULL if nothing is lacking. */
const char *traffic_lack_text(enum traffic_lack lack);

#endif
