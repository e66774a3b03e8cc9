// SPDX-License-Identifier: GPL-2.0
/* The system calls behind sampled events and their rings. */
#include "source/common/evsel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/descriptors.h"
#include "source/common/perf_record.h"
#include "util/alloc.h"
#include "util/order.h"

/* Beyond this many threads times CPUs, even isolated CPUs are sampled whole, if permitted. */
#define MAX_THREAD_FDS 4096
#define ANY_THREAD (-1)
#define MAX_RING ((size_t)2 << 20)
#define MIN_RING_PAGES 2

struct perf_event_attr evsel_attr(uint32_t type, uint64_t config)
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
		.clockid = CLOCK_MONOTONIC,
	};
}

struct perf_event_attr evsel_tasks_attr(void)
{
	struct perf_event_attr attr = evsel_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.exclude_kernel = 1;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	return attr;
}

static int open_event(struct perf_event_attr attr, const struct evsel_target *where, pid_t tid,
		      int cpu, unsigned long flags)
{
	int fd;

	attr.use_clockid = !where->perf_clock;
	attr.exclude_callchain_kernel = attr.exclude_kernel; /* or Linux 7 wants privilege */
	fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC | flags);
	return fd < 0 ? -errno : fd;
}

/* A ring belongs to an idle event on this process, and so outlasts whatever is sampled. */
static int open_ring(struct evsel_target *where, int cpu, size_t size)
{
	struct perf_event_attr attr = evsel_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct ring *ring = &where->rings[where->nr_rings];
	int fd, code;

	attr.exclude_kernel = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = size / 4;
	fd = open_event(attr, where, 0, cpu, 0);
	if (fd < 0)
		return fd;
	*ring = (struct ring){ .cpu = cpu };
	code = ring_map(ring, fd, size, 0, false);
	close(fd);
	return code;
}

struct evsel_target evsel_trace_target(const struct evsel_target *like, size_t size)
{
	struct evsel_target where = *like;

	where.trace_size = size;
	where.rings = xcalloc(where.nr_rings, sizeof(*where.rings));
	for (size_t i = 0; i < where.nr_rings; i++)
		where.rings[i].cpu = like->rings[i].cpu;
	return where;
}

void evsel_rings_close(struct evsel_target *where)
{
	for (size_t i = 0; i < where->nr_rings; i++)
		ring_unmap(&where->rings[i]);
	free(where->rings);
	where->rings = NULL;
	where->nr_rings = 0;
}

static int open_rings_of(struct evsel_target *where, const struct cpuset *cpus, size_t size)
{
	where->rings = xcalloc(cpuset_count(cpus), sizeof(*where->rings));
	cpuset_for_each(cpu, cpus) {
		int code = open_ring(where, cpu, size);

		if (code) {
			evsel_rings_close(where);
			return code;
		}
		where->nr_rings++;
	}
	return 0;
}

int evsel_rings_open(struct evsel_target *where, const struct cpuset *cpus, size_t memory)
{
	size_t nr = cpuset_count(cpus), page = getpagesize();
	int code = -ENOMEM;

	for (size_t size = MAX_RING; code == -ENOMEM && size >= MIN_RING_PAGES * page; size /= 2)
		if (size * nr <= memory)
			code = open_rings_of(where, cpus, size);
	return code;
}

void evsel_close(struct evsel *evsel)
{
	AUTO_FREE int *fds = xcalloc(evsel->nr_fds + 1, sizeof(*fds));

	for (size_t i = 0; i < evsel->nr_fds; i++)
		fds[i] = evsel->fds[i].fd;
	descriptors_close(fds, evsel->nr_fds);
	free(evsel->fds);
	free(evsel->old_ids);
	evsel->fds = NULL;
	evsel->old_ids = NULL;
	evsel->nr_fds = evsel->nr_old_ids = 0;
}

static int feed_ring(struct ring *ring, int fd, const struct evsel_target *where)
{
	size_t size = where->overwrites ? (size_t)getpagesize() : where->trace_size;

	if (!ring->control)
		return ring_map(ring, fd, size, where->trace_size, where->overwrites);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -errno : 0;
}

