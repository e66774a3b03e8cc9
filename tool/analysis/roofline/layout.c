// SPDX-License-Identifier: GPL-2.0
/* Chooses CPUs, and sizes working sets from the caches that they share. */
#include "analysis/roofline/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/statfile.h"

#define MAX_CACHES 8
#define SMALLEST_SET 4096
/* In a virtual machine, the last cache is also its neighbours'; more than this might not stay. */
#define FILLING_CORES 0.75 /* of a socket's */
#define MAX_OVER_LOWER 8
#define MEMORY_OVER_CACHES 4
#define MEMORY_AT_LEAST ((size_t)512 << 20) /* for all threads together */

const char *const level_names[NR_LEVELS] = { "L1", "L2", "L3", "memory" };

struct cpuset layout_cpus(const struct cpu_place *places, const struct cpuset *allowed, int nr)
{
	int *on_core = xcalloc(CPUSET_MAX + 1, sizeof(int));
	int *on_socket = xcalloc(CPUSET_MAX + 1, sizeof(int));
	struct cpuset chosen = { 0 };

	/* Entry 0 is for the CPUs whose place is not known. */
	for (int best; nr--; cpuset_add(&chosen, best)) {
		int least = 0;

		best = -1;
		cpuset_for_each(cpu, allowed) {
			int crowd = on_core[places[cpu].core + 1] * CPUSET_MAX +
				    on_socket[places[cpu].socket + 1];

			if (!cpuset_has(&chosen, cpu) && (best < 0 || crowd < least)) {
				best = cpu;
				least = crowd;
			}
		}
		if (best < 0)
			break;
		on_core[places[best].core + 1]++;
		on_socket[places[best].socket + 1]++;
	}
	free(on_core);
	free(on_socket);
	return chosen;
}

static int cores_on(int socket, const struct cpu_place *places, int nr_places,
		    const struct cpuset *among)
{
	struct cpuset cores = { 0 };

	for (int cpu = 0; cpu < nr_places; cpu++)
		if (places[cpu].socket == socket && (!among || cpuset_has(among, cpu)))
			cpuset_add(&cores, places[cpu].core);
	return cpuset_count(&cores);
}

struct cpuset layout_filled_sockets(const struct cpu_place *places, int nr_places,
				    const struct cpuset *cpus)
{
	struct cpuset filled = { 0 };

	cpuset_for_each(cpu, cpus) {
		int socket = places[cpu].socket;

		if (!cpuset_has(&filled, socket) &&
		    cores_on(socket, places, nr_places, cpus) >=
			    FILLING_CORES * cores_on(socket, places, nr_places, NULL))
			cpuset_add(&filled, socket);
	}
	return filled;
}

static void read_cache(const char *folder, const struct cpuset *cpus, size_t shares[LEVEL_MEMORY])
{
	char *level = statfile_read("%s/level", folder), *type = statfile_read("%s/type", folder);
	AUTO_FREE char *size = statfile_read("%s/size", folder);
	AUTO_FREE char *list = statfile_read("%s/shared_cpu_list", folder);
	double number = text_column(level, 0), kib = text_column(size, 0);
	struct cpuset users;
	struct error err;

	if (number >= 1 && number <= LEVEL_MEMORY && kib > 0 && type && type[0] != 'I' && list &&
	    !cpuset_parse(&users, list, &err)) {
		users = cpuset_and(&users, cpus);
		shares[(int)number - 1] = (size_t)(kib * 1024 / fmax(cpuset_count(&users), 1));
	}
	free(level);
	free(type);
}

void layout_cache_shares(const char *sysfs, const struct cpuset *cpus, size_t shares[LEVEL_MEMORY])
{
	memset(shares, 0, LEVEL_MEMORY * sizeof(*shares));
	for (int i = 0; i < MAX_CACHES; i++) {
		AUTO_FREE char *folder = xasprintf("%s/devices/system/cpu/cpu%d/cache/index%d",
						   sysfs, cpuset_next(cpus, 0), i);

		read_cache(folder, cpus, shares);
	}
}

static size_t rounded(size_t bytes)
{
	size_t unit = bytes > LAYOUT_PIECE ? LAYOUT_PIECE : SMALLEST_SET;

	return bytes < unit ? unit : bytes / unit * unit;
}

void layout_working_sets(const size_t shares[LEVEL_MEMORY], int nr, size_t sets[NR_LEVELS])
{
	size_t lower = 0, all = 0;

	for (int level = 0; level < LEVEL_MEMORY; level++) {
		size_t set = shares[level] / 2;

		/* A cache hardly larger than the one below holds what that one has thrown out. */
		if (set < 2 * lower)
			set += lower;
		if (lower && set > MAX_OVER_LOWER * lower)
			set = MAX_OVER_LOWER * lower;
		sets[level] = shares[level] ? rounded(set) : 0;
		lower = shares[level] ? shares[level] : lower;
		all += shares[level];
	}
	all *= MEMORY_OVER_CACHES;
	sets[LEVEL_MEMORY] = rounded(all > MEMORY_AT_LEAST / nr ? all : MEMORY_AT_LEAST / nr);
}
