// SPDX-License-Identifier: GPL-2.0
/* Names, CPU lists and times, as a reader wants them. */
#include "render/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define MAX_LIST 24

/* Many two-socket servers deal their CPU numbers out to the sockets in turn. */
static bool is_every_other(const struct cpuset *cpus, int *last)
{
	*last = cpuset_next(cpus, 0) - 2;
	cpuset_for_each(cpu, cpus) {
		if (cpu != *last + 2)
			return false;
		*last = cpu;
	}
	return true;
}

char *words_cpus(const struct cpuset *cpus)
{
	int nr = cpuset_count(cpus), first = cpuset_next(cpus, 0), last;
	char *list = cpuset_format(cpus), *text;

	if (strlen(list) <= MAX_LIST) {
		text = xasprintf("CPU%s %s", nr == 1 ? "" : "s", list);
	} else if (is_every_other(cpus, &last)) {
		text = xasprintf("%s CPUs %d-%d", first % 2 ? "odd" : "even", first, last);
	} else {
		*(char *)memrchr(list, ',', MAX_LIST - strlen(",...)")) = '\0';
		text = xasprintf("%d CPUs (%s,...)", nr, list);
	}
	free(list);
	return text;
}

static int socket_of(const struct counts *counts, int cpu)
{
	return cpu >= 0 && cpu < counts->nr_places ? counts->places[cpu].socket : -1;
}

char *words_place(const struct breakdown *breakdown, const struct cpuset *cpus)
{
	int socket = socket_of(breakdown->counts, cpuset_next(cpus, 0));
	char *list = words_cpus(cpus), *text;
	bool others = false;

	cpuset_for_each(cpu, &breakdown->whole->cpus) {
		bool inside = socket_of(breakdown->counts, cpu) == socket;

		if (inside != cpuset_has(cpus, cpu))
			return list;
		others |= !inside;
	}
	if (socket < 0 || !others)
		return list;
	text = xasprintf("socket %d (%s)", socket, list);
	free(list);
	return text;
}

char *words_duration(double seconds)
{
	double minutes = round(seconds / 60);

	if (seconds < 0.9995)
		return xasprintf("%.*f ms", seconds < 0.01, seconds * 1000);
	if (seconds < 600)
		return xasprintf("%.*f s", seconds < 100, seconds);
	if (minutes < 120)
		return xasprintf("%.0f min", minutes);
	return xasprintf("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

const char *words_model(const struct breakdown *parts, size_t nr_parts)
{
	for (size_t i = 0; i < nr_parts; i++)
		if (strcmp(parts[i].model->pmu, "cpu_atom") != 0)
			return parts[i].model->name;
	return parts->model->name;
}

const char *words_verdict(enum verdict_kind kind)
{
	static const char *const names[] = {
		[VERDICT_BOTTLENECK] = "bottleneck",
		[VERDICT_BALANCED] = "balanced",
		[VERDICT_IDLE] = "idle",
		[VERDICT_TOO_LITTLE] = "too_little_data",
	};

	return names[kind];
}
