// SPDX-License-Identifier: GPL-2.0
/* The format of "perf stat -j": an object for each count, which is not always valid JSON. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "source/perfstat/scan.h"
#include "util/alloc.h"

#define FIELD_SIZE 64

/* perf prints its numbers in the user's locale, its metrics may be "nan", and may be cut short. */
static void repair(char *text)
{
	char *metric = strstr(text, "\"metric-value\""), *end;
	bool quoted = false;

	if (metric)
		*metric = '\0';
	for (end = text; *end; end++) {
		quoted ^= *end == '"';
		if (!quoted && *end == ',' && isdigit((unsigned char)end[-1]) &&
		    isdigit((unsigned char)end[1]))
			*end = '.';
	}
	while (strchr(", \t\n}", end[-1]))
		end--;
	memcpy(end, "}", 2);
}

/* A member as text, whether it is a string or a number; NULL if it is absent or empty. */
static const char *member(json_t *object, const char *key, char buffer[FIELD_SIZE])
{
	json_t *value = json_object_get(object, key);

	if (!json_is_number(value))
		return json_string_length(value) ? json_string_value(value) : NULL;
	snprintf(buffer, FIELD_SIZE, "%.9f", json_number_value(value));
	return buffer;
}

static const char *label_of(json_t *object, char buffer[FIELD_SIZE])
{
	static const char *const keys[] = { "core",   "cluster", "cache", "die",
					    "socket", "node",	 "thread" };
	double cpu = number_decimal(member(object, "cpu", buffer));

	if (cpu >= 0) {
		snprintf(buffer, FIELD_SIZE, "CPU%.0f", cpu);
		return buffer;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (member(object, keys[i], buffer))
			return member(object, keys[i], buffer);
	return NULL;
}

bool scan_json(char *text, struct stat_table *table, int line)
{
	char buffers[8][FIELD_SIZE];
	struct entry entry;
	json_t *object;

	table->has_metrics |= strstr(text, "tma_") != NULL;
	if (!strstr(text, "\"counter-value\""))
		return false;
	object = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
	if (!object) {
		repair(text);
		object = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
	}
	entry = (struct entry){
		.time = member(object, "interval", buffers[0]),
		.label = label_of(object, buffers[1]),
		.count = member(object, "counter-value", buffers[2]),
		.unit = member(object, "unit", buffers[3]),
		.event = member(object, "event", buffers[4]),
		.cgroup = member(object, "cgroup", buffers[5]),
		.run_ns = member(object, "event-runtime", buffers[6]),
		.percent = member(object, "pcnt-running", buffers[7]),
	};
	if (entry.count && entry.event)
		stat_table_add(table, &entry, line);
	json_decref(object);
	return entry.count && entry.event;
}
