// SPDX-License-Identifier: GPL-2.0
/*
 * Two workers, on CPUs 0 and 1, that share memory in the way that the first argument names. They
 * print "ready", and run for the seconds of the second argument or until they are killed.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define LINE __attribute__((aligned(64)))
#define WORKER __attribute__((noinline, noreturn)) static void

static volatile struct LINE {
	long left, right;
} neighbours;

static volatile struct {
	long left LINE, right LINE;
} padded;

static struct LINE {
	int held;
	volatile long guarded;
} spinlock;

static struct LINE {
	pthread_mutex_t mutex;
	volatile long guarded;
} locked = { PTHREAD_MUTEX_INITIALIZER, 0 };

static volatile struct LINE {
	int hits, limit;
} settings = { .limit = 7 };

static volatile struct LINE {
	long value;
} slots[2];

static volatile long *cell;

WORKER bump(volatile long *counter)
{
	for (;;)
		++*counter; /* bump */
}

WORKER bump_neighbour(int side)
{
	bump(side ? &neighbours.right : &neighbours.left);
}

WORKER bump_padded(int side)
{
	bump(side ? &padded.right : &padded.left);
}

WORKER bump_same(int side)
{
	(void)side;
	bump(&slots[0].value);
}

WORKER bump_cell(int side)
{
	bump(cell + side);
}

WORKER overwrite(int side)
{
	for (long i = 0;; i++)
		*(side ? &neighbours.right : &neighbours.left) = i;
}

WORKER spin(int side)
{
	for (;;) {
		while (__atomic_exchange_n(&spinlock.held, 1, __ATOMIC_ACQUIRE))
			while (__atomic_load_n(&spinlock.held, __ATOMIC_RELAXED))
				continue;
		spinlock.guarded += side;
		__atomic_store_n(&spinlock.held, 0, __ATOMIC_RELEASE);
	}
}

WORKER take_mutex(int side)
{
	for (;;) {
		pthread_mutex_lock(&locked.mutex);
		locked.guarded += side;
		pthread_mutex_unlock(&locked.mutex);
	}
}

WORKER read_limit(void)
{
	for (;;)
		(void)settings.limit;
}

WORKER count_hits(int side)
{
	if (side)
		read_limit();
	for (;;)
		settings.hits++;
}

static const struct mode {
	const char *name;
	void (*work)(int side);
	int processes; /* in place of threads */
} modes[] = {
	{ "neighbours", bump_neighbour, 0 }, { "padded", bump_padded, 0 },
	{ "stores", overwrite, 0 },	     { "spinlock", spin, 0 },
	{ "mutex", take_mutex, 0 },	     { "reader", count_hits, 0 },
	{ "shared", bump_cell, 1 },	     { "unrelated", bump_same, 1 },
};

static void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		exit(EXIT_FAILURE);
}

static void *second(void *mode)
{
	pin(1);
	puts("ready");
	fflush(stdout);
	((const struct mode *)mode)->work(1);
	return NULL;
}

static void leave(int signal)
{
	(void)signal;
	_exit(EXIT_SUCCESS);
}

static void leave_after(double seconds)
{
	long whole = (long)seconds;

	setitimer(ITIMER_REAL,
		  &(struct itimerval){ .it_value = { whole, (long)((seconds - whole) * 1e6) } },
		  NULL);
}

static void run(const struct mode *mode, double seconds)
{
	size_t page = getpagesize();
	pthread_t thread;

	cell = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	signal(SIGALRM, leave);
	if (!mode->processes) {
		pthread_create(&thread, NULL, second, (void *)mode);
	} else if (!fork()) {
		/* A second mapping of the same page, at another address. */
		cell = mremap((void *)cell, 0, page, MREMAP_MAYMOVE);
		/* The kernel reports no mremap(), but it does report this. */
		mprotect((void *)cell, page, PROT_READ);
		mprotect((void *)cell, page, PROT_READ | PROT_WRITE);
		leave_after(seconds);
		second((void *)mode);
	}
	pin(0);
	leave_after(seconds);
	mode->work(0);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			run(&modes[i], argc > 2 ? strtod(argv[2], NULL) : 0);
	fputs("usage: sharing MODE [SECONDS]\n", stderr);
	return 2;
}
