// SPDX-License-Identifier: GPL-2.0
/* The sampler's system calls. */
#include "source/sample/evsel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/order.h"

/* Beyond this many threads times CPUs, whole CPUs are sampled if that is permitted. */
#define MAX_THREAD_FDS 4096
#define ANY_THREAD (-1)

struct perf_event_attr tap_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_type = RECORD_COMMON_FIELDS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_guest = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* A ring belongs to an idle event on this process, and so outlasts whatever is sampled. */
int tap_ring_open(struct ring *ring, int cpu, size_t size)
{
	struct perf_event_attr attr = tap_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int code;

	attr.exclude_kernel = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = size / 4;
	*ring = (struct ring){ .cpu = cpu,
			       .fd = open_event(&attr, 0, cpu),
			       .mapped = size + getpagesize() };
	if (ring->fd < 0)
		return ring->fd;
	ring->control = mmap(NULL, ring->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (ring->control != MAP_FAILED)
		return 0;
	code = errno == EPERM ? ENOMEM : errno; /* over the limit on locked memory */
	close(ring->fd);
	return -code;
}

void tap_ring_close(struct ring *ring)
{
	munmap(ring->control, ring->mapped);
	close(ring->fd);
}

void tap_close(struct tap *tap)
{
	for (size_t i = 0; i < tap->nr_fds; i++)
		close(tap->fds[i].fd);
	free(tap->fds);
	free(tap->old_ids);
	tap->fds = NULL;
	tap->old_ids = NULL;
	tap->nr_fds = tap->nr_old_ids = 0;
}

/* The kernel's ids only grow, so the descriptors stay sorted. */
static int open_on(struct tap *tap, const struct tap_site *site, pid_t tid)
{
	struct perf_event_attr attr = tap->attr;

	attr.inherit = tid != ANY_THREAD;
	for (size_t i = 0; i < site->nr_rings; i++) {
		const struct ring *ring = &site->rings[i];
		struct tap_fd *entry;
		int fd;

		if (!cpuset_has(&tap->cpus, ring->cpu))
			continue;
		fd = open_event(&attr, tid, ring->cpu);
		if (fd < 0)
			return fd;
		entry = APPEND(tap->fds, tap->nr_fds);
		*entry = (struct tap_fd){ .fd = fd, .cpu = ring->cpu };
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &entry->id))
			return -errno;
	}
	return 0;
}

static int open_on_cpus(struct tap *tap, const struct tap_site *site)
{
	int code = open_on(tap, site, ANY_THREAD);

	tap->per_thread = false;
	if (code)
		tap_close(tap);
	return code;
}

static int open_on_threads(struct tap *tap, const struct tap_site *site,
			   const struct threads *threads)
{
	tap->per_thread = true;
	for (size_t i = 0; i < threads->nr; i++) {
		int code = open_on(tap, site, threads->at[i].tid);
		bool out_of_reach = code == -EACCES && threads->at[i].pid != site->family->root;

		if (code && code != -ESRCH && !out_of_reach) {
			tap_close(tap);
			return code;
		}
	}
	return tap->nr_fds ? 0 : -ESRCH;
}

int tap_open(struct tap *tap, const struct tap_site *site)
{
	struct threads threads;
	int code = -1;

	if (!site->family)
		return open_on_cpus(tap, site);
	threads = family_threads(site->family);
	if (!tap->attr.enable_on_exec && threads.nr * cpuset_count(&tap->cpus) > MAX_THREAD_FDS)
		code = open_on_cpus(tap, site);
	if (code)
		code = open_on_threads(tap, site, &threads);
	free(threads.at);
	return code;
}

void tap_enable(const struct tap *tap, bool on)
{
	for (size_t i = 0; i < tap->nr_fds; i++)
		ioctl(tap->fds[i].fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A new period does not reach the copies that threads have inherited, so all are opened anew. */
static void reopen(struct tap *tap, const struct tap_site *site, uint64_t period)
{
	struct tap fresh = { .attr = tap->attr,
			     .cpus = tap->cpus,
			     .enabled = tap->enabled,
			     .running = tap->running };

	fresh.attr.sample_period = period;
	fresh.attr.enable_on_exec = 0;
	if (tap_open(&fresh, site))
		return;
	for (size_t i = 0; i < tap->nr_fds; i++)
		*APPEND(fresh.old_ids, fresh.nr_old_ids) = tap->fds[i].id;
	tap_close(tap);
	tap_enable(&fresh, true);
	*tap = fresh;
}

void tap_set_period(struct tap *tap, const struct tap_site *site, uint64_t period)
{
	if (tap->per_thread) {
		reopen(tap, site, period);
		return;
	}
	for (size_t i = 0; i < tap->nr_fds; i++)
		if (!ioctl(tap->fds[i].fd, PERF_EVENT_IOC_PERIOD, &period))
			tap->attr.sample_period = period;
}

uint64_t tap_read(struct tap *tap)
{
	uint64_t *by_cpu = xcalloc(CPUSET_MAX, sizeof(*by_cpu)), most = 0;
	/* Each of a thread's descriptors is enabled whenever it runs, on whichever CPU. */
	double copies = tap->per_thread ? cpuset_count(&tap->cpus) : 1;

	for (size_t i = 0; i < tap->nr_fds; i++) {
		struct tap_fd *entry = &tap->fds[i];
		struct {
			uint64_t count, enabled, running;
		} now;

		if (read(entry->fd, &now, sizeof(now)) != sizeof(now) || now.count < entry->count)
			continue;
		by_cpu[entry->cpu] += now.count - entry->count;
		if (by_cpu[entry->cpu] > most)
			most = by_cpu[entry->cpu];
		tap->enabled += (int64_t)(now.enabled - entry->enabled) / copies;
		tap->running += (int64_t)(now.running - entry->running);
		entry->count = now.count;
		entry->enabled = now.enabled;
		entry->running = now.running;
	}
	free(by_cpu);
	return most;
}

static int by_id(const void *id, const void *entry)
{
	return ORDER(*(const uint64_t *)id, ((const struct tap_fd *)entry)->id);
}

static int by_value(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool tap_has_id(const struct tap *tap, uint64_t id)
{
	return (tap->fds && bsearch(&id, tap->fds, tap->nr_fds, sizeof(*tap->fds), by_id)) ||
	       (tap->old_ids && bsearch(&id, tap->old_ids, tap->nr_old_ids, sizeof(id), by_value));
}
