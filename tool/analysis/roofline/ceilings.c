// SPDX-License-Identifier: GPL-2.0
/*
 * All threads run each job at once, for a moment, over several rounds. Noise only ever slows a
 * loop down, so the best round counts.
 */
#include "analysis/roofline/ceilings.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "os/host.h"
#include "os/workload.h"
#include "source/common/traffic_meter.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define ROUNDS 10
#define TRIAL_NS (20 * NS_PER_MS)
#define COMPUTE_TURNS 20000
#define WIDEST_KERNELS 2 /* wider vectors can lower the clock by more than they gain */
#define MAX_JOBS (WIDEST_KERNELS + 2 * NR_LEVELS)
#define COMPUTING NR_LEVELS /* in place of a level */

struct job {
	const struct kernels *kernels;
	int level;
	bool streams; /* reads four places at once, which keeps more prefetches in flight */
};

struct trial {
	double work;
	uint64_t start, end, cpu_ns;
};

struct bench {
	const struct ceilings *setup;
	struct host host;
	struct cpuset filled; /* sockets */
	struct job jobs[MAX_JOBS];
	int nr_jobs;
	pthread_mutex_t gate; /* held until all threads exist, or one cannot */
	bool cancelled;
	pthread_barrier_t barrier;
};

struct worker {
	struct bench *bench;
	pthread_t thread;
	int socket;
	char *buffer;
	/* Each goes on where it was, so memory is never read twice soon. */
	size_t cursors[NR_LEVELS];
	struct trial trials[ROUNDS][MAX_JOBS];
};

/* Reads about one piece, and returns its bytes. */
static double read_once(struct worker *worker, const struct job *job)
{
	size_t set = worker->bench->setup->working_set[job->level];
	size_t length = set < LAYOUT_PIECE ? set : LAYOUT_PIECE, passes = LAYOUT_PIECE / length;
	size_t turn = (size_t)KERNEL_STREAMS * KERNEL_CHUNK, *cursor = &worker->cursors[job->level];

	*cursor = (*cursor + length) % set;
	for (size_t i = 0; i < passes; i++)
		job->kernels->read(worker->buffer + *cursor,
				   job->streams ? length / KERNEL_STREAMS : KERNEL_CHUNK,
				   job->streams ? KERNEL_CHUNK : turn, length / turn);
	return (double)(passes * length);
}

static double work_once(struct worker *worker, const struct job *job)
{
	enum precision precision = worker->bench->setup->precision;

	if (job->level != COMPUTING)
		return read_once(worker, job);
	job->kernels->compute[precision](COMPUTE_TURNS);
	return (double)COMPUTE_TURNS * job->kernels->flops *
	       (precision == PRECISION_SINGLE ? 2 : 1);
}

static void run_trial(struct worker *worker, const struct job *job, struct trial *trial)
{
	size_t set = job->level < LEVEL_MEMORY ? worker->bench->setup->working_set[job->level] : 0;
	uint64_t cpu_before;

	/* Fills the cache, and wakes the vector units. */
	for (size_t done = 0; done <= set; done += LAYOUT_PIECE)
		work_once(worker, job);
	pthread_barrier_wait(&worker->bench->barrier);
	cpu_before = clock_thread();
	trial->start = clock_now();
	do {
		trial->work += work_once(worker, job);
		trial->end = clock_now();
	} while (trial->end - trial->start < TRIAL_NS);
	trial->cpu_ns = clock_thread() - cpu_before;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct bench *bench = worker->bench;

	pthread_mutex_lock(&bench->gate);
	pthread_mutex_unlock(&bench->gate);
	if (bench->cancelled)
		return NULL;
	/* Pages land on the node of whoever writes them first; unwritten ones are all one page. */
	memset(worker->buffer, 1, bench->setup->working_set[LEVEL_MEMORY]);
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < bench->nr_jobs; i++)
			run_trial(worker, &bench->jobs[i], &worker->trials[round][i]);
	return NULL;
}

