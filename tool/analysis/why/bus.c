// SPDX-License-Identifier: GPL-2.0
/* Holds each socket's traffic against its ceiling, and one program's against the sockets'. */
#include "analysis/why/bus.h"

#include <math.h>

/* Of the ceiling, which is for reads alone: with writes among them, memory gives less. */
#define FULL 0.75
#define BUSY 0.5
#define BEYOND 1.25
/* Of the reads from the full sockets. */
#define FILLS 0.5
#define BYSTANDER 0.1
/* The cores' events miss writes, so they say little of traffic with fewer reads than this. */
#define TELLING_READS 0.4

static enum bus_state state_at(double load)
{
	if (isnan(load))
		return BUS_NO_CEILING;
	return load >= FULL ? BUS_FULL : load >= BUSY ? BUS_BUSY : BUS_ROOM;
}

/* Where a socket is several NUMA nodes, one node's channels can be full while the rest idle. */
static struct bus judge_socket(const struct bus_evidence *evidence, int index)
{
	const struct socket_traffic *traffic = &evidence->traffic->sockets.at[index];
	const struct bus_ceiling *ceiling = bus_ceiling_find(evidence->ceilings, traffic->socket);
	struct bus bus = { .socket = traffic->socket,
			   .rate = traffic_rate(traffic, FLOW_BOTH),
			   .ceiling = ceiling ? ceiling->rate : NAN };
	double channel = evidence->traffic->busiest[index] / traffic->seconds /
			 (ceiling ? ceiling->channel_rate : NAN);

	bus.load = bus.rate / bus.ceiling;
	bus.by_channel = state_at(channel) > state_at(bus.load) && channel >= BUSY;
	if (bus.by_channel)
		bus.load = channel;
	bus.state = state_at(bus.load);
	bus.mostly_writes = traffic_rate(traffic, FLOW_READ) < TELLING_READS * bus.rate;
	bus.beyond_ceiling = bus.load > BEYOND;
	return bus;
}

/* A fuller state first; within one, the threads' own socket, and then the greater load. */
static bool outranks(const struct bus *a, const struct bus *b, const struct cpuset *near)
{
	if (a->state != b->state)
		return a->state > b->state;
	if (a->state >= BUS_BUSY && cpuset_has(near, a->socket) != cpuset_has(near, b->socket))
		return cpuset_has(near, a->socket);
	return a->state == BUS_NO_CEILING ? a->rate > b->rate : a->load > b->load;
}

/*
 * The suspect's traffic is not known by socket. It fills the full ones if that holds even with all
 * the reads of the others put down to it.
 */
static enum bus_filler find_filler(const struct bus_evidence *evidence)
{
	const struct traffic *sockets = &evidence->traffic->sockets;
	double reads = 0, all = 0, elsewhere = 0;

	for (int i = 0; i < sockets->nr; i++) {
		double both = traffic_rate(&sockets->at[i], FLOW_BOTH);
		double read = fmin(traffic_rate(&sockets->at[i], FLOW_READ), both);
		bool full = judge_socket(evidence, i).state == BUS_FULL;

		*(full ? &reads : &elsewhere) += read;
		all += full ? both : 0;
	}
	if (reads < TELLING_READS * all)
		return FILLER_UNKNOWN;
	if (evidence->suspect < BYSTANDER * reads)
		return FILLER_OTHERS;
	if (sockets->lack)
		return FILLER_UNKNOWN;
	return evidence->suspect - elsewhere >= FILLS * reads ? FILLER_SUSPECT : FILLER_UNKNOWN;
}

struct bus bus_judge(const struct bus_evidence *evidence)
{
	const struct traffic *sockets = &evidence->traffic->sockets;
	struct bus bus = { BUS_UNCOUNTED, .rate = NAN, .ceiling = NAN, .load = NAN };
	enum bus_state least = BUS_FULL;

	for (int i = 0; i < sockets->nr; i++) {
		struct bus one = judge_socket(evidence, i);

		least = one.state < least ? one.state : least;
		if (outranks(&one, &bus, &evidence->near))
			bus = one;
	}
	for (int i = 0; i < sockets->nr; i++)
		if (judge_socket(evidence, i).state == bus.state)
			cpuset_add(&bus.alike, sockets->at[i].socket);
	bus.partial = bus.state >= BUS_ROOM && (sockets->lack || least == BUS_NO_CEILING);
	if (bus.state == BUS_FULL)
		bus.filler = find_filler(evidence);
	bus.elsewhere = bus.state >= BUS_BUSY && bus.filler != FILLER_SUSPECT &&
			(least < bus.state || bus.partial) &&
			!cpuset_has(&evidence->near, bus.socket);
	return bus;
}