/* The kernel's ids only grow, so the descriptors stay sorted. */
static int open_on(struct evsel *evsel, const struct evsel_target *where, pid_t tid)
{
	struct perf_event_attr attr = evsel->attr;

	/* The kernel cannot limit the hits of a watchpoint that is inherited. */
	attr.inherit = tid != ANY_THREAD && attr.type != PERF_TYPE_BREAKPOINT;
	for (size_t i = 0; i < where->nr_rings; i++) {
		struct ring *ring = &where->rings[i];
		struct evsel_fd *entry;
		int fd, code;

		if (!cpuset_has(&evsel->cpus, ring->cpu))
			continue;
		fd = where->cgroup ? open_event(attr, where, *where->cgroup, ring->cpu,
						PERF_FLAG_PID_CGROUP) :
				     open_event(attr, where, tid, ring->cpu, 0);
		if (fd < 0)
			return fd;
		entry = APPEND(evsel->fds, evsel->nr_fds);
		*entry = (struct evsel_fd){ .fd = fd, .cpu = ring->cpu };
		code = feed_ring(ring, fd, where);
		if (code || ioctl(fd, PERF_EVENT_IOC_ID, &entry->id))
			return code ?: -errno;
	}
	return 0;
}

static int open_on_cpus(struct evsel *evsel, const struct evsel_target *where)
{
	int code = open_on(evsel, where, ANY_THREAD);

	evsel->per_thread = false;
	if (code)
		evsel_close(evsel);
	return code;
}

int evsel_open_counting(struct evsel *evsel)
{
	cpuset_for_each(cpu, &evsel->cpus) {
		int fd = open_event(evsel->attr, &(struct evsel_target){ 0 }, ANY_THREAD, cpu, 0);

		if (fd < 0) {
			evsel_close(evsel);
			return fd;
		}
		*APPEND(evsel->fds, evsel->nr_fds) = (struct evsel_fd){ .fd = fd, .cpu = cpu };
	}
	return 0;
}

/* A signal leaves the rest of them out, and ends the run as well. */
static int open_on_threads(struct evsel *evsel, const struct evsel_target *where,
			   const struct threads *threads)
{
	evsel->per_thread = true;
	evsel->births = where->family->births;
	for (size_t i = 0; i < threads->nr && !descriptors_interrupted(evsel->nr_fds); i++) {
		int code = open_on(evsel, where, threads->at[i].tid);
		bool out_of_reach = code == -EACCES && threads->at[i].pid != where->family->root;

		if (code && code != -ESRCH && !out_of_reach) {
			evsel_close(evsel);
			return code;
		}
	}
	return evsel->nr_fds ? 0 : -ESRCH;
}

/* Returns whether it did. The samples of other processes are dropped later. */
static bool open_on_cpus_instead(struct evsel *evsel, const struct evsel_target *where,
				 const struct threads *threads)
{
	struct cpuset all = evsel->cpus;

	if (evsel->attr.enable_on_exec)
		return false;
	if ((family_prefers_cpus(threads, &evsel->cpus) ||
	     threads->nr * cpuset_count(&all) > MAX_THREAD_FDS) &&
	    !open_on_cpus(evsel, where))
		return true;
	evsel->cpus = all;
	return false;
}

int evsel_open(struct evsel *evsel, const struct evsel_target *where)
{
	struct threads threads;
	int code = 0;

	if (evsel->needs_cpus)
		return open_on_cpus(
			evsel, &(struct evsel_target){ where->rings, .nr_rings = where->nr_rings });
	if (!where->family)
		return open_on_cpus(evsel, where);
	threads = family_threads(where->family);
	if (!open_on_cpus_instead(evsel, where, &threads))
		code = open_on_threads(evsel, where, &threads);
	free(threads.at);
	return code;
}

static bool is_interrupted(const struct evsel *evsel, size_t done)
{
	return evsel->per_thread && descriptors_interrupted(done);
}