/* Returns an errno. */
static int start_worker(struct worker *worker, int cpu, size_t bytes)
{
	struct cpuset one = { 0 };
	pthread_attr_t attributes;
	int code;

	worker->buffer =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (worker->buffer == MAP_FAILED)
		return errno;
	madvise(worker->buffer, bytes, MADV_HUGEPAGE);
	cpuset_add(&one, cpu);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(one),
				    (const cpu_set_t *)(const void *)&one);
	code = pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
	if (code)
		munmap(worker->buffer, bytes);
	return code;
}

static int run_workers(struct bench *bench, struct worker *workers, struct error *err)
{
	size_t bytes = bench->setup->working_set[LEVEL_MEMORY];
	int started = 0, code = 0;

	pthread_barrier_init(&bench->barrier, NULL, cpuset_count(&bench->setup->cpus));
	pthread_mutex_lock(&bench->gate);
	cpuset_for_each(cpu, &bench->setup->cpus) {
		workers[started].bench = bench;
		workers[started].socket = bench->host.places[cpu].socket;
		code = start_worker(&workers[started], cpu, bytes);
		if (code) {
			fail(err, code, "cannot start a thread with %zu MiB on CPU %d: %s",
			     bytes >> 20, cpu, strerror(code));
			break;
		}
		started++;
	}
	bench->cancelled = code;
	pthread_mutex_unlock(&bench->gate);
	while (started--) {
		pthread_join(workers[started].thread, NULL);
		munmap(workers[started].buffer, bytes);
	}
	pthread_barrier_destroy(&bench->barrier);
	return code ? -1 : 0;
}

/* Over the span of all threads: one that ran alone would have had the shared levels to itself. */
static double rate_of(const struct worker *workers, int nr, int round, int job, double *had_cpu)
{
	uint64_t start = UINT64_MAX, end = 0;
	double sum = 0;

	for (int i = 0; i < nr; i++) {
		const struct trial *trial = &workers[i].trials[round][job];

		start = trial->start < start ? trial->start : start;
		end = trial->end > end ? trial->end : end;
		sum += trial->work;
		*had_cpu += (double)trial->cpu_ns / (double)(trial->end - trial->start) / nr;
	}
	return sum * NS_PER_S / (double)(end - start);
}

static void keep_best(const struct bench *bench, const struct worker *workers,
		      struct ceilings *ceilings)
{
	double had_cpu = 0;

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < bench->nr_jobs; i++) {
			const struct job *job = &bench->jobs[i];
			double rate =
				rate_of(workers, cpuset_count(&ceilings->cpus), round, i, &had_cpu);

			if (job->level != COMPUTING) {
				ceilings->bandwidth[job->level] =
					fmax(ceilings->bandwidth[job->level], rate);
			} else if (rate > ceilings->flops) {
				ceilings->flops = rate;
				ceilings->instructions = job->kernels->name;
			}
		}
	}
	ceilings->crowding = fmax(1 - had_cpu / ROUNDS / bench->nr_jobs, 0);
}

static double socket_share(const struct worker *workers, int nr, int round, int job, int socket)
{
	double own = 0, all = 0;

	for (int i = 0; i < nr; i++) {
		all += workers[i].trials[round][job].work;
		own += workers[i].socket == socket ? workers[i].trials[round][job].work : 0;
	}
	return own / all;
}

static double best_from_memory(const struct bench *bench, const struct worker *workers, int socket)
{
	int nr = cpuset_count(&bench->setup->cpus);
	double best = 0, had_cpu = 0;

	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < bench->nr_jobs; i++)
			if (bench->jobs[i].level == LEVEL_MEMORY)
				best = fmax(best,
					    rate_of(workers, nr, round, i, &had_cpu) *
						    socket_share(workers, nr, round, i, socket));
	return best;
}

