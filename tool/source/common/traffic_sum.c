// SPDX-License-Identifier: GPL-2.0
/* Scales each event by the time for which it had a counter, and adds a socket's channels up. */
#include "source/common/traffic_sum.h"

#include <math.h>

#include "util/alloc.h"
#include "util/clock.h"

/* Bytes a second: several times what the fastest channel can move. */
#define IMPOSSIBLE_RATE 500e9
/* For a turn on the counters, among our own events alone. */
#define LONGEST_WAIT_NS (250 * NS_PER_MS)

/* Rates are in bytes a second. */
struct socket_sum {
	double rates[NR_FLOWS]; /* of the events of each kind */
	double busiest;
	double seconds;
	double coverage;
	int nr_pairs;
	bool mixed; /* reads and writes are counted together */
};

static enum traffic_lack add_pair(struct socket_sum *sum, double *channels,
				  const struct controller_pair *pair,
				  const struct pair_counts *counts)
{
	if (!counts->enabled_ns)
		return TRAFFIC_WENT_OFFLINE;
	if (!counts->running_ns)
		return counts->enabled_ns > LONGEST_WAIT_NS ? TRAFFIC_TAKEN : TRAFFIC_TOO_SHORT;
	for (int i = 0; i < 2; i++) {
		const struct controller_event *event = &pair->events[i];
		double rate = (double)counts->values[i] * event->bytes * NS_PER_S /
			      (double)counts->running_ns;

		if (rate > IMPOSSIBLE_RATE)
			return TRAFFIC_IMPLAUSIBLE;
		sum->rates[event->flow] += rate;
		sum->mixed |= event->flow == FLOW_BOTH;
		channels[event->channel] += rate;
		sum->busiest = fmax(sum->busiest, channels[event->channel]);
	}
	sum->seconds = fmin(sum->seconds, (double)counts->enabled_ns / NS_PER_S);
	sum->coverage += fmin((double)counts->running_ns / (double)counts->enabled_ns, 1);
	sum->nr_pairs++;
	return TRAFFIC_LACKS_NOTHING;
}

static void add_socket(struct channel_traffic *traffic, const struct controllers *controllers,
		       const struct pair_counts *counts, int socket)
{
	AUTO_FREE double *channels = xcalloc(controllers->nr_channels, sizeof(*channels));
	struct socket_sum sum = { .seconds = INFINITY };
	enum traffic_lack lack = TRAFFIC_LACKS_NOTHING;
	struct socket_traffic own = { .socket = socket };

	for (size_t i = 0; i < controllers->nr_pairs && !lack; i++)
		if (counts[i].socket == socket)
			lack = add_pair(&sum, channels, &controllers->pairs[i], &counts[i]);
	if (lack) {
		traffic->sockets.lack = lack;
		return;
	}
	own.seconds = sum.seconds;
	own.covered = sum.seconds * (sum.coverage / sum.nr_pairs);
	for (enum flow flow = 0; flow < NR_FLOWS; flow++)
		own.bytes += sum.rates[flow] * sum.seconds;
	own.written = sum.mixed ? NAN : sum.rates[FLOW_WRITE] * sum.seconds;
	if (traffic_add_socket(&traffic->sockets, &own))
		traffic->busiest[traffic->sockets.nr - 1] = sum.busiest * sum.seconds;
}

struct channel_traffic traffic_sum(const struct controllers *controllers,
				   const struct pair_counts *counts)
{
	struct channel_traffic traffic = { 0 };
	struct cpuset sockets = { 0 };

	for (size_t i = 0; i < controllers->nr_pairs; i++)
		if (counts[i].socket >= 0)
			cpuset_add(&sockets, counts[i].socket);
	cpuset_for_each(socket, &sockets)
		add_socket(&traffic, controllers, counts, socket);
	return traffic;
}
