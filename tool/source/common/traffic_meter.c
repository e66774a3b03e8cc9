// SPDX-License-Identifier: GPL-2.0
/* The events are not pinned, so the kernel shares the counters fairly with perf's other users. */
#include "source/common/traffic_meter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/common/pmu_setup.h"
#include "source/common/traffic_sum.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define SYSFS "/sys"
#define ONLINE SYSFS "/devices/system/cpu/online"
/* A recorder can start before the driver is loaded. */
#define RETRY_NS (300 * NS_PER_S)

struct open_pair {
	int fds[2];
	struct pair_counts before; /* its socket is -1 unless it is open */
};

struct traffic_meter {
	struct cpuset named;
	struct controllers controllers;
	struct open_pair *pairs; /* beside the controllers' */
	enum traffic_lack lack;	 /* of the sockets that are not open */
	int online_fd;		 /* kept open: in a mount storm, each path has to wait */
	char *online; /* that list of CPUs, when they were opened; NULL without controllers */
	uint64_t opened;
};

/* Returns a descriptor, or a negative errno. */
static int open_event(const struct controller_pair *pair, int index, int leader)
{
	struct perf_event_attr attr = {
		.type = pair->type,
		.size = sizeof(attr),
		.config = pair->events[index].config,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader < 0,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, pair->cpu, leader,
			      PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Returns 0 or an errno. */
static int open_pair(struct open_pair *open, const struct controller_pair *pair, int socket)
{
	open->fds[0] = open_event(pair, 0, -1);
	if (open->fds[0] < 0)
		return -open->fds[0];
	open->fds[1] = open_event(pair, 1, open->fds[0]);
	if (open->fds[1] < 0) {
		close(open->fds[0]);
		return -open->fds[1];
	}
	ioctl(open->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	open->before.socket = socket;
	return 0;
}

static void close_pair(struct open_pair *open)
{
	if (open->before.socket < 0)
		return;
	close(open->fds[1]);
	close(open->fds[0]);
	open->before.socket = -1;
}

static int socket_of(const struct host *host, int cpu)
{
	return cpu < host->nr_places ? host->places[cpu].socket : -1;
}

/* All of its pairs, or none. */
static enum traffic_lack open_socket(struct traffic_meter *meter, const struct host *host,
				     int socket)
{
	const struct controllers *controllers = &meter->controllers;
	enum traffic_lack lack = TRAFFIC_LACKS_NOTHING;
	bool any = false;

	for (size_t i = 0; i < controllers->nr_pairs && !lack; i++) {
		const struct controller_pair *pair = &controllers->pairs[i];
		int code;

		if (socket_of(host, pair->cpu) != socket)
			continue;
		any = true;
		if (cpuset_has(&host->isolated, pair->cpu) && !cpuset_has(&meter->named, pair->cpu))
			lack = TRAFFIC_ISOLATED;
		code = lack ? 0 : open_pair(&meter->pairs[i], pair, socket);
		if (code)
			lack = code == EACCES || code == EPERM ? TRAFFIC_NOT_PERMITTED :
								 TRAFFIC_REFUSED;
	}
	for (size_t i = 0; lack && i < controllers->nr_pairs; i++)
		if (meter->pairs[i].before.socket == socket)
			close_pair(&meter->pairs[i]);
	return any ? lack : TRAFFIC_NO_PMU;
}

static void open_sockets(struct traffic_meter *meter, const struct host *host)
{
	struct cpuset measured = pmu_setup_default_cpus(host, &meter->named);
	struct cpuset wanted = host_sockets_of(host, &measured);
	struct cpuset all = host_sockets_of(host, &host->online);

	meter->lack = cpuset_count(&wanted) < cpuset_count(&all) ? TRAFFIC_NO_CPU_MEASURED :
								   TRAFFIC_LACKS_NOTHING;
	cpuset_for_each(socket, &wanted)
		meter->lack = open_socket(meter, host, socket) ?: meter->lack;
}

static enum traffic_lack find(struct controllers *controllers)
{
	const char *off = getenv("TMACTL_NO_UNCORE");
	struct host host = { 0 };

	if (off && *off)
		return TRAFFIC_SWITCHED_OFF;
	host_identify(&host);
	if (host.known_vendor)
		*controllers = controllers_find(&host.id, SYSFS);
	return controllers->nr_pairs ? TRAFFIC_LACKS_NOTHING : TRAFFIC_NO_PMU;
}

bool traffic_is_offered(void)
{
	struct controllers controllers = { 0 };
	enum traffic_lack lack = find(&controllers);

	free(controllers.pairs);
	return !lack;
}

/* Most hosts have no controllers to read, and are spared reading their topology. */
static void start(struct traffic_meter *meter, const struct host *known)
{
	struct host host = { 0 };

	meter->opened = clock_now();
	meter->lack = find(&meter->controllers);
	if (meter->lack)
		return;
	meter->pairs = xcalloc(meter->controllers.nr_pairs, sizeof(*meter->pairs));
	for (size_t i = 0; i < meter->controllers.nr_pairs; i++)
		meter->pairs[i].before.socket = -1;
	meter->online_fd = statfile_open(ONLINE);
	meter->online = statfile_reread(meter->online_fd);
	if (host_get(&host, known, IGNORE_ERROR))
		meter->lack = TRAFFIC_NO_PMU;
	else
		open_sockets(meter, &host);
	host_free(&host);
}

static void stop(struct traffic_meter *meter)
{
	for (size_t i = 0; i < meter->controllers.nr_pairs; i++)
		close_pair(&meter->pairs[i]);
	if (meter->pairs && meter->online_fd >= 0)
		close(meter->online_fd);
	free(meter->controllers.pairs);
	free(meter->pairs);
	free(meter->online);
	*meter = (struct traffic_meter){ .named = meter->named };
}

struct traffic_meter *traffic_meter_open(const struct cpuset *cpus, const struct host *known)
{
	struct traffic_meter *meter = xcalloc(1, sizeof(*meter));

	meter->named = *cpus;
	start(meter, known);
	return meter;
}

void traffic_meter_close(struct traffic_meter *meter)
{
	if (meter)
		stop(meter);
	free(meter);
}

bool traffic_meter_counts(const struct traffic_meter *meter)
{
	for (size_t i = 0; i < meter->controllers.nr_pairs; i++)
		if (meter->pairs[i].before.socket >= 0)
			return true;
	return false;
}

/* The kernel breaks the pair up when the last CPU of its socket goes. It then stands still. */
static struct pair_counts read_pair(const struct open_pair *open)
{
	struct {
		uint64_t nr, enabled_ns, running_ns, values[2];
	} raw;

	if (open->before.socket < 0 || read(open->fds[0], &raw, sizeof(raw)) != sizeof(raw))
		return open->before;
	return (struct pair_counts){ open->before.socket,
				     raw.enabled_ns,
				     raw.running_ns,
				     { raw.values[0], raw.values[1] } };
}

static struct channel_traffic read_all(struct traffic_meter *meter, bool advance)
{
	size_t nr = meter->controllers.nr_pairs;
	AUTO_FREE struct pair_counts *counts = xcalloc(nr + 1, sizeof(*counts));
	struct channel_traffic traffic;

	for (size_t i = 0; i < nr; i++) {
		struct pair_counts now = read_pair(&meter->pairs[i]);
		struct pair_counts *before = &meter->pairs[i].before;

		counts[i] = now;
		if (!advance)
			continue;
		counts[i].enabled_ns -= before->enabled_ns;
		counts[i].running_ns -= before->running_ns;
		counts[i].values[0] -= before->values[0];
		counts[i].values[1] -= before->values[1];
		*before = now;
	}
	traffic = traffic_sum(&meter->controllers, counts);
	traffic.sockets.lack = traffic.sockets.lack ?: meter->lack;
	return traffic;
}

struct channel_traffic traffic_meter_total(struct traffic_meter *meter)
{
	return read_all(meter, false);
}

/* When a CPU goes, the kernel moves the events to another, which may be an isolated one. */
static bool is_outdated(const struct traffic_meter *meter, enum traffic_lack lack)
{
	AUTO_FREE char *online = meter->online ? statfile_reread(meter->online_fd) : NULL;

	if (lack == TRAFFIC_WENT_OFFLINE || (online && strcmp(online, meter->online) != 0))
		return true;
	return (meter->lack == TRAFFIC_NO_PMU || meter->lack == TRAFFIC_REFUSED) &&
	       clock_now() - meter->opened > RETRY_NS;
}

struct traffic traffic_meter_advance(struct traffic_meter *meter)
{
	struct traffic traffic = read_all(meter, true).sockets;

	if (is_outdated(meter, traffic.lack)) {
		stop(meter);
		start(meter, NULL);
	}
	return traffic;
}
