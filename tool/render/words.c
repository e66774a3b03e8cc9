// SPDX-License-Identifier: GPL-2.0
/* Names, CPU lists and times, as a reader wants them. */
#include "render/words.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define MAX_LIST 24

/* The length of the printable multi-byte character at @text, or 0. */
static size_t utf8_length(const unsigned char *text)
{
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	json_t *checked;

	if (text[0] < 0xc2 || strnlen((const char *)text, length) < length)
		return 0;
	if (text[0] == 0xc2 && text[1] < 0xa0) /* C1 controls */
		return 0;
	checked = json_stringn((const char *)text, length);
	if (!checked)
		return 0;
	json_decref(checked);
	return length;
}

static char *escape(const char *text, bool keep_utf8)
{
	char *escaped = xcalloc(strlen(text) + 1, sizeof("\\xNN")), *end = escaped;
	const unsigned char *at = (const unsigned char *)text;

	while (*at) {
		size_t length = *at >= ' ' && *at <= '~' ? 1 : keep_utf8 ? utf8_length(at) : 0;

		if (length) {
			end = mempcpy(end, at, length);
			at += length;
		} else {
			end += sprintf(end, "\\x%02x", *at++);
		}
	}
	return escaped;
}

char *words_ascii(const char *text)
{
	return escape(text, false);
}

char *words_utf8(const char *text)
{
	return escape(text, true);
}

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

char *words_place(const struct analysis *analysis, const struct cpuset *cpus)
{
	int socket = socket_of(analysis->counts, cpuset_next(cpus, 0));
	char *list = words_cpus(cpus), *text;
	bool others = false;

	cpuset_for_each(cpu, &analysis->whole->cpus) {
		bool inside = socket_of(analysis->counts, cpu) == socket;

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

const char *words_model(const struct analysis *parts, size_t nr_parts)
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