/* The controllers say how a socket's traffic is spread over its channels. */
static void keep_buses(const struct bench *bench, const struct worker *workers,
		       const struct channel_traffic *traffic, struct ceilings *ceilings)
{
	for (int i = 0; i < traffic->sockets.nr; i++) {
		const struct socket_traffic *own = &traffic->sockets.at[i];
		double rate = best_from_memory(bench, workers, own->socket);

		if (cpuset_has(&bench->filled, own->socket))
			ceilings->buses.at[ceilings->buses.nr++] =
				(struct bus_ceiling){ own->socket, rate,
						      rate * traffic->busiest[i] / own->bytes };
	}
}

static int list_jobs(struct bench *bench, struct error *err)
{
	const struct kernels *kernels[KERNELS_MAX];
	int nr = kernels_available(kernels);

	if (!nr)
		return fail(err, ENOTSUP, "there are no kernels to measure this architecture with");
	for (int i = 0; i < nr && i < WIDEST_KERNELS; i++)
		bench->jobs[bench->nr_jobs++] = (struct job){ kernels[i], COMPUTING, false };
	for (int level = 0; level < NR_LEVELS; level++)
		for (int streams = 0; bench->setup->working_set[level] && streams < 2; streams++)
			bench->jobs[bench->nr_jobs++] = (struct job){ kernels[0], level, streams };
	return 0;
}

int ceilings_allowed(struct cpuset *allowed, struct error *err)
{
	*allowed = (struct cpuset){ 0 };
	if (sched_getaffinity(0, sizeof(*allowed), (cpu_set_t *)(void *)allowed))
		return fail(err, errno, "cannot tell which CPUs may be used: %s", strerror(errno));
	return 0;
}

static int check_memory(size_t bytes, struct error *err)
{
	char *meminfo = statfile_read("/proc/meminfo");
	double available = 1024 * text_keyed(meminfo, "MemAvailable:");

	free(meminfo);
	if (!((double)bytes > available / 2))
		return 0;
	fail(err, ENOMEM, "measuring memory takes %zu MiB, over half of what is available",
	     bytes >> 20);
	return remedy(err, "Free some memory first.");
}

static int lay_out(int threads, struct host *host, struct ceilings *ceilings, struct error *err)
{
	size_t shares[LEVEL_MEMORY];
	struct cpuset allowed;

	if (ceilings_allowed(&allowed, err) || host_read(host, err))
		return -1;
	allowed = cpuset_and(&allowed, &host->online);
	ceilings->cpus = layout_cpus(host->places, &allowed, threads);
	threads = cpuset_count(&ceilings->cpus);
	if (!threads)
		return fail(err, ENODEV, "sysfs lists none of the CPUs that may be used");
	layout_cache_shares("/sys", &ceilings->cpus, shares);
	layout_working_sets(shares, threads, ceilings->working_set);
	return check_memory(threads * ceilings->working_set[LEVEL_MEMORY], err);
}

static int run_bench(struct bench *bench, struct ceilings *ceilings, struct error *err)
{
	AUTO_FREE struct worker *workers = xcalloc(cpuset_count(&ceilings->cpus), sizeof(*workers));
	struct channel_traffic traffic = { 0 };
	struct traffic_meter *meter;
	int result;

	bench->filled =
		layout_filled_sockets(bench->host.places, bench->host.nr_places, &ceilings->cpus);
	meter = cpuset_count(&bench->filled) ? traffic_meter_open(&ceilings->cpus, &bench->host) :
					       NULL;
	result = run_workers(bench, workers, err);
	if (meter)
		traffic = traffic_meter_total(meter);
	traffic_meter_close(meter);
	if (result)
		return -1;
	keep_best(bench, workers, ceilings);
	keep_buses(bench, workers, &traffic, ceilings);
	return 0;
}

int ceilings_measure(int threads, enum precision precision, struct ceilings *ceilings,
		     struct error *err)
{
	struct bench bench = { .setup = ceilings, .gate = PTHREAD_MUTEX_INITIALIZER };
	int result;

	*ceilings =
		(struct ceilings){ .precision = precision, .bandwidth = { NAN, NAN, NAN, NAN } };
	result = lay_out(threads, &bench.host, ceilings, err) || list_jobs(&bench, err) ||
		 run_bench(&bench, ceilings, err);
	host_free(&bench.host);
	return -result;
}
