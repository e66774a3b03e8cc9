// SPDX-License-Identifier: GPL-2.0
/* The lines that each socket's memory has moved, and the counting that all controllers share. */
#include "uncore.h"

/* Channel N gets this plus N parts of the traffic, so that no channel can stand for the others. */
#define FIRST_CHANNELS_PARTS 10

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* taken before any core's */
static int running_counters;

/* With the core's lock. */
void traffic_from_load(struct cpu *cpu, u64 load_time, u64 cycles)
{
	for (unsigned int home = 0; home < machine.topology.sockets; home++) {
		for (int written = 0; written < 2; written++) {
			struct event event = { written ? EVENT_MEMORY_WRITE : EVENT_MEMORY_READ,
					       home };

			cpu->load_lines[home][written] += load_amount(
				cpu->load, load_column(cpu->load, event), load_time, cycles);
		}
	}
}

/* On the CPU's own thread. */
void traffic_from_code(struct cpu *cpu, unsigned int home, bool written)
{
	if (home < machine.topology.sockets && machine.uncore)
		__atomic_fetch_add(&cpu->code_lines[home][written], 1, __ATOMIC_RELAXED);
}

bool traffic_is_counted(void)
{
	return __atomic_load_n(&running_counters, __ATOMIC_RELAXED);
}

static void add_cpu(struct traffic *traffic, const struct cpu *cpu, unsigned int home, double share)
{
	for (int written = 0; written < 2; written++) {
		u64 real = __atomic_load_n(&cpu->code_lines[home][written], __ATOMIC_RELAXED);

		traffic->lines[cpu->socket != home][written] +=
			share * (cpu->load_lines[home][written] + real);
	}
}

struct traffic traffic_of_channel(unsigned int socket, unsigned int channel, unsigned int channels)
{
	double parts = channels * (FIRST_CHANNELS_PARTS + (channels - 1) / 2.0);
	struct traffic traffic = { 0 };

	for (unsigned int i = 0; i < machine.nr_cpus / machine.topology.threads; i++) {
		struct core *core = &machine.cores[i];

		pthread_mutex_lock(&core->lock);
		core_settle(core);
		for_each_thread(cpu, core)
			add_cpu(&traffic, cpu, socket, (FIRST_CHANNELS_PARTS + channel) / parts);
		pthread_mutex_unlock(&core->lock);
	}
	return traffic;
}

double traffic_lines(const struct traffic *traffic, bool written)
{
	return traffic->lines[0][written] + traffic->lines[1][written];
}

/* Begins @cpu's access to a controller's register. */
void uncore_lock(struct cpu *cpu)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_lock(&cpu->core->lock);
	cpu->stats.uncore_accesses++;
	pthread_mutex_unlock(&cpu->core->lock);
}

void uncore_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* @total is how often the selected event has ever occurred. */
void uncore_counter_settle(struct uncore_counter *counter, double total)
{
	u64 whole = counter->running && total > counter->seen ? total - counter->seen : 0;

	counter->value = (counter->value + whole) & MASK(UNCORE_BITS);
	counter->seen += whole;
}

/* After a change to what a settled counter counts, or to whether it does. */
void uncore_counter_restart(struct uncore_counter *counter, bool running, double total)
{
	__atomic_fetch_add(&running_counters, running - counter->running, __ATOMIC_RELAXED);
	counter->running = running;
	counter->seen = total;
}