void evsel_enable(const struct evsel *evsel, bool on)
{
	for (size_t i = 0; i < evsel->nr_fds && !is_interrupted(evsel, i); i++)
		ioctl(evsel->fds[i].fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void evsel_restart(const struct evsel *evsel)
{
	for (size_t i = 0; i < evsel->nr_fds; i++) {
		ioctl(evsel->fds[i].fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(evsel->fds[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* A new period does not reach the copies that threads have inherited, so all are opened anew. */
static void reopen(struct evsel *evsel, const struct evsel_target *where, uint64_t period)
{
	struct evsel fresh = { .attr = evsel->attr,
			       .cpus = evsel->cpus,
			       .enabled = evsel->enabled,
			       .running = evsel->running };

	fresh.attr.sample_period = period;
	fresh.attr.enable_on_exec = 0;
	if (evsel_open(&fresh, where))
		return;
	for (size_t i = 0; i < evsel->nr_fds; i++)
		*APPEND(fresh.old_ids, fresh.nr_old_ids) = evsel->fds[i].id;
	evsel_close(evsel);
	evsel_enable(&fresh, true);
	*evsel = fresh;
}

void evsel_set_period(struct evsel *evsel, const struct evsel_target *where,
		      const struct cpuset *cpus, uint64_t period)
{
	size_t nr_threads = evsel->nr_fds / (cpuset_count(&evsel->cpus) ?: 1);

	if (is_interrupted(evsel, evsel->nr_fds))
		return;
	/* Many threads take long to open, and without a birth there are no inherited copies. */
	if (evsel->per_thread &&
	    (nr_threads <= MANY_THREADS || evsel->births != where->family->births)) {
		reopen(evsel, where, period);
		return;
	}
	for (size_t i = 0; i < evsel->nr_fds && !is_interrupted(evsel, i); i++)
		if ((evsel->per_thread || cpuset_has(cpus, evsel->fds[i].cpu)) &&
		    !ioctl(evsel->fds[i].fd, PERF_EVENT_IOC_PERIOD, &period))
			evsel->attr.sample_period = period;
}

void evsel_read(struct evsel *evsel)
{
	/* Each of a thread's descriptors is enabled whenever it runs, on whichever CPU. */
	double copies = evsel->per_thread ? cpuset_count(&evsel->cpus) : 1;

	for (size_t i = 0; i < evsel->nr_fds; i++) {
		struct evsel_fd *entry = &evsel->fds[i];
		struct {
			uint64_t count, enabled, running;
		} now;

		entry->recent = 0;
		if (read(entry->fd, &now, sizeof(now)) != sizeof(now) || now.count < entry->count)
			continue;
		entry->recent = now.count - entry->count;
		evsel->enabled += (int64_t)(now.enabled - entry->enabled) / copies;
		evsel->running += (int64_t)(now.running - entry->running);
		entry->count = now.count;
		entry->enabled = now.enabled;
		entry->running = now.running;
	}
}

uint64_t evsel_busiest(const struct evsel *evsel, const struct cpuset *cpus)
{
	AUTO_FREE uint64_t *by_cpu = xcalloc(CPUSET_MAX, sizeof(*by_cpu));
	uint64_t most = 0;

	for (const struct evsel_fd *entry = evsel->fds; entry < evsel->fds + evsel->nr_fds;
	     entry++) {
		by_cpu[entry->cpu] += cpuset_has(cpus, entry->cpu) ? entry->recent : 0;
		if (by_cpu[entry->cpu] > most)
			most = by_cpu[entry->cpu];
	}
	return most;
}

int evsel_busy_cpus(const struct evsel *evsel)
{
	uint64_t most = evsel_busiest(evsel, &evsel->cpus), all = 0;

	for (size_t i = 0; i < evsel->nr_fds; i++)
		all += evsel->fds[i].recent;
	return most ? (int)(all / most) : 1;
}

static int by_id(const void *id, const void *entry)
{
	return ORDER(*(const uint64_t *)id, ((const struct evsel_fd *)entry)->id);
}

static int by_value(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct evsel_fd *evsel_find(const struct evsel *evsel, uint64_t id)
{
	return evsel->fds ? bsearch(&id, evsel->fds, evsel->nr_fds, sizeof(*evsel->fds), by_id) :
			    NULL;
}

bool evsel_has_id(const struct evsel *evsel, uint64_t id)
{
	return evsel_find(evsel, id) ||
	       (evsel->old_ids &&
		bsearch(&id, evsel->old_ids, evsel->nr_old_ids, sizeof(id), by_value));
}
