// SPDX-License-Identifier: GPL-2.0
/* why-load NAME: starts a load's workers, prints "running", and ends only if one of them fails. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load.h"

struct worker {
	const struct load *load;
	int number, workers, cpu;
	pthread_barrier_t *start;
};

void *map_private(size_t size, int advice)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || madvise(memory, size, advice) ||
	    madvise(memory, size, MADV_POPULATE_WRITE))
		err(1, "cannot map %zu bytes", size);
	return memory;
}

static const struct load *find_load(const char *name)
{
	static const struct load *const tables[] = { sharing_loads,  lock_loads,    kernel_loads,
						     pipeline_loads, healthy_loads, NULL };

	for (const struct load *const *table = tables; *table; table++)
		for (const struct load *load = *table; load->name; load++)
			if (!strcmp(load->name, name))
				return load;
	errx(2, "no load '%s'", name);
}

/* Workers that began one by one would slow down the start of the rest. */
static pthread_barrier_t *new_barrier(int count)
{
	pthread_barrierattr_t shared;
	pthread_barrier_t *barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (barrier == MAP_FAILED)
		err(1, "cannot map a barrier");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, count);
	return barrier;
}

static void *run(void *argument)
{
	const struct worker *worker = argument;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(worker->cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "cannot move to CPU %d", worker->cpu);
	pthread_barrier_wait(worker->start);
	worker->load->work(worker->number, worker->workers);
	errx(1, "worker %d has returned", worker->number);
}

static void start(struct worker *worker)
{
	pthread_t thread;
	pid_t child;

	if (!worker->load->processes) {
		errno = pthread_create(&thread, NULL, run, worker);
		if (errno)
			err(1, "cannot start a thread");
		return;
	}
	child = fork();
	if (child < 0)
		err(1, "cannot start a process");
	if (!child)
		run(worker);
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_WORKERS];
	struct worker next = { 0 };
	cpu_set_t allowed;

	if (argc != 2)
		errx(2, "usage: why-load NAME");
	next.load = find_load(argv[1]);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot tell which CPUs to use");
	next.workers = CPU_COUNT(&allowed);
	if (next.workers > MAX_WORKERS)
		errx(2, "a load takes at most %d CPUs", MAX_WORKERS);
	next.start = new_barrier(next.workers + 1);
	if (next.load->prepare)
		next.load->prepare(next.workers);
	for (; next.number < next.workers; next.cpu++) {
		if (!CPU_ISSET(next.cpu, &allowed))
			continue;
		workers[next.number] = next;
		start(&workers[next.number++]);
	}
	pthread_barrier_wait(next.start);
	fputs("running\n", stderr);
	if (next.load->processes)
		wait(NULL);
	else
		pause();
	errx(1, "a worker has died");
}
