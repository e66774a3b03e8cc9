// SPDX-License-Identifier: GPL-2.0
/* Adds the memory controllers' traffic up, socket by socket. */
#include "topdown/counts/traffic.h"

#include <math.h>
#include <string.h>

const char *const flow_names[NR_FLOWS] = { "read", "write", "total" };

bool traffic_add_socket(struct traffic *sum, const struct socket_traffic *part)
{
	struct socket_traffic *own = sum->at, *end = sum->at + sum->nr;

	while (own < end && own->socket < part->socket)
		own++;
	if (own == end || own->socket != part->socket) {
		if (sum->nr == TRAFFIC_MAX_SOCKETS)
			return false;
		memmove(own + 1, own, (end - own) * sizeof(*own));
		*own = (struct socket_traffic){ .socket = part->socket };
		sum->nr++;
	}
	own->seconds += part->seconds;
	own->covered += part->covered;
	own->bytes += part->bytes;
	own->written += part->written;
	return true;
}

void traffic_add(struct traffic *sum, const struct traffic *part)
{
	for (int i = 0; i < part->nr; i++)
		traffic_add_socket(sum, &part->at[i]);
	sum->lack = part->lack ?: sum->lack;
}

const struct socket_traffic *traffic_find(const struct traffic *traffic, int socket)
{
	for (int i = 0; i < traffic->nr; i++)
		if (traffic->at[i].socket == socket)
			return &traffic->at[i];
	return NULL;
}

double traffic_bytes(const struct socket_traffic *traffic, enum flow flow)
{
	if (flow == FLOW_BOTH)
		return traffic->bytes;
	return flow == FLOW_WRITE ? traffic->written : traffic->bytes - traffic->written;
}

double traffic_whole_rate(const struct traffic *traffic)
{
	double rate = 0;

	for (int i = 0; i < traffic->nr; i++)
		rate += traffic_rate(&traffic->at[i], FLOW_BOTH);
	return traffic->nr && !traffic->lack ? rate : NAN;
}

const char *traffic_lack_text(enum traffic_lack lack)
{
	static const char *const texts[] = {
		[TRAFFIC_NO_PMU] =
			"the kernel offers no counters of this host's memory controllers (on Intel, they need its module intel_uncore)",
		[TRAFFIC_SWITCHED_OFF] = "TMACTL_NO_UNCORE is set",
		[TRAFFIC_NOT_PERMITTED] = "reading the memory controllers takes root",
		[TRAFFIC_NO_CPU_MEASURED] = "a socket has none of the measured CPUs",
		[TRAFFIC_TOO_SHORT] = "the time was too short for each channel to have a turn",
		[TRAFFIC_ISOLATED] =
			"the kernel reads a socket's controllers on an isolated CPU, which --cpus can name",
		[TRAFFIC_REFUSED] = "the kernel refused the memory controllers' events",
		[TRAFFIC_TAKEN] = "another program had the memory controllers' counters",
		[TRAFFIC_WENT_OFFLINE] = "a socket's CPUs went offline",
		[TRAFFIC_IMPLAUSIBLE] =
			"a memory controller's count jumped, as when another program resets it",
	};

	return texts[lack];
}
